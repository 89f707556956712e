#include <cmath>
#include <numbers>

#include "randlang/measure/averages.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/text/context.hpp"

namespace randlang {

void validate(const ContextCurve& curve) {
  const std::size_t size = curve.context.size();
  require(size > 0 && curve.loss.size() == size, "a curve needs one loss for each context, and at least one");
  for (const auto* column : {&curve.context, &curve.loss, &curve.error, &curve.step_error}) {
    require(column->empty() || column->size() == size, "a curve needs one error for each context, or none");
    for (const double value : *column) {
      require(value >= 0 && value < 1e100, "a curve's numbers must be finite and not negative, not ", value);
    }
  }
  for (std::size_t k = 1; k < size; ++k) {
    require(curve.context[k - 1] < curve.context[k], "a curve's contexts must increase");
  }
}

ContextCurve mean_curve(std::vector<double> contexts, std::span<const double> losses, std::size_t passages) {
  const std::size_t cells = contexts.size() * passages;
  require(passages > 1 && cells > 0 && !losses.empty() && losses.size() % cells == 0,
          "the losses must have shape (contexts, passages, tokens), with at least two passages");
  const std::size_t tokens = losses.size() / cells;
  std::vector<double> means(cells), steps(passages);
  for (std::size_t i = 0; i < losses.size(); ++i)
    means[i / tokens] += losses[i] / static_cast<double>(tokens);
  ContextCurve curve{std::move(contexts), {}, {}, {}};
  for (std::size_t first = 0; first < cells; first += passages) {
    const Estimate loss = covering_mean(std::span(means).subspan(first, passages));
    const std::size_t next = first + passages < cells ? first + passages : first;
    for (std::size_t p = 0; p < passages; ++p) steps[p] = means[first + p] - means[next + p];
    curve.loss.push_back(loss.value);
    curve.error.push_back(loss.error);
    curve.step_error.push_back(covering_mean(steps).error);
  }
  validate(curve);
  return curve;
}

ContextCurve in_nats(ContextCurve curve, LossUnit unit, std::span<const double> characters_per_token) {
  validate(curve);
  const bool bits = unit == LossUnit::bits_per_token || unit == LossUnit::bits_per_character;
  const bool per_character = unit == LossUnit::nats_per_character || unit == LossUnit::bits_per_character;
  require(!per_character || characters_per_token.size() == curve.loss.size(),
          "a loss per character needs the number of characters per token");
  for (std::size_t k = 0; k < curve.loss.size(); ++k) {
    double& loss = curve.loss[k];
    double factor = (bits ? std::numbers::ln2 : 1) * (per_character ? characters_per_token[k] : 1);
    if (unit == LossUnit::perplexity) {
      require(loss >= 1, "a perplexity is at least 1, not ", loss);
      factor = 1 / loss;
    }
    loss = unit == LossUnit::perplexity ? std::log(loss) : loss * factor;
    if (!curve.error.empty()) curve.error[k] *= factor;
    if (!curve.step_error.empty()) curve.step_error[k] *= factor;
  }
  return curve;
}

}  // namespace randlang

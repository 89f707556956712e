#include "randlang/inference/loss.hpp"
#include "randlang/numeric/student.hpp"

#include <numbers>
#include <numeric>

#include "randlang/numeric/error.hpp"
#include "randlang/numeric/log_sum.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang::inference {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr std::size_t kLongRuns = 5;

double divergence(std::span<const double> log_truth, std::span<const double> logits) {
  require(std::ranges::all_of(logits, [](double logit) { return logit < kInfinity; }),
          "logits must not hold NaN or +inf");
  const double truth_sum = log_sum_exp(log_truth), model_sum = log_sum_exp(logits);
  if (truth_sum == -kInfinity) return kNan;
  double sum = 0;
  for (std::size_t i = 0; i < logits.size(); ++i) {
    if (log_truth[i] == -kInfinity) continue;
    if (logits[i] == -kInfinity) return kInfinity;
    const double log_p = log_truth[i] - truth_sum;
    sum += std::exp(log_p) * (log_p - (logits[i] - model_sum));
  }
  return std::max(sum, 0.0);
}

LossCurve loss_curve(const Source& source, const std::function<Scores(const Sentences&)>& score,
                     std::size_t context, const Request& request, const Progress& progress) {
  LossCurve curve;
  std::vector<double> squares;  // of the deviations from the mean, by Welford's update
  std::vector<double> widths;
  CorpusStream stream(source, request);
  double done = 0;
  while (const std::optional<Corpus> part = stream.next()) {
    const double size = request.tokens ? part->token_count() : part->sentences();
    const double total =
        std::max<double>(request.tokens.value_or(request.sentences.value_or(0)), done + size);
    const Meter meter(part_of(progress, done, size, total));
    Sentences sentences(*part);
    sentences.limit = std::min<std::size_t>(context, kMaxLength) + 1;
    const Scores scores = score(sentences);
    done += size;
    if (progress) progress(done, total);
    for (std::size_t i = 0; i < sentences.size(); ++i) {
      const std::size_t reach = std::min(part->length(i), context) + 1,
                        size = std::max(reach, squares.size());
      curve.loss.resize(size);
      curve.count.resize(size);
      squares.resize(size);
      widths.resize(size);
      for (std::size_t k = 0; k < reach; ++k) {
        const std::size_t place = part->offsets[i] + i + k;
        widths[k] += scores.width(place);
        const double loss = -scores.guess(place), deviation = loss - curve.loss[k];
        curve.loss[k] += deviation / ++curve.count[k];
        squares[k] += deviation * (loss - curve.loss[k]);
      }
    }
  }
  for (std::size_t k = 0; k < squares.size(); ++k) {
    const double count = curve.count[k];
    curve.error.push_back(
        loss_error(std::sqrt(squares[k] / (count * (count - 1))), count, count, source.words()) +
        widths[k] / (2 * count));
  }
  return curve;
}

}  // namespace

LossCurve best_loss(const Source& source, const Scorer& scorer, std::size_t context, const Request& request,
                    const Progress& progress) {
  const auto score = [&](const Sentences& sentences) {
    const Buffer<double> logs = scorer.token_log_probs(sentences, request.threads);
    return Scores{logs, logs, logs};
  };
  return loss_curve(source, score, context, request, progress);
}

LossCurve best_loss(const Source& source, const SentenceScorer& scorer, std::size_t context,
                    const Request& request, const Progress& progress) {
  const auto score = [&](const Sentences& sentences) {
    return scorer.token_log_probs(sentences, request.threads);
  };
  return loss_curve(source, score, context, request, progress);
}

double loss_error(double standard_error, double samples, double tokens, Symbol words) {
  if (samples < 2) return kNan;
  // Tokens that share a probability of 1 / tokens add at most this to the mean.
  const double unseen = std::log(tokens * (words + 1.0)) / tokens;
  return std::hypot(student_factor(samples - 1) * standard_error, unseen);
}

Estimate mean_window_loss(std::span<const double> losses, std::size_t context, Symbol words,
                          std::span<const double> widths) {
  const auto mean = [](std::span<const double> part) {
    return std::accumulate(part.begin(), part.end(), 0.0) / part.size();
  };
  const std::size_t n = losses.size();
  const double all = mean(losses);
  const auto error = [&](std::size_t runs) {
    double scatter = 0;
    for (std::size_t run = 0; run < runs; ++run) {
      const std::size_t first = n * run / runs, size = n * (run + 1) / runs - first;
      scatter += size * std::pow(mean(losses.subspan(first, size)) - all, 2);
    }
    return loss_error(std::sqrt(scatter / (runs - 1.0) / n), runs, 1.0 * n * context, words);
  };
  const std::size_t runs = std::ceil(std::sqrt(n));
  return {all,
          std::max(error(runs), error(std::min(runs, kLongRuns))) + (widths.empty() ? 0 : mean(widths) / 2)};
}

void Totals::add(std::span<const std::int64_t> lengths, std::span<const double> log_probs) {
  require(lengths.size() == log_probs.size(), "there must be one length for each log probability");
  sentences += std::ssize(lengths);
  for (std::size_t i = 0; i < lengths.size(); ++i) {
    if (log_probs[i] == -kInfinity) {
      ++impossible;
    } else {
      words += lengths[i];
      log_prob += log_probs[i];
    }
  }
}

double Totals::bits() const { return std::abs(log_prob) / std::numbers::ln2; }

double Totals::loss(bool ends) const {
  const std::int64_t tokens = words + (ends ? sentences - impossible : 0);
  return tokens > 0 ? std::abs(log_prob) / tokens : kNan;
}

double Totals::perplexity(bool ends) const { return std::exp(loss(ends)); }

Buffer<double> kl_divergence(std::span<const double> log_truth, std::span<const double> logits,
                             std::size_t columns, int threads) {
  require(columns > 0 && logits.size() == log_truth.size() && logits.size() % columns == 0,
          "logits must have one entry for each next-token probability");
  Buffer<double> rows(logits.size() / columns);
  const std::size_t step = 1 + (1 << 16) / columns;
  parallel_for((rows.size() + step - 1) / step, threads, [&](std::size_t task, int /*worker*/) {
    for (std::size_t i = task * step; i < std::min(rows.size(), (task + 1) * step); ++i) {
      rows[i] = divergence(log_truth.subspan(i * columns, columns), logits.subspan(i * columns, columns));
    }
  });
  return rows;
}

}  // namespace randlang::inference

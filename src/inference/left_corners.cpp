#include "inference/left_corners.hpp"

#include <bit>
#include <utility>

#include "numeric/generations.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang::inference {
namespace {

// The steps a → b of a dense grammar, given the log of each right child's total weight.
std::vector<Descent::Step> dense_steps(const Model& model, std::size_t layer,
                                       std::span<const double> log_totals) {
  const std::size_t N = model.symbols;
  std::vector<Descent::Step> steps;
  std::vector<double> terms(N);
  for (Symbol a = 0; a < N; ++a) {
    poll_interrupt();
    for (Symbol b = 0; b < N; ++b) {
      const double* rules = &model.log_weights[((layer * N + a) * N + b) * N];
      for (std::size_t c = 0; c < N; ++c) terms[c] = rules[c] + log_totals[c];
      if (const Wide weight = Wide::from_log(log_sum_exp(terms))) steps.push_back({a, b, weight});
    }
  }
  return steps;
}

// Any number of steps, 0 included, as single steps. The steps from a symbol, or those to it, weigh less than
// 1 in all by at least 2 p_emit − 1, so every entry keeps its relative precision.
std::vector<Descent::Step> repeated(std::size_t N, std::span<const Descent::Step> steps) {
  std::vector<Wide> paths(N * N);
  for (const auto& step : steps) paths[step.parent * N + step.child] += step.weight;
  const Generations<Wide> generations(std::move(paths), N, 0);
  std::vector<Descent::Step> all;
  for (Symbol b = 0; b < N; ++b) {
    poll_interrupt();
    std::vector<Wide> column(N);
    column[b] = Wide(1);
    column = generations.solve(std::move(column));
    for (Symbol a = 0; a < N; ++a) {
      if (column[a]) all.push_back({a, b, column[a]});
    }
  }
  return all;
}

std::vector<double> logs(std::span<const Wide> values) {
  std::vector<double> out(values.size());
  std::ranges::transform(values, out.begin(), &Wide::log);
  return out;
}

// Adds to `totals` the weight of each head's branchings over children with the totals `below`.
std::vector<Descent::Step> branch(const Model& model, std::size_t layer, std::span<const Wide> below,
                                  std::span<Wide> totals) {
  auto steps = dense_steps(model, layer, logs(below));
  for (const auto& step : steps) totals[step.parent] += step.weight * below[step.child];
  return steps;
}

std::vector<Wide> word_totals(const Model& model) {
  std::vector<Wide> totals(model.symbols);
  for (const Headed& sum : model.lexicon[model.words]) totals[sum.head] = sum.weight;
  return totals;
}

// On Bernoulli trees these are 1, unless some symbol has no branching rule or no word.
std::vector<Wide> ending_probabilities(const Model& model) {
  const auto step = [&](const std::vector<Wide>& below) {
    std::vector<Wide> totals = word_totals(model);
    branch(model, 0, below, totals);
    return totals;
  };
  std::vector<Wide> totals(model.symbols, Wide(1));
  if (std::ranges::all_of(step(totals), [](Wide sum) { return close(sum, Wide(1), 1e-9); })) return totals;
  std::ranges::fill(totals, Wide());
  for (;;) {
    const std::vector<Wide> below = std::exchange(totals, step(totals));
    const auto settled = [](Wide low, Wide high) {
      return close(low, high, 1e-14 * (1 + std::abs(high ? high.log() : 0)));
    };
    if (std::ranges::equal(below, totals, settled)) return totals;
  }
}

// The steps c → a of a dense grammar, up from a right child.
std::vector<Descent::Step> steps_from_right(const Model& model) {
  const std::size_t N = model.symbols;
  std::vector<Descent::Step> steps;
  std::vector<double> terms(N);
  for (Symbol a = 0; a < N; ++a) {
    poll_interrupt();
    for (Symbol c = 0; c < N; ++c) {
      for (std::size_t b = 0; b < N; ++b) terms[b] = model.log_weights[(a * N + b) * N + c];
      if (const Wide weight = Wide::from_log(log_sum_exp(terms))) steps.push_back({c, a, weight});
    }
  }
  return steps;
}

// The sizes of a symbol's trees follow the plain law only if all below it can both branch and emit.
void require_whole_rows(const Model& model, const Bernoulli& law, std::span<const Descent::Step> down) {
  const std::vector<Wide> words = word_totals(model);
  std::vector<bool> branches(model.symbols, law.p_emit == 1 || law.max_length == 1);
  for (const auto& step : down) branches[step.parent] = true;
  const auto check = [&](Symbol a, bool as_leaf) {
    require(
        branches[a] && (!as_leaf || words[a]),
        "under min_length or max_length, next-token probabilities and windows need both branching rules and "
        "words for every symbol in use, and symbol ",
        a, " has no ", branches[a] ? "words" : "branching rules");
  };
  for (const Entry& root : model.root) check(root.symbol, law.min_length == 1);
  for (const auto& step : down) check(step.child, true);
}

std::vector<Descent> limited_maps(const Model& model, const Bernoulli& law) {
  const auto left = dense_steps(model, 0, std::vector<double>(model.symbols)), up = steps_from_right(model);
  auto down = left;
  for (const auto& step : up) down.push_back({step.child, step.parent, step.weight});
  require_whole_rows(model, law, down);
  std::vector<Descent> maps;
  for (const auto* steps : {&left, &up, &std::as_const(down)}) {
    maps.emplace_back(model.symbols, repeated(model.symbols, *steps), false);
    maps.emplace_back(model.symbols, *steps, false);
  }
  return maps;
}

}  // namespace

Descent::Descent(std::size_t symbols, const std::vector<Step>& steps, bool repeat)
    : parents_(symbols, [&](const auto& add) {
        for (const Step& step : steps) add(step.child, Entry{step.parent, step.weight});
      }) {
  if (!repeat) return;
  std::vector<Link> links;
  for (const Step& step : steps) {
    const Extended weight = step.weight.value();
    if (weight > 0) links.push_back({step.child, step.parent, weight});
  }
  closure_.emplace(symbols, links);
}

Wide Descent::gather(std::span<const Wide> values, Symbol child) const {
  Wide sum;
  for (const Entry& parent : parents_[child]) sum += parent.value * values[parent.symbol];
  return sum;
}

// The closure in floating point, which misses the terms that underflow.
void Descent::estimate(std::span<Wide> due) const {
  const double power = std::max_element(due.begin(), due.end())->power();
  if (!closure_ || power == -kInfinity) return;
  std::vector<Extended> values(due.size());
  std::ranges::transform(due, values.begin(), [&](Wide one) { return one.value(-power); });
  closure_->apply(values);
  for (std::size_t a = 0; a < due.size(); ++a) {
    const auto value = static_cast<double>(values[a]);
    require(std::isfinite(value), "a cycle of left recursion has a probability within rounding of 1");
    due[a] = value < 0x1p-1000 ? Wide() : Wide(value, power);
  }
}

void Descent::apply(std::span<Wide> due) const {
  const std::vector<Wide> given(due.begin(), due.end());
  if (!closure_) {
    poll_interrupt();
    for (Symbol a = 0; a < due.size(); ++a) due[a] = gather(given, a);
    return;
  }
  estimate(due);
  // Sweeps put back what underflowed. Mostly the first finds nothing.
  for (bool rising = true; rising;) {
    poll_interrupt();
    rising = false;
    for (Symbol a = 0; a < due.size(); ++a) {
      const Wide sum = given[a] + gather(due, a);
      rising |= !close(due[a], sum, 1e-12);
      due[a] = std::max(due[a], sum);
    }
  }
}

Descents::Descents(const Model& model) : total(model.empty) {
  if (model.limits) {
    maps = limited_maps(model, *model.limits);
    total = Wide::from_log(model.limits->range.log_probability);
    return;
  }
  std::vector<Wide> totals(model.symbols, Wide(1));
  if (model.list) {
    const NormalForm& form = model.list->normal_form();
    std::vector<Descent::Step> steps;
    for (const NormalRule& rule : form.rules().first(form.binary().size() + form.unary().size())) {
      steps.push_back({rule.head, rule.left, Wide::from_log(rule.log_probability)});
    }
    maps.emplace_back(model.symbols, steps, true);
  } else if (model.shape == Shape::balanced) {
    totals = word_totals(model);
    for (int height = 0; height < std::countr_zero(model.length); ++height) {
      const std::vector<Wide> below = std::exchange(totals, std::vector<Wide>(model.symbols));
      maps.emplace_back(model.symbols, branch(model, model.layer(2 << height), below, totals), false);
    }
  } else if (model.dense_list) {
    // All derivations of a normal form end, and a symbol's steps may weigh nearly 1.
    maps.emplace_back(model.symbols, dense_steps(model, 0, logs(totals)), true);
  } else {
    totals = ending_probabilities(model);
    maps.emplace_back(model.symbols, repeated(model.symbols, dense_steps(model, 0, logs(totals))), false);
  }
  for (const Entry& root : model.root) total += root.value * totals[root.symbol];
}

}  // namespace randlang::inference

// The frequencies of hidden symbols, and the moments of D: a symbol's frequency as a child, less 1/N.

#include <cmath>
#include <numeric>

#include "measure/group_counts.hpp"
#include "measure/observable.hpp"
#include "randlang/measure/averages.hpp"

namespace randlang {
namespace {

void report_moments(Measurements& out, double N, double second, double fourth) {
  out.numbers["symbol_moment_2"] = second;
  out.numbers["symbol_moment_4"] = fourth;
  out.numbers["hidden_symbols"] = N;
  out.numbers["binder"] = binder({&second, 1}, {&fourth, 1}).value;
}

Curve counted_frequencies(const Tally& tally) {
  Buffer<Tally::Id> order(tally.distinct());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](Tally::Id id) { return tally.items()[id].head; });
  Curve curve;
  for (const Tally::Id id : order)
    curve.add(tally.items()[id].head, 1.0 * tally.counts()[id] / tally.total());
  return curve;
}

class SymbolProbe : public Probe {
 public:
  SymbolProbe(Symbol N, double tokens)
      : N_(N), children_({N, 1, 1}, tokens), heads_({N, 1, 1}, tokens), leaves_({N, 1, 1}, tokens) {}

  void add(const Slice& slice) override {
    Buffer<Symbol> children(2 * slice.rules.size());
    for (std::size_t i = 0; i < slice.rules.size(); ++i) {
      children[2 * i] = slice.rules[i].left;
      children[2 * i + 1] = slice.rules[i].right;
    }
    children_.add<Symbol>(slice, children);
    heads_.add(heads_of(slice));
    leaves_.add(slice.hidden);
  }

  void report(Measurements& out) const {
    double second = 0, fourth = 0;
    const auto add_symbols = [&](double symbols, GroupCounts::ByGroup excess) {
      for (std::size_t g = 0; g < excess.size(); ++g) excess[g] -= children_.sizes[g] / N_;
      const auto sums = GroupCounts::products(excess);
      second += symbols * sums[2];
      fourth += symbols * sums[4];
    };
    for (const auto& count : children_.counts) add_symbols(1, count);
    add_symbols(N_ - children_.counts.size(), {});
    const auto norms = GroupCounts::products(children_.sizes);
    report_moments(out, N_, second / (N_ * norms[2]), fourth / (N_ * norms[4]));
    out.curves["child_frequencies"] = counted_frequencies(children_.tally);
    out.curves["head_frequencies"] = counted_frequencies(heads_);
    out.curves["leaf_frequencies"] = counted_frequencies(leaves_);
  }

 private:
  double N_;
  GroupCounts children_;
  Tally heads_, leaves_;
};

Report sampled_symbols(Survey& survey) {
  if (!survey.binary()) return {};
  const double entries = 2 * GroupCounts::kEntries * survey.likely.heads;
  const auto* probe = survey.attach<SymbolProbe>(entries, survey.outline.symbols, survey.outline.tokens);
  return [probe](Measurements& out) { probe->report(out); };
}

void exact_symbols(const ExactInput& input, Measurements& out) {
  const std::size_t N = input.grammar().symbols();
  const Law left = sum_over(input.siblings(), N, 1), right = sum_over(input.siblings(), N, N);
  Law child(N);
  double second = 0, fourth = 0;
  for (std::size_t a = 0; a < N; ++a) {
    child[a] = (left[a] + right[a]) / 2;
    second += std::pow(child[a] - 1.0 / N, 2) / N;
    fourth += std::pow(child[a] - 1.0 / N, 4) / N;
  }
  report_moments(out, N, second, fourth);
  out.curves["child_frequencies"] = frequencies_of(child);
  out.curves["head_frequencies"] = frequencies_of(input.shares.hidden.heads);
  out.curves["leaf_frequencies"] = frequencies_of(input.shares.surface.heads);
}

}  // namespace

Observable symbols_observable() {
  using enum Quantity::Kind;
  const auto moment = [](const char* name, const char* label, const char* symbol) {
    return Quantity{name, label, "", symbol, number, "", "", true, false, Quantity::Averaging::long_tailed};
  };
  return {"symbols",
          {{.name = "binder",
            .label = "Binder parameter",
            .symbol = "U",
            .averaging = Quantity::Averaging::long_tailed},
           moment("symbol_moment_2", "second moment", R"(\langle D^2\rangle)"),
           moment("symbol_moment_4", "fourth moment", R"(\langle D^4\rangle)"),
           {.name = "hidden_symbols", .label = "hidden symbols", .symbol = "N", .shown = false},
           {"child_frequencies", "share of the children", "", "", frequencies, "symbol"},
           {"head_frequencies", "share of the heads", "", "", frequencies, "symbol"},
           {"leaf_frequencies", "share of the leaves", "", "", frequencies, "symbol"}},
          sampled_symbols,
          exact_symbols};
}

}  // namespace randlang

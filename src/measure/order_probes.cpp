// Powers of frequencies, without the bias of sampling noise: sentences are dealt into groups, and every
// product takes each factor from a different group.

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "measure/formulas.hpp"
#include "randlang/measure/averages.hpp"
#include "randlang/measure/order.hpp"
#include "randlang/measure/tally.hpp"
#include "randlang/numeric/error.hpp"

namespace randlang {
namespace {

constexpr std::size_t kGroups = 16;
using ByGroup = std::array<double, kGroups>;

double sum(const ByGroup& values) { return std::accumulate(values.begin(), values.end(), 0.0); }

// Entry k is the sum of the products of k different values.
std::array<double, 5> products(const ByGroup& values) {
  std::array<double, 5> sums{1};
  for (const double value : values) {
    for (std::size_t k = 4; k > 0; --k) sums[k] += value * sums[k - 1];
  }
  return sums;
}

struct GroupCounts {
  GroupCounts(Rule bounds, double expected) : tally(bounds, expected) {}

  // `items` holds the same number of entries for each branching of the slice.
  template <class Item>
  void add(const Slice& slice, std::span<const Item> items, std::optional<std::size_t> group = std::nullopt) {
    if (items.empty()) return;
    Buffer<Tally::Id> ids(items.size());
    tally.add(items, ids.data());
    counts.resize(tally.distinct(), ByGroup{});
    const std::size_t each = items.size() / slice.rules.size();
    for_each_sentence(slice, slice.rule_ends,
                      [&](std::uint64_t sentence, std::size_t begin, std::size_t end) {
                        const std::size_t g = group.value_or(sentence % kGroups);
                        sizes[g] += each * (end - begin);
                        for (std::size_t i = each * begin; i < each * end; ++i) ++counts[ids[i]][g];
                      });
  }

  // The sum of squared frequencies: over all groups in the last entry, and without group g in entry g.
  std::array<double, kGroups + 1> squares() const {
    const auto add_cross = [](ByGroup& cross, const ByGroup& count) {
      const double total = sum(count);
      for (std::size_t g = 0; g < kGroups; ++g) cross[g] += count[g] * (total - count[g]);
    };
    ByGroup same{}, any{};
    for (const ByGroup& count : counts) add_cross(same, count);
    add_cross(any, sizes);
    std::array<double, kGroups + 1> result{};
    for (std::size_t g = 0; g < kGroups; ++g) result[g] = (sum(same) - 2 * same[g]) / (sum(any) - 2 * any[g]);
    result.back() = sum(same) / sum(any);
    return result;
  }

  Tally tally;
  Buffer<ByGroup> counts;
  ByGroup sizes{};
};

Buffer<Symbol> heads_of(const Slice& slice) {
  Buffer<Symbol> heads(slice.rules.size());
  std::ranges::transform(slice.rules, heads.begin(), &Rule::head);
  return heads;
}

class OverlapProbe : public Probe {
 public:
  OverlapProbe(Symbol N, double tokens) : N_(N), rules_({N, N, N}, tokens), heads_({N, 1, 1}, tokens) {}

  void add(const Slice& slice) override { add_to(std::nullopt, slice); }

  void add_to(std::optional<std::size_t> group, const Slice& slice) {
    rules_.add(slice, slice.rules, group);
    heads_.add<Symbol>(slice, heads_of(slice), group);
  }

  void report(Measurements& out) const override {
    const auto rules = rules_.squares(), heads = heads_.squares();
    std::map<std::string, std::vector<double>> without_one;
    for (std::size_t g = 0; g < kGroups; ++g) {
      for (const auto& [name, value] : overlaps(N_, rules[g], heads[g])) {
        if (rules_.sizes[g] > 0) without_one[name].push_back(value);
      }
    }
    // If no rule is met twice the jackknife sees no noise, so an error is at least what one such pair adds.
    const auto one_more = overlaps(N_, rules.back() + 1 / products(rules_.sizes)[2], heads.back());
    for (const auto& [name, value] : overlaps(N_, rules.back(), heads.back())) {
      const auto& values = without_one[name];
      const double error = values.size() > 2 ? (values.size() - 1) * mean_over_grammars(values).error : NAN;
      put(out, name, {value, std::max(error, std::abs(one_more.at(name) - value))});
    }
  }

 private:
  Symbol N_;
  GroupCounts rules_, heads_;
};

Curve frequencies(const Tally& tally) {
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

  void report(Measurements& out) const override {
    double second = 0, fourth = 0;
    const auto add_symbols = [&](double symbols, ByGroup excess) {
      for (std::size_t g = 0; g < kGroups; ++g) excess[g] -= children_.sizes[g] / N_;
      const auto sums = products(excess);
      second += symbols * sums[2];
      fourth += symbols * sums[4];
    };
    for (const ByGroup& count : children_.counts) add_symbols(1, count);
    add_symbols(N_ - children_.counts.size(), ByGroup{});
    const auto norms = products(children_.sizes);
    report_binder(out, second / (N_ * norms[2]), fourth / (N_ * norms[4]));
    out.curves["child_frequencies"] = frequencies(children_.tally);
    out.curves["head_frequencies"] = frequencies(heads_);
    out.curves["leaf_frequencies"] = frequencies(leaves_);
  }

 private:
  double N_;
  GroupCounts children_;
  Tally heads_, leaves_;
};

}  // namespace

std::unique_ptr<Probe> overlap_probe(const Setting& setting) {
  return std::make_unique<OverlapProbe>(setting.symbols, setting.tokens);
}

std::unique_ptr<Probe> symbol_probe(const Setting& setting) {
  return std::make_unique<SymbolProbe>(setting.symbols, setting.tokens);
}

Measurements overlap(const Corpus& first, const Corpus& second) {
  require_derivations(first);
  require_derivations(second);
  require(first.symbols == second.symbols,
          "the corpora have different numbers of hidden symbols: ", first.symbols, " and ", second.symbols);
  require(&first != &second, "give two independent corpora, not the same one twice");
  OverlapProbe probe(first.symbols, first.token_count());
  for_each_slice(first, 0, [&](const Slice& slice) { probe.add_to(0, slice); });
  for_each_slice(second, 0, [&](const Slice& slice) { probe.add_to(1, slice); });
  Measurements out;
  probe.report(out);
  std::erase_if(out.numbers, [](const auto& entry) { return entry.first.ends_with("_error"); });
  return out;
}

}  // namespace randlang

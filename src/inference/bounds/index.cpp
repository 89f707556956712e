#include "inference/bounds/index.hpp"

#include <boost/sort/pdqsort/pdqsort.hpp>
#include <map>

#include "inference/bounds/steps.hpp"
#include "randlang/numeric/error.hpp"

namespace randlang::inference::bounds {
namespace {

// While it is built, a listed rule is held by row and by child, and so is its part in the marginals.
constexpr double kRuleBytes = 48, kWordRuleBytes = 20, kSymbolBytes = 400, kWordBytes = 8;
// Reading and sorting each take about this many steps for a listed rule.
constexpr double kListingSteps = 25;

using Rows = std::vector<std::vector<HeavyRow::Rule>>;

class Builder {
 public:
  Builder(Symbol symbols, double listed, int threads) : symbols_(symbols), threads_(threads) {
    Steps::plan(meter_, symbols, 2 * kListingSteps * listed);
  }

  // Returns the most that a row leaves unlisted.
  double read(const Layer& layer, Rows& rows, std::vector<Norm>& norms) const {
    rows.resize(symbols_);
    norms.resize(symbols_);
    std::vector<double> unlisted(symbols_);
    parallel_for(symbols_, threads_, [&](std::size_t head, int /*worker*/) {
      Steps steps(meter_, symbols_, kListingSteps * layer.mean_listed());
      HeavyRow row = layer.read(head);
      rows[head] = std::move(row.rules);
      norms[head] = row.norm;
      unlisted[head] = row.unlisted;
      steps.take(kListingSteps * layer.mean_listed());
    });
    return std::ranges::max(unlisted);
  }

  // Each row summed over one child. The other, `kept`, becomes the left one.
  Rows marginals(const Rows& rows, Symbol HeavyRow::Rule::* kept) const {
    Rows out(symbols_);
    std::vector<std::vector<double>> scratch(thread_count(threads_));
    parallel_for(symbols_, threads_, [&](std::size_t head, int worker) {
      std::vector<double>& sums = scratch[worker];
      sums.resize(symbols_);
      for (const HeavyRow::Rule& rule : rows[head]) sums[rule.*kept] += rule.weight;
      for (const HeavyRow::Rule& rule : rows[head]) {
        const float sum = rounded_up(std::exchange(sums[rule.*kept], 0));
        if (sum >= Index::kMarginalCut) out[head].push_back({rule.*kept, 0, sum});
      }
    });
    return out;
  }

  // Files item(head, rule) under the rule's left child.
  template <class Item>
  auto file(const Rows& rows, std::size_t keys, const Item& item) const {
    using Filed = decltype(item(0, {}));
    Groups<Filed> groups(keys, [&](const auto& add) {
      for (Symbol head = 0; head < symbols_; ++head) {
        if (head % 64 == 0) poll_interrupt();
        for (const HeavyRow::Rule& rule : rows[head]) add(rule.left, item(head, rule));
      }
    });
    constexpr std::size_t kKeysInTask = 64;
    parallel_for((keys + kKeysInTask - 1) / kKeysInTask, threads_, [&](std::size_t task, int /*worker*/) {
      for (std::size_t key = task * kKeysInTask; key < std::min(keys, (task + 1) * kKeysInTask); ++key) {
        const auto group = groups.items().subspan(groups[key].data() - groups[0].data(), groups[key].size());
        if (group.size() < 2) continue;
        Steps steps(meter_, symbols_, kListingSteps * group.size());
        boost::sort::pdqsort_branchless(group.begin(), group.end(),
                                        [](const Filed& a, const Filed& b) { return a.weight > b.weight; });
        steps.take(kListingSteps * group.size());
      }
    });
    return groups;
  }

 private:
  Symbol symbols_;
  int threads_;
  Meter* meter_ = Meter::current();
};

}  // namespace

Survey::Survey(const Grammar& grammar) : grammar(grammar), rules(grammar.rules()) {
  if (grammar.word_rules()) words.emplace(*grammar.word_rules());
}

double Survey::unlisted() const {
  return std::max(rules.mean_unlisted(), words ? words->mean_unlisted() : 0);
}

Index::Index(const Survey& survey, int threads) : survey(survey) {
  const Symbol N = survey.grammar.symbols(), T = survey.grammar.words();
  const double listed = N * survey.rules.mean_listed();
  const double listed_words = survey.words ? N * survey.words->mean_listed() : 0;
  require_memory(kRuleBytes * listed + kWordRuleBytes * listed_words + kSymbolBytes * N + kWordBytes * T,
                 message("the index of heavy rules at N = ", N, ", T = ", T));

  const Builder builder(N, 1.25 * listed + listed_words, threads);
  const auto as_head = [](Symbol head, HeavyRow::Rule rule) { return Head{head, rule.weight}; };
  Rows rows;
  unlisted = builder.read(survey.rules, rows, rule_norms);
  with_left = builder.file(builder.marginals(rows, &HeavyRow::Rule::left), N, as_head);
  with_right = builder.file(builder.marginals(rows, &HeavyRow::Rule::right), N, as_head);
  rules = builder.file(rows, N,
                       [](Symbol head, HeavyRow::Rule rule) { return Rule{rule.right, head, rule.weight}; });
  if (!survey.words) return;
  builder.read(*survey.words, rows, word_norms);
  words = builder.file(rows, T, as_head);
}

std::shared_ptr<const SharedIndex> SharedIndex::of(const Grammar& grammar) {
  // An index holds its grammar, so no other rows can come to have the same address while it lives.
  static std::mutex guard;
  static std::map<const void*, std::weak_ptr<const SharedIndex>> known;
  const std::lock_guard lock(guard);
  std::erase_if(known, [](const auto& one) { return one.second.expired(); });
  auto& place = known[&grammar.rules()];
  auto shared = place.lock();
  if (!shared) place = shared = std::make_shared<const SharedIndex>(grammar);
  return shared;
}

const Survey& SharedIndex::survey() const {
  return survey_.get([&] { return Survey(grammar_); });
}

const Index& SharedIndex::index(int threads) const {
  return index_.get([&] { return Index(survey(), threads); });
}

}  // namespace randlang::inference::bounds

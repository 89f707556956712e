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

// The marginals read this many times the rules of the index.
constexpr std::uint64_t kDeeper = 10;

using HeavyRows = std::vector<std::vector<HeavyRow::Rule>>;

// Calls sorted(size) after each group.
template <class Item, class Sorted>
void sort_groups(Groups<Item>& groups, int threads, const Sorted& sorted) {
  constexpr std::size_t kKeysInTask = 64;
  const std::size_t keys = groups.size();
  parallel_for((keys + kKeysInTask - 1) / kKeysInTask, threads, [&](std::size_t task, int /*worker*/) {
    for (std::size_t key = task * kKeysInTask; key < std::min(keys, (task + 1) * kKeysInTask); ++key) {
      const auto group = groups.items().subspan(groups[key].data() - groups[0].data(), groups[key].size());
      if (group.size() < 2) continue;
      boost::sort::pdqsort_branchless(group.begin(), group.end(),
                                      [](const Item& a, const Item& b) { return a.weight > b.weight; });
      sorted(group.size());
    }
  });
}

// Swaps the key of each item with its member `field`, which is below `keys`.
template <class Item>
Groups<Item> refiled(const Groups<Item>& groups, Symbol Item::* field, std::size_t keys, int threads) {
  Groups<Item> other(keys, [&](const auto& add) {
    for (Symbol key = 0; key < groups.size(); ++key) {
      if (key % 64 == 0) poll_interrupt();
      for (Item item : groups[key]) {
        const Symbol new_key = std::exchange(item.*field, key);
        add(new_key, item);
      }
    }
  });
  sort_groups(other, threads, [](std::size_t /*size*/) {});
  return other;
}

// Sums a row over one child, and keeps the sums that reach `cut`. The other child, `kept`, becomes the left
// one.
std::vector<HeavyRow::Rule> summed(std::span<const HeavyRow::Rule> row, Symbol HeavyRow::Rule::* kept,
                                   double cut, std::vector<double>& zeros) {
  std::vector<HeavyRow::Rule> sums;
  for (const HeavyRow::Rule& rule : row) zeros[rule.*kept] += rule.weight;
  for (const HeavyRow::Rule& rule : row) {
    const float sum = rounded_up(std::exchange(zeros[rule.*kept], 0));
    if (sum >= cut) sums.push_back({rule.*kept, 0, sum});
  }
  return sums;
}

double mean_listed_words(const Survey& survey) { return survey.words ? survey.words->mean_listed() : 0; }

class Builder {
 public:
  Builder(Symbol symbols, double listed, int threads) : symbols_(symbols), threads_(threads) {
    Steps::plan(meter_, symbols, 2 * kListingSteps * listed);
  }

  // Returns the most that a row leaves unlisted.
  double read(const Layer& layer, HeavyRows& rows, ReadRows& kept) const {
    rows.resize(symbols_);
    kept.norms.resize(symbols_);
    std::mutex raising;
    std::vector<double> unlisted(symbols_);
    parallel_for(symbols_, threads_, [&](std::size_t head, int /*worker*/) {
      Steps steps(meter_, symbols_, kListingSteps * layer.mean_listed());
      HeavyRow row = layer.read(head);
      rows[head] = std::move(row.rules);
      kept.norms[head] = row.norm;
      unlisted[head] = row.unlisted;
      steps.take(kListingSteps * layer.mean_listed());
      const std::lock_guard lock(raising);
      if (kept.ceilings.empty()) kept.ceilings = row.ceilings;
      std::ranges::transform(row.ceilings, kept.ceilings, kept.ceilings.begin(), std::ranges::max);
    });
    return std::ranges::max(unlisted);
  }

  HeavyRows marginals(const HeavyRows& rows, Symbol HeavyRow::Rule::* kept) const {
    HeavyRows out(symbols_);
    std::vector<std::vector<double>> scratch(thread_count(threads_));
    parallel_for(symbols_, threads_, [&](std::size_t head, int worker) {
      scratch[worker].resize(symbols_);
      out[head] = summed(rows[head], kept, Index::kMarginalCut, scratch[worker]);
    });
    return out;
  }

  // Files item(head, rule) under the rule's left child.
  template <class Item>
  auto file(const HeavyRows& rows, std::size_t keys, const Item& item) const {
    using Filed = decltype(item(0, {}));
    Groups<Filed> groups(keys, [&](const auto& add) {
      for (Symbol head = 0; head < symbols_; ++head) {
        if (head % 64 == 0) poll_interrupt();
        for (const HeavyRow::Rule& rule : rows[head]) add(rule.left, item(head, rule));
      }
    });
    sort_groups(groups, threads_, [&](std::size_t size) {
      Steps(meter_, symbols_, kListingSteps * size).take(kListingSteps * size);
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
  const Builder builder(N, N * (1.25 * survey.rules.mean_listed() + mean_listed_words(survey)), threads);
  const auto as_head = [](Symbol head, HeavyRow::Rule rule) { return Head{head, rule.weight}; };
  HeavyRows rows;
  unlisted = builder.read(survey.rules, rows, rule_rows);
  for (const Norm& norm : rule_rows.norms) shrink = std::min(shrink, norm.shrink);
  with_left = builder.file(builder.marginals(rows, &HeavyRow::Rule::left), N, as_head);
  with_right = builder.file(builder.marginals(rows, &HeavyRow::Rule::right), N, as_head);
  rules = builder.file(rows, N,
                       [](Symbol head, HeavyRow::Rule rule) { return Rule{rule.right, head, rule.weight}; });
  if (!survey.words) return;
  builder.read(*survey.words, rows, word_rows);
  words = builder.file(rows, T, as_head);
}

Marginals::Marginals(const Survey& survey, int threads) {
  const Symbol N = survey.grammar.symbols();
  require_memory(kRuleBytes * N * std::min<double>(N, survey.rules.mean_listed()),
                 message("the marginals of the rules at N = ", N));
  const Layer layer = survey.rules.deepened(kDeeper);
  const double steps = kListingSteps * layer.mean_listed();
  // A lower cut than what is unread in a link would gain little.
  cut = std::max(std::min(N * layer.cut(), layer.mean_unlisted()), layer.cut());
  Meter* const meter = Meter::current();
  Steps::plan(meter, N, N * steps);
  HeavyRows by_left(N), by_right(N);
  std::vector<double> unlisted(N), shrinks(N);
  std::vector<std::vector<double>> scratch(thread_count(threads));
  parallel_for(N, threads, [&](std::size_t head, int worker) {
    const HeavyRow row = layer.read(head);
    scratch[worker].resize(N);
    by_left[head] = summed(row.rules, &HeavyRow::Rule::left, cut, scratch[worker]);
    by_right[head] = summed(row.rules, &HeavyRow::Rule::right, cut, scratch[worker]);
    unlisted[head] = row.unlisted;
    shrinks[head] = row.norm.shrink;
    Steps(meter, N, steps).take(steps);
  });
  unread = std::ranges::max(unlisted);
  unread_in_link = std::min(unread, N * layer.cut());
  shrink = std::ranges::min(shrinks) * (1 - 0x1p-22);
  const auto links = [&](const HeavyRows& rows) {
    Links all(N, [&](const auto& add) {
      for (Symbol head = 0; head < N; ++head) {
        for (const HeavyRow::Rule& sum : rows[head]) add(head, Link{sum.left, sum.weight});
      }
    });
    sort_groups(all, threads, [](std::size_t /*size*/) {});
    return all;
  };
  lefts = links(by_left);
  rights = links(by_right);
}

Marginals::Links Marginals::reversed(const Links& links, int threads) {
  return refiled(links, &Link::to, links.size(), threads);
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
  return index_.get([&] {
    require_room();
    return Index(survey(), threads);
  });
}

void SharedIndex::require_room() const {
  if (index_.if_made()) return;
  const Symbol N = grammar_.symbols(), T = grammar_.words();
  const double row = kRuleBytes * survey().rules.mean_listed() + kWordRuleBytes * mean_listed_words(survey());
  require_memory(N * (row + kSymbolBytes) + kWordBytes * T,
                 message("the index of heavy rules at N = ", N, ", T = ", T));
}

const Groups<Index::Rule>& SharedIndex::by_right(int threads) const {
  return by_right_.get(
      [&] { return refiled(index(threads).rules, &Index::Rule::other, grammar_.symbols(), threads); });
}

const Groups<Index::Head>& SharedIndex::words_by_head(int threads) const {
  return words_by_head_.get(
      [&] { return refiled(index(threads).words, &Index::Head::head, grammar_.symbols(), threads); });
}

const Marginals& SharedIndex::marginals(int threads) const {
  return marginals_.get([&] { return Marginals(survey(), threads); });
}

}  // namespace randlang::inference::bounds

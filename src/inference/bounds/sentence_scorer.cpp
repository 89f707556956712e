// Whole sentences: their probabilities and their best parses.

#include "inference/bounds/ways.hpp"
#include "randlang/numeric/error.hpp"

namespace randlang::inference {
namespace {

using bounds::Interval;
using bounds::Node;
using bounds::Search;
using bounds::Steps;
using Ways = SentenceScorer::Ways;

double usual_search_steps(const Language& language, std::span<const std::int64_t> offsets) {
  double sum = 0;
  for (std::size_t i = 1; i < offsets.size(); ++i)
    sum += Search::usual_steps(language, offsets[i] - offsets[i - 1]);
  return sum;
}

// Calls visit(i, search, words, steps, limit) for the sentences that are not plainly impossible, longest
// first. Refuses bad input before any work is done.
template <class Visit>
void search_each(const Ways& ways, const Sentences& sentences, bool hasty, int threads, const Visit& visit) {
  require(!sentences.masks && sentences.shapes.empty(), "bounds take neither masks nor given trees");
  const Language& language = ways.language();
  std::vector<std::size_t> order;
  for (std::size_t i = 0; i < sentences.size(); ++i) {
    if (Search::is_possible(language, words_of(sentences, i, language.words()))) order.push_back(i);
  }
  if (order.empty()) return;
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return sentences.length(i); });
  const std::size_t longest = sentences.length(order[0]);
  require_memory(bounds::Chart::bytes(language, longest), message("a sentence of ", longest, " words"));

  const bounds::Index& index = ways.index(threads);
  Meter* const meter = Meter::current();
  Steps::plan(meter, language.symbols(), usual_search_steps(language, sentences.offsets));
  std::vector<std::unique_ptr<Search>> searches(thread_count(threads));
  parallel_for(order.size(), threads, [&](std::size_t task, int worker) {
    if (!searches[worker]) searches[worker] = std::make_unique<Search>(index, language, hasty);
    const std::vector<Symbol> words = words_of(sentences, order[task], language.words());
    Steps steps(meter, language.symbols(), Search::usual_steps(language, words.size()));
    visit(order[task], *searches[worker], words, steps, ways.step_limit(words.size()));
  });
}

void append_tree(Corpus& trees, std::span<const Node> nodes) {
  std::vector<std::size_t> lacking_right;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (i > 0 && !nodes[i - 1].branches) {
      trees.rules[lacking_right.back()].right = nodes[i].symbol;
      lacking_right.pop_back();
    }
    trees.shapes.push_back(nodes[i].branches);
    if (nodes[i].branches) {
      lacking_right.push_back(trees.rules.size());
      trees.rules.push_back({nodes[i].symbol, nodes[i + 1].symbol, 0});
    } else {
      trees.hidden.push_back(nodes[i].symbol);
    }
  }
}

std::vector<std::vector<Node>> nodes_of(const Corpus& trees) {
  std::vector<std::vector<Node>> all(trees.sentences());
  std::size_t node = 0, rule = 0, leaf = 0;
  for (std::size_t i = 0; i < all.size(); ++i) {
    while (all[i].size() + 1 < 2 * trees.length(i)) {
      const bool branches = trees.shapes[node++] != 0;
      all[i].push_back({branches ? trees.rules[rule++].head : trees.hidden[leaf++], branches});
    }
  }
  return all;
}

}  // namespace

SentenceScorer::SentenceScorer(const Language& language) : ways_(std::make_shared<Ways>(language)) {}
SentenceScorer::SentenceScorer(const RuleLanguage& language) : ways_(std::make_shared<Ways>(language)) {}

Scorer SentenceScorer::chart() const { return ways_->chart(); }

double SentenceScorer::work(std::span<const std::int64_t> offsets, int threads) const {
  if (!ways_->prefers_bounds(threads)) return ways_->chart().work(offsets, threads);
  ways_->require_room();
  return usual_search_steps(ways_->language(), offsets) / Steps::of_dense_split(ways_->language().symbols());
}

Buffer<double> SentenceScorer::log_prob(const Sentences& sentences, int threads) const {
  if (sentences.masks || !ways_->prefers_bounds(threads)) return ways_->chart().log_prob(sentences, threads);
  Buffer<double> logs(sentences.size(), -kInfinity);
  search_each(*ways_, sentences, ways_->chart_is_modest(), threads,
              [&](std::size_t i, Search& search, auto words, Steps& steps, double limit) {
                // The lower bound is by far the nearer one, as a rule.
                const Interval found = search.tighten(words, steps, limit);
                logs[i] = found.closed(words.size()) ? found.low : kUnproven;
              });
  std::vector<std::size_t> open;
  for (std::size_t i = 0; i < logs.size(); ++i) {
    if (std::isnan(logs[i])) open.push_back(i);
  }
  if (open.empty()) return logs;
  ways_->fall_back([&] {
    const Buffer<double> redone = ways_->chart().log_prob(Selection(sentences, open).view(), threads);
    for (std::size_t i = 0; i < open.size(); ++i) logs[open[i]] = redone[i];
  });
  return logs;
}

Bounds SentenceScorer::log_prob_bounds(const Sentences& sentences, int threads) const {
  if (ways_->has_index()) {
    Bounds all{Buffer<double>(sentences.size(), -kInfinity), Buffer<double>(sentences.size(), -kInfinity)};
    search_each(*ways_, sentences, false, threads,
                [&](std::size_t i, Search& search, auto words, Steps& steps, double limit) {
                  Interval found = search.tighten(words, steps, limit);
                  if (!found.closed(words.size())) found = search.salvage(words, found, steps, limit);
                  all.lower[i] = found.low;
                  all.upper[i] = found.high;
                });
    return all;
  }
  const Buffer<double> logs = ways_->chart().log_prob(sentences, threads);
  Bounds found{logs, logs};
  for (std::size_t i = 0; i < logs.size(); ++i) {
    const double error = kPrecision * std::max<std::size_t>(sentences.length(i), 1);
    found.lower[i] -= error;
    found.upper[i] = std::min(logs[i] + error, 0.0);
  }
  return found;
}

BestParses SentenceScorer::best_parses(const Sentences& sentences, int threads) const {
  Buffer<std::uint8_t> proven(sentences.size(), 1);
  if (!ways_->prefers_bounds(threads))
    return {ways_->chart().best_parses(sentences, threads), std::move(proven)};
  const Language& language = ways_->language();
  require_memory(250.0 * sentences.size() + 50.0 * sentences.offsets.back(), "the list of parses");
  Parses parses{language.blank(true), std::vector<double>(sentences.size(), -kInfinity), {}};
  std::vector<std::vector<Node>> trees(sentences.size());
  search_each(*ways_, sentences, ways_->chart_is_modest(), threads,
              [&](std::size_t i, Search& search, auto words, Steps& steps, double limit) {
                const Interval found = search.best(words, steps, limit, trees[i]);
                parses.log_prob[i] = found.low;
                proven[i] = found.closed(words.size());
              });
  std::vector<std::size_t> open;
  for (std::size_t i = 0; i < proven.size(); ++i) {
    if (!proven[i]) open.push_back(i);
  }
  const auto redo = [&] {
    const Parses redone = ways_->chart().best_parses(Selection(sentences, open).view(), threads);
    std::vector<std::vector<Node>> nodes = nodes_of(redone.trees);
    for (std::size_t i = 0; i < open.size(); ++i) {
      trees[open[i]] = std::move(nodes[i]);
      parses.log_prob[open[i]] = redone.log_prob[i];
      proven[open[i]] = 1;
    }
  };
  if (!open.empty()) ways_->fall_back(redo);
  for (std::size_t i = 0; i < trees.size(); ++i) {
    parses.trees.add_sentence(trees[i].empty() ? std::vector<Symbol>()
                                               : words_of(sentences, i, language.words()));
    append_tree(parses.trees, trees[i]);
  }
  return {std::move(parses), std::move(proven)};
}

}  // namespace randlang::inference

// The grammar for parsing. docs/parsing.md gives the model.

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cmath>
#include <map>

#include "randlang/numeric/error.hpp"
#include "randlang/numeric/parallel.hpp"
#include "randlang/rules/for_parsing.hpp"
#include "randlang/text/treebank_parsing.hpp"
#include "text/treebank_categories.hpp"

namespace randlang {
namespace {

// The uses that a word borrows from its class.
constexpr double kBorrowed = 0.5;
// A class needs this many rare words, and a word this many uses to depend on its tag's parent.
constexpr double kClassSize = 5, kFrequent = 5;
// A rule or a tag that only smoothing gives is left out below this probability.
constexpr double kLeastRule = 1e-3, kLeastTag = 5e-3;

// In a context, kNoSymbol is the parent of a root or the sister before a first child, and kAny is not
// specified.
constexpr Symbol kNoSymbol = ~Symbol{0}, kAny = kNoSymbol - 1;
// The outcome that stands for all words that are not frequent.
constexpr Symbol kRare = kNoSymbol;

using Law = std::map<Symbol, double>;  // or counts
using Context = std::array<Symbol, 4>;

template <class Value>
using ByContext = boost::unordered_flat_map<Context, Value>;

double total(const Law& law) {
  double sum = 0;
  for (const auto& [outcome, weight] : law) sum += weight;
  return sum;
}

// The shares of `counts`, once `prior` has been added with the weight of so many observations.
Law blend(Law counts, const Law& prior, double observations) {
  for (const auto& [outcome, p] : prior) counts[outcome] += observations * p;
  const double sum = total(counts);
  for (auto& [outcome, weight] : counts) weight /= sum;
  return counts;
}

// Witten-Bell smoothing: the wider law weighs one observation for each distinct outcome.
Law backed_off(const Law& counts, const Law& wider) {
  return counts.empty() ? wider : blend(counts, wider, static_cast<double>(counts.size()));
}

class Counts {
 public:
  void add(Context context, Symbol outcome, double count) { rows_[context][outcome] += count; }
  const Law& operator[](Context context) const {
    const auto row = rows_.find(context);
    return row == rows_.end() ? empty_ : row->second;
  }

 private:
  ByContext<Law> rows_;
  Law empty_;
};

class Inducer {
 public:
  Inducer(const Treebank& bank, const std::vector<std::vector<std::string>>& classes)
      : bank_(bank), categories_(bank), tags_of_(bank.words().size()) {
    count_trees();
    smooth_words(classes);
  }

  RuleList build() {
    const Item start = builder_.symbol("@START");
    for (const auto& [root, count] : roots_) add(start, {symbol({root, kNoSymbol, kNoSymbol})}, count);
    for (std::size_t i = 0; i < due_.size(); ++i) {
      poll_interrupt();
      const Context state = due_[i];
      categories_[state[0]].is_tag ? add_words(state) : add_children(state);
    }
    return builder_.build(start);
  }

 private:
  void count_trees() {
    struct Open {
      Symbol category, parent, before;
      std::uint32_t due;
    };
    std::vector<Open> open;
    // Each node is looked up once here. Its counts in all the wider contexts are added up afterwards.
    ByContext<std::array<double, 2>> steps;
    ByContext<double> leaves;
    const auto& nodes = bank_.nodes();
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      const Symbol child = categories_.of_node[i];
      const Symbol above = open.empty() ? kNoSymbol : categories_[open.back().category].plain;
      if (open.empty()) {
        poll_interrupt();
        roots_[child] += 1;
      } else {
        auto& [phrase, parent, before, due] = open.back();
        steps[{phrase, parent, before, child}][--due == 0 ? 1 : 0] += 1;
        before = categories_[child].plain;
        if (due == 0) open.pop_back();
      }
      if (categories_[child].is_tag) {
        const Symbol word = nodes[nodes[i].is_word() ? i : ++i].name;
        leaves[{child, above, word}] += 1;
      } else {
        open.push_back({child, above, kNoSymbol, nodes[i].children});
      }
    }
    for (const auto& [step, counts] : steps) {
      for (const Symbol is_last : {0, 1}) {
        if (counts[is_last] > 0) count_step(step, is_last, counts[is_last]);
      }
    }
    for (const auto& [leaf, count] : leaves) {
      const auto [tag, parent, word, unused] = leaf;
      words_.add({tag, parent}, word, count);
      tags_of_[word][tag] += count;
    }
  }

  void count_step(Context step, Symbol is_last, double count) {
    const auto [phrase, parent, before, child] = step;
    const Symbol rest = categories_[phrase].rest;
    for (const Symbol given : {parent, kAny}) {
      children_.add({before == kNoSymbol ? phrase : rest, given, before}, child, count);
      ends_.add({rest, given, before, child}, is_last, count);
    }
    children_.add({rest, kAny, kAny}, child, count);
    if (before != kNoSymbol) ends_.add({rest, kAny, kAny, child}, is_last, count);
  }

  // Shares out the uses of each word and class among the tags. The rarest words count for their class too.
  void smooth_words(const std::vector<std::vector<std::string>>& classes) {
    struct Class {
      Law counts, law;
      double size = 0, own = 0;  // the rare words in it, and those in none of its narrower classes
    };
    for (const Law& tags : tags_of_) uses_.push_back(total(tags));
    const double rarest = std::ranges::min(uses_);
    std::map<std::string_view, Class> all;
    Class& widest = all[kAnyClass];
    for (Symbol word = 0; word < uses_.size(); ++word) {
      if (uses_[word] > rarest) continue;
      const auto join = [&](Class& one) {
        one.size += 1;
        for (const auto& [tag, count] : tags_of_[word]) one.counts[tag] += count;
      };
      join(widest);
      for (const std::string& name : classes[word]) join(all[name]);
    }
    widest.law = blend(widest.counts, {}, 0);
    for (Symbol word = 0; word < uses_.size(); ++word) {
      if (word % 1024 == 0) poll_interrupt();
      Class* narrowest = &widest;
      for (const std::string& name : classes[word]) {
        Class& one = all[name];
        if (one.size < kClassSize) break;
        if (one.law.empty()) one.law = backed_off(one.counts, narrowest->law);
        narrowest = &one;
      }
      narrowest->own += uses_[word] == rarest ? 1 : 0;
      const Item item = builder_.word(bank_.words()[word]);
      for (const auto& [tag, p] : blend(tags_of_[word], narrowest->law, kBorrowed)) {
        if (p >= kLeastTag || tags_of_[word].contains(tag)) share(item.id, tag, p * uses_[word]);
      }
    }
    for (const auto& [name, one] : all) {
      for (const auto& [tag, p] : one.law) {
        if (p >= kLeastTag || &one == &widest) share(builder_.word(name).id, tag, p * (one.own + 0.5));
      }
    }
  }

  bool is_frequent(Symbol word) const { return word < uses_.size() && uses_[word] >= kFrequent; }

  void share(Symbol word, Symbol tag, double uses) {
    lexicon_[tag][is_frequent(word) ? word : kRare] += uses;
    if (!is_frequent(word)) rare_[tag][word] += uses;
  }

  // A state is a tag with its parent, the rare words of a tag (parent kAny), a phrase with its parent (no
  // child before), or the rest of a phrase.
  void add_words(Context state) {
    const auto [tag, parent, before, unused] = state;
    const Item head = symbol(state);
    Law counts;
    for (const auto& [word, count] : words_[{tag, parent}]) {
      counts[is_frequent(word) ? word : kRare] += count;
      if (uses_[word] == 1) counts[kRare] += 1;
    }
    for (const auto& [word, p] :
         parent == kAny ? rare_[tag] : backed_off(counts, blend(lexicon_[tag], {}, 0))) {
      add(head, {word == kRare ? symbol({tag, kAny, kNoSymbol}) : Item{word, true}}, p);
    }
  }

  // The law of an outcome in a context, from the widest context inwards.
  static Law smoothed(const Counts& counts, Context context, Law law) {
    const auto [head, parent, before, child] = context;
    if (before != kAny) law = backed_off(counts[{head, kAny, before, child}], law);
    return parent == kAny ? law : backed_off(counts[context], law);
  }

  void add_children(Context state) {
    const auto [phrase, parent, before, unused] = state;
    const Item head = symbol(state);
    const Symbol rest = categories_[phrase].rest;
    // A phrase that notes its first child has no such row, so smoothing gives it no other.
    const Law widest = blend(children_[{phrase, kAny, kAny}], {}, 0);
    for (const auto& [child, p] : smoothed(children_, state, widest)) {
      // Smoothing makes no only child: that would tangle the unary rules.
      const Law prior = before == kNoSymbol
                            ? Law{{0, 1.0}}
                            : backed_off(ends_[{rest, kAny, kAny, child}], {{0, 0.5}, {1, 0.5}});
      for (const auto& [is_last, q] : smoothed(ends_, {rest, parent, before, child}, prior)) {
        if (p * q < kLeastRule && !ends_[{rest, kAny, before, child}].contains(is_last)) continue;
        std::vector<Item> body{symbol({child, categories_[phrase].plain, kNoSymbol})};
        if (is_last == 0) body.push_back(symbol(rest_after(rest, parent, categories_[child].plain)));
        add(head, std::move(body), p * q);
      }
    }
  }

  // The narrowest context that the trees have.
  Context rest_after(Symbol phrase, Symbol parent, Symbol child) const {
    for (const Context state : {Context{phrase, parent, child}, Context{phrase, kAny, child}}) {
      if (!children_[state].empty()) return state;
    }
    return {phrase, kAny, kAny};
  }

  Item symbol(Context state) {
    const auto [place, is_new] = symbols_.try_emplace(state);
    if (!is_new) return place->second;
    const auto [category, parent, before, unused] = state;
    std::string text = parent == kAny || before != kNoSymbol ? "@" : "";
    text += categories_[category].name;
    text += parent == kAny ? "^@any" : parent == kNoSymbol ? "^@top" : '^' + categories_[parent].name;
    if (before < kAny) (text += "@after:") += categories_[before].name;
    due_.push_back(state);
    return place->second = builder_.symbol(text);
  }

  void add(Item head, std::vector<Item> body, double weight) {
    builder_.add(head, std::move(body), std::log(weight));
  }

  const Treebank& bank_;
  Categories categories_;
  Law roots_;
  Counts children_;  // given a phrase, its parent and the child before
  Counts ends_;      // 1 for the last child, given those and the child
  Counts words_;     // given a tag and its parent
  std::vector<Law> tags_of_;
  std::vector<double> uses_;
  std::map<Symbol, Law> lexicon_, rare_;  // by tag

  RuleListBuilder builder_;
  ByContext<Item> symbols_;
  std::vector<Context> due_;
};

}  // namespace

RuleList parsing_grammar(const Treebank& bank, const std::vector<std::vector<std::string>>& classes) {
  require(bank.trees() > 0, "there is no tree to induce a grammar from");
  require(classes.size() == bank.words().size(), "each word needs its classes");
  return Inducer(bank, classes).build();
}

}  // namespace randlang

#include "randlang/rules/normal_form.hpp"

#include <boost/test/unit_test.hpp>
#include <cmath>
#include <map>

#include "randlang/formats/rule_text.hpp"
#include "randlang/language/rule_language.hpp"
#include "randlang/rules/closure.hpp"

using namespace randlang;

namespace {

using Sentence = std::vector<Symbol>;
constexpr Symbol kSymbols = 4;

// Dense in unary cycles, empty rules and dead ends.
RuleList random_list(std::uint64_t seed) {
  Stream random(seed);
  std::vector<Production> rules;
  for (Symbol head = 0; head < kSymbols; ++head) {
    if (random.below(5) > 0) rules.push_back({head, {{static_cast<Symbol>(random.below(2)), true}}, 0.5});
    for (int i = 0; i < 3; ++i) {
      Production rule{head, {}, -random.uniform()};
      rule.body.resize(std::array{0, 1, 1, 1, 2, 2, 3}[random.below(7)]);
      for (Item& item : rule.body) {
        item.is_word = random.below(6) == 0;
        item.id = random.below(item.is_word ? 2 : kSymbols);
      }
      rules.push_back(rule);
    }
  }
  return {{"A", "B", "C", "D"}, {"a", "b"}, rules, 0};
}

// Iterates the definition on the rules as they are, empty spans included, until nothing changes.
class Definition {
 public:
  Definition(const RuleList& list, const Sentence& words, bool best)
      : words_(words), best_(best), list_(list) {
    for (const Production& rule : list.rules()) weights.push_back(std::exp(rule.log_weight));
  }

  double probability() {
    for (std::size_t width = 0; width <= words_.size(); ++width) {
      for (std::size_t i = 0, j = width; j <= words_.size(); ++i, ++j) {
        chart_[i][j] = {};
        for (int round = 0; round < 5000 && update(i, j); ++round) {
        }
      }
    }
    return chart_[0][words_.size()][0];
  }

  std::vector<double> weights;

 private:
  double plus(double a, double b) const { return best_ ? std::max(a, b) : a + b; }

  bool update(std::size_t i, std::size_t j) {
    std::array<double, kSymbols> next{};
    for (std::size_t r = 0; r < weights.size(); ++r) {
      const Production& rule = list_.rules()[r];
      next[rule.head] = plus(next[rule.head], weights[r] * spans(rule.body, i, j));
    }
    return std::exchange(chart_[i][j], next) != next;
  }

  double spans(std::span<const Item> body, std::size_t i, std::size_t j) const {
    if (body.empty()) return i == j;
    if (body[0].is_word) return i < j && words_[i] == body[0].id ? spans(body.subspan(1), i + 1, j) : 0;
    double total = 0;
    for (std::size_t k = i; k <= j; ++k)
      total = plus(total, chart_[i][k][body[0].id] * spans(body.subspan(1), k, j));
    return total;
  }

  Sentence words_;
  bool best_;
  const RuleList& list_;
  std::array<double, kSymbols> chart_[4][4] = {};
};

// A plain chart on the normal form, which can be walked down at random or by the best choices.
class Chart {
 public:
  Chart(const NormalForm& form, const Sentence& words, bool best) : form_(form), words_(words), best_(best) {}

  double inside(Symbol head, std::size_t i, std::size_t j) { return cell(head, i, j).total; }

  void walk(Symbol head, std::size_t i, std::size_t j, Stream& random, std::vector<std::uint32_t>& tree) {
    const Cell& here = cell(head, i, j);
    double left = best_ ? 0 : random.uniform() * here.total;
    const Option option = *std::ranges::find_if(here.options, [&](const Option& o) {
      return best_ ? o.weight == here.total : (left -= o.weight) < 0;
    });
    tree.push_back(option.rule);
    const NormalRule& rule = form_.rules()[option.rule];
    if (option.split > i) walk(rule.left, i, option.split, random, tree);
    if (option.split > i && option.split < j) walk(rule.right, option.split, j, random, tree);
  }

  void count(Symbol head, std::size_t i, std::size_t j, double share, std::vector<double>& counts) {
    const Cell& here = cell(head, i, j);
    for (const auto& [r, split, weight] : here.options) {
      const double part = share * weight / here.total;
      counts[r] += part;
      if (split > i) count(form_.rules()[r].left, i, split, part, counts);
      if (split > i && split < j) count(form_.rules()[r].right, split, j, part, counts);
    }
  }

 private:
  struct Option {
    std::uint32_t rule;
    std::size_t split;  // i for a lexical rule, and j for a unary one
    double weight;
  };
  struct Cell {
    double total = 0;
    std::vector<Option> options;
  };

  const Cell& cell(Symbol head, std::size_t i, std::size_t j) {
    const auto [place, is_new] = cells_.try_emplace({head, i, j});
    Cell& made = place->second;
    for (std::uint32_t r = 0; is_new && r < form_.rules().size(); ++r) {
      const NormalRule& rule = form_.rules()[r];
      if (rule.head != head) continue;
      const auto offer = [&](std::size_t split, double below) {
        const double weight = std::exp(best_ ? rule.log_best : rule.log_probability) * below;
        if (weight > 0) made.options.push_back({r, split, weight});
        made.total = best_ ? std::max(made.total, weight) : made.total + weight;
      };
      if (r < form_.binary().size()) {
        for (std::size_t k = i + 1; k < j; ++k) offer(k, inside(rule.left, i, k) * inside(rule.right, k, j));
      } else if (r < form_.binary().size() + form_.unary().size()) {
        BOOST_REQUIRE_GT(form_.heights()[head], form_.heights()[rule.left]);
        offer(j, inside(rule.left, i, j));
      } else {
        offer(i, j == i + 1 && words_[i] == rule.left);
      }
    }
    return made;
  }

  const NormalForm& form_;
  Sentence words_;
  bool best_;
  std::map<std::tuple<Symbol, std::size_t, std::size_t>, Cell> cells_;
};

Sentence yield_of(const RuleList& list, const Derivation& derivation) {
  Sentence words;
  for (const char c : list.bracketed(derivation)) {
    if (c == 'a' || c == 'b') words.push_back(c - 'a');
  }
  return words;
}

// Calls check(list, form, sentence) on short sentences and some random grammars.
template <class Check>
void for_each_case(std::uint64_t grammars, const Check& check) {
  for (std::uint64_t seed = 0; seed < grammars; ++seed) {
    const RuleList list = random_list(seed);
    const NormalForm form(list);
    for (const Sentence& words : {Sentence{}, {0}, {1, 0}, {0, 1, 1}}) {
      BOOST_TEST_CONTEXT(write_rules(list) << words.size()) { check(list, form, words); }
    }
  }
}

std::vector<std::uint32_t> tree_of(Chart& chart, const Sentence& words, Stream& random) {
  std::vector<std::uint32_t> tree;
  if (!words.empty()) chart.walk(0, 0, words.size(), random, tree);
  return tree;
}

std::vector<double> counts_of(const NormalForm& form, const Sentence& words) {
  std::vector<double> counts(form.rules().size());
  if (!words.empty()) Chart(form, words, false).count(0, 0, words.size(), 1, counts);
  return form.list_counts(counts, words.empty());
}

}  // namespace

BOOST_AUTO_TEST_SUITE(normal_form)

BOOST_AUTO_TEST_CASE(probabilities_are_unchanged) {
  for_each_case(150, [](const RuleList& list, const NormalForm& form, const Sentence& words) {
    const double found =
        words.empty() ? std::exp(form.log_empty())
                      : std::exp(form.log_nonempty()) * Chart(form, words, false).inside(0, 0, words.size());
    const double expected = Definition(list, words, false).probability();
    BOOST_REQUIRE_LE(std::abs(found - expected), 1e-12 * expected);
  });
}

BOOST_AUTO_TEST_CASE(the_best_tree_gives_the_best_derivation) {
  for_each_case(150, [](const RuleList& list, const NormalForm& form, const Sentence& words) {
    const double expected = Definition(list, words, true).probability();
    if (expected == 0) return;
    Chart chart(form, words, true);
    Stream unused(0);
    const Derivation derivation = form.best_derivation(tree_of(chart, words, unused));
    BOOST_REQUIRE(yield_of(list, derivation) == words);
    BOOST_REQUIRE_CLOSE_FRACTION(std::exp(list.log_probability(derivation)), expected, 1e-12);
    if (!words.empty()) BOOST_REQUIRE_CLOSE_FRACTION(chart.inside(0, 0, words.size()), expected, 1e-12);
  });
}

BOOST_AUTO_TEST_CASE(counts_are_derivatives_of_the_log_probability) {
  for_each_case(15, [](const RuleList& list, const NormalForm& form, const Sentence& words) {
    const double probability = Definition(list, words, false).probability();
    if (probability == 0) return;
    const std::vector<double> counts = counts_of(form, words);
    for (std::size_t r = 0; r < counts.size(); ++r) {
      Definition nudged(list, words, false);
      nudged.weights[r] *= 1 + 1e-8;
      BOOST_REQUIRE_SMALL(std::log(nudged.probability() / probability) / 1e-8 - counts[r], 1e-5);
    }
  });
}

BOOST_AUTO_TEST_CASE(drawn_derivations_have_the_expected_counts) {
  constexpr int kDraws = 1500;
  Stream random(5);
  for_each_case(15, [&](const RuleList& list, const NormalForm& form, const Sentence& words) {
    if (Definition(list, words, false).probability() == 0) return;
    const std::vector<double> counts = counts_of(form, words);
    std::vector<double> sum(counts.size()), squares(counts.size());
    Chart chart(form, words, false);
    for (int draw = 0; draw < kDraws; ++draw) {
      const Derivation derivation = form.draw_derivation(tree_of(chart, words, random), random);
      if (draw < 100) BOOST_REQUIRE(yield_of(list, derivation) == words);
      for (std::uint32_t r = 0; r < counts.size(); ++r) {
        const double used = std::ranges::count(derivation, r);
        sum[r] += used, squares[r] += (used - counts[r]) * (used - counts[r]);
      }
    }
    for (std::size_t r = 0; r < counts.size(); ++r) {
      BOOST_REQUIRE_SMALL(sum[r] - kDraws * counts[r], 5 * std::sqrt(squares[r] + 4));
    }
  });
}

// A random graph fills in, so the large one is solved by iteration and the small one by elimination.
BOOST_AUTO_TEST_CASE(closures_solve_their_equations) {
  for (const std::uint32_t size : {30, 1200}) {
    for (const Extended radius : {0.5L, 0.9999L, 1.0L, 1.01L}) {
      Stream random(size);
      std::vector<Link> links;
      for (std::uint32_t i = 0; i < 4 * size; ++i) {
        const auto to = static_cast<std::uint32_t>(i < size ? (i + 1) % size : random.below(size));
        links.push_back({i % size, to, radius / 4});
      }
      std::vector<Extended> x(size), image(size);
      x[7] = image[7] = 1;
      Closure(size, links).apply(x);
      for (const Link& link : links) image[link.from] += link.weight * x[link.to];
      for (std::uint32_t i = 0; i < size; ++i) {
        BOOST_REQUIRE(radius < 1 ? std::abs(image[i] / x[i] - 1) < 1e-13 : std::isinf(x[i]));
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(threads_do_not_change_the_sample) {
  const RuleLanguage language(
      read_rules("S -> S S 'a' [0.3] | T [0.7]\nT -> S [0.1] | 'b' [0.7] | [0.2]", "test"));
  const Corpus one = sample(language, {.sentences = 20000, .derivations = true, .threads = 1});
  const Corpus three = sample(language, {.sentences = 20000, .derivations = true, .threads = 3});
  BOOST_TEST((one.tokens == three.tokens && one.offsets == three.offsets && one.hidden == three.hidden));
  BOOST_TEST((one.steps == three.steps && one.step_offsets == three.step_offsets));
}

BOOST_AUTO_TEST_SUITE_END()

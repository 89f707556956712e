#include "inference/model.hpp"

#include "randlang/numeric/error.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang::inference {
namespace {

// Writes the rows so that each sums to e^log_share; for the global measure, so that the heaviest does.
void write_rows(std::span<const double> raw, std::size_t heads, bool global, double log_share, double* out) {
  const std::size_t width = raw.size() / heads;
  std::vector<double> sums(heads);
  for (std::size_t a = 0; a < heads; ++a) sums[a] = log_sum_exp(raw.subspan(a * width, width));
  if (global) std::ranges::fill(sums, std::ranges::max(sums));
  for (std::size_t a = 0; a < heads; ++a) {
    poll_interrupt();
    const double sum = sums[a] == -kInfinity ? 0 : sums[a];
    for (std::size_t i = a * width; i < (a + 1) * width; ++i) out[i] = raw[i] - sum + log_share;
  }
}

// each(add) calls add(word, head, number) for every word rule.
template <class Each>
Groups<Headed> make_lexicon(const Model& model, const Each& each) {
  return {std::size_t{model.words} + 2, [&](const auto& add) {
            std::vector<Wide> sums(model.symbols);
            each([&](Symbol word, Symbol head, std::size_t number) {
              const Wide weight = Wide::from_log(model.log_weights[number]);
              if (weight) add(word, Headed{head, static_cast<std::uint32_t>(number), weight});
              sums[head] += weight;
            });
            for (Symbol head = 0; head < model.symbols; ++head) {
              if (sums[head]) add(model.words, Headed{head, 0, sums[head]});
            }
          }};
}

Groups<Headed> dense_lexicon(const Model& model) {
  return make_lexicon(model, [&](const auto& add) {
    for (std::size_t a = 0, number = model.first_word_rule(); a < model.symbols; ++a) {
      poll_interrupt();
      for (Symbol word = 0; word < model.words; ++word) add(word, a, number++);
    }
  });
}

void fill_from(const DenseList& dense, Model& model) {
  const NormalForm& form = dense.language.normal_form();
  const auto log_weight = [rules = form.rules()](std::uint32_t own) {
    return own == DenseList::kAbsent ? -kInfinity : rules[own].log_probability;
  };
  model.symbols = dense.symbols;
  if (dense.depth > 0) {
    model.shape = Shape::balanced;
    model.length = std::size_t{1} << dense.depth;
    model.layers = dense.depth;
  }
  model.log_weights.resize(dense.own_rules.size());
  std::ranges::transform(dense.own_rules, model.log_weights.begin(), log_weight);
  model.lexicon = dense_lexicon(model);
  const std::vector<Symbol>& tops = dense.own_symbols.back();
  for (Symbol a = 0; a < tops.size(); ++a) {
    if (tops[a] != form.root() && dense.root_rules.empty()) continue;
    const double choice = dense.root_rules.empty() ? 0 : log_weight(dense.root_rules[a]);
    if (const Wide weight = Wide::from_log(form.log_nonempty() + choice)) model.root.push_back({a, weight});
  }
}

}  // namespace

Model::Model(const Language& language, bool given_trees)
    : symbols(language.symbols()), words(language.words()), global(language.measure() == Measure::global) {
  double p_emit = 1, p_branch = 1;
  if (given_trees) {
    shape = Shape::given;
  } else if (const auto* balanced = std::get_if<Balanced>(&language.trees())) {
    shape = Shape::balanced;
    length = std::size_t{1} << balanced->depth;
  } else if (const auto* fixed = std::get_if<FixedLength>(&language.trees())) {
    length = fixed->length;
    log_shape = log_tree_probability(*fixed, length);
  } else {
    const auto& bernoulli = std::get<Bernoulli>(language.trees());
    p_emit = bernoulli.p_emit;
    p_branch = 1 - p_emit;
    log_shape = -bernoulli.range.log_probability;
    if (bernoulli.limited()) limits = bernoulli;
  }
  require(!global || shape != Shape::any,
          "no exact algorithm sums over trees under the global measure, where each tree has its own "
          "normaliser: use Balanced trees, or given_trees=True");
  require(symbols <= kMaxDenseSymbols, "exact inference takes N³ steps for each span: N must be at most ",
          kMaxDenseSymbols, ", not ", symbols);
  const std::size_t first = first_word_rule(), word_rules = std::size_t{symbols} * words;
  require(first + word_rules < 0x1p32, "exact inference needs fewer than 2^32 rules, but N T = ", word_rules);
  require_memory(20.0 * first + 44.0 * word_rules, message("inference at N = ", symbols, ", T = ", words));

  log_weights.resize(first + word_rules);
  write_rows(language.grammar().log_weights(1), symbols, global, std::log(p_branch), log_weights.data());
  write_rows(language.grammar().log_word_weights(1), symbols, global, std::log(p_emit), &log_weights[first]);
  lexicon = dense_lexicon(*this);
  const std::vector<double> law = language.root_probabilities();
  for (Symbol a = 0; a < symbols; ++a) {
    if (law[a] > 0) root.push_back({a, Wide(law[a])});
  }
}

Model::Model(const RuleLanguage& language, bool balanced)
    : symbols(language.normal_form().symbols()),
      words(language.words()),
      dense_list(DenseList::of(language, balanced)) {
  if (dense_list) {
    fill_from(*dense_list, *this);
    return;
  }
  list = language;
  const NormalForm& form = language.normal_form();
  empty = Wide::from_log(form.log_empty());
  if (const Wide mass = Wide::from_log(form.log_nonempty())) root.push_back({form.root(), mass});
  for (const NormalRule& rule : form.rules()) log_weights.push_back(rule.log_probability);
  lexicon = make_lexicon(*this, [&](const auto& add) {
    for (const NormalRule& rule : form.lexical()) add(rule.left, rule.head, &rule - form.rules().data());
  });
}

Wide Model::root_weight(Symbol symbol) const {
  const auto entry = std::ranges::lower_bound(root, symbol, {}, &Entry::symbol);
  return entry != root.end() && entry->symbol == symbol ? entry->value : Wide();
}

Wide Model::lone_word(Symbol word) const {
  Wide sum;
  for (const Headed& rule : lexicon[word]) sum += root_weight(rule.head) * rule.weight;
  return sum;
}

Wide Model::emission(std::span<const Wide> heads, Symbol word) const {
  Wide sum;
  for (const Headed& rule : lexicon[word]) sum += heads[rule.head] * rule.weight;
  return sum;
}

}  // namespace randlang::inference

#include "randlang/language/rule_language.hpp"

#include <atomic>
#include <cmath>

#include "language/layered_sampler.hpp"
#include "language/rule_list_sampler.hpp"
#include "randlang/language/trees.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/numeric/log_sum.hpp"
#include "randlang/rules/closure.hpp"

namespace randlang {
namespace {

double mean_length_of(const NormalForm& form) {
  if (form.log_nonempty() == -kInfinity) return 0;
  std::vector<Extended> words(form.symbols());
  std::vector<Link> links;
  const auto probability = [](const NormalRule& rule) { return std::exp(Extended{rule.log_probability}); };
  for (const NormalRule& rule : form.lexical()) words[rule.head] += probability(rule);
  for (const NormalRule& rule : form.unary()) links.push_back({rule.head, rule.left, probability(rule)});
  for (const NormalRule& rule : form.binary()) {
    const Extended weight = probability(rule);
    links.insert(links.end(), {{rule.head, rule.left, weight}, {rule.head, rule.right, weight}});
  }
  Closure(words.size(), links).apply(words);
  const double log_total = log_add(form.log_empty(), form.log_nonempty());
  return std::exp(form.log_nonempty() - log_total + std::log(words[form.root()]));
}

// A value made on first use. No lock is held meanwhile, since the making may poll for interrupts.
template <class Value>
class MadeOnce {
 public:
  template <class From>
  const Value& get(const From& from) const {
    if (const Value* made = made_.load(std::memory_order_acquire)) return *made;
    auto fresh = std::make_unique<const Value>(from);
    const Value* earlier = nullptr;
    if (!made_.compare_exchange_strong(earlier, fresh.get())) return *earlier;
    return *(owned_ = std::move(fresh));
  }

 private:
  mutable std::atomic<const Value*> made_ = nullptr;
  mutable std::unique_ptr<const Value> owned_;
};

}  // namespace

struct RuleLanguage::Data {
  explicit Data(RuleList rules) : list(std::move(rules)), mean_length(mean_length_of(form.get(list))) {}
  explicit Data(LayeredGrammar grammar)
      : layered(std::move(grammar)), list(layered->rule_list()), mean_length(layered->mean_length()) {}

  std::optional<LayeredGrammar> layered;
  RuleList list;
  MadeOnce<NormalForm> form;
  MadeOnce<RuleTables> tables;
  MadeOnce<LayeredTables> layered_tables;
  double mean_length;
};

RuleLanguage::RuleLanguage(RuleList list) : data_(std::make_shared<Data>(std::move(list))) {}
RuleLanguage::RuleLanguage(LayeredGrammar grammar) : data_(std::make_shared<Data>(std::move(grammar))) {}

const RuleList& RuleLanguage::list() const { return data_->list; }
const LayeredGrammar* RuleLanguage::layered() const { return data_->layered ? &*data_->layered : nullptr; }
const NormalForm& RuleLanguage::normal_form() const { return data_->form.get(list()); }
double RuleLanguage::mean_length() const { return data_->mean_length; }
double RuleLanguage::most_sentences() const { return layered() ? layered()->derivation_count() : kInfinity; }

double RuleLanguage::ending_probability() const {
  return layered() ? 1 : std::exp(normal_form().log_endings()[list().start()]);
}

RuleLanguage RuleLanguage::reweighted(std::span<const double> weights) const {
  RuleList rules = list().reweighted(weights);
  return layered() ? RuleLanguage(layered()->with_weights_of(rules)) : RuleLanguage(std::move(rules));
}

RuleLanguage RuleLanguage::conditioned() const {
  if (layered()) return *this;
  const std::span<const double> log_endings = normal_form().log_endings();
  require(log_endings[list().start()] > -kInfinity, "this grammar derives no sentence");
  std::vector<Production> rules = list().rules();
  for (Production& rule : rules) {
    if (log_endings[rule.head] == -kInfinity) continue;
    for (const Item item : rule.body) rule.log_weight += item.is_word ? 0 : log_endings[item.id];
  }
  return RuleLanguage(RuleList(list().symbol_names(), list().word_names(), std::move(rules), list().start()));
}

std::vector<double> RuleLanguage::root_law(std::span<const NormalNode> nodes) const {
  std::vector<double> law(list().symbol_names().size()), inside(normal_form().symbols(), -kInfinity);
  for (const NormalNode& node : nodes) inside[node.symbol] = node.log_inside;
  const Symbol start = list().start();
  if (inside[start] == -kInfinity) return law;
  if (!list().chooses_root()) return law[start] = 1, law;
  for (const NormalRule& rule : normal_form().unary()) {
    if (rule.head == start)
      law[rule.left] += std::exp(rule.log_probability + inside[rule.left] - inside[start]);
  }
  return law;
}

Corpus RuleLanguage::blank(bool derivations) const {
  Corpus corpus = Source::blank(derivations);
  if (derivations) corpus.list = {data_, &data_->list};
  if (derivations && layered()) corpus.layered = {data_, layered()};
  return corpus;
}

std::unique_ptr<Sampler> RuleLanguage::sampler() const {
  require(ending_probability() > 0, "this grammar cannot be sampled: it derives no sentence");
  require(ending_probability() > 1 - 1e-12,
          "this grammar cannot be sampled: a derivation ends with probability ", ending_probability(),
          ", and otherwise grows for ever or meets a symbol without rules; ",
          "Language.conditioned() keeps those that end");
  require(mean_length() < kInfinity, "this grammar cannot be sampled: its mean sentence length is infinite");
  require(mean_length() <= kMaxLength, "this grammar cannot be sampled: its mean sentence length, ",
          mean_length(), ", is above the limit of 2^28 words");
  return layered() ? data_->layered_tables.get(*layered()).sampler()
                   : data_->tables.get(normal_form()).sampler();
}

}  // namespace randlang

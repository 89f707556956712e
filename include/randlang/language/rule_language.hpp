#pragma once

#include <memory>

#include "randlang/language/source.hpp"
#include "randlang/rules/layered.hpp"
#include "randlang/rules/normal_form.hpp"
#include "randlang/rules/rule_list.hpp"

namespace randlang {

/// The language of a rule list, which brings its own trees and start symbol. Copies share their data.
/// Sampled derivations are in the list's own rules.
class RuleLanguage : public Source {
 public:
  explicit RuleLanguage(RuleList list);
  /// That of the grammar's rule_list(), with a faster sampler. Its normal form is made on first use.
  explicit RuleLanguage(LayeredGrammar grammar);

  const RuleList& list() const;
  /// Null for a plain list.
  const LayeredGrammar* layered() const;
  const NormalForm& normal_form() const;

  /// The probability that a derivation ends in a sentence.
  double ending_probability() const;
  /// The same rules, weighted so that each sentence has its probability given that the derivation ends.
  RuleLanguage conditioned() const;
  /// As RuleList::reweighted. A layered language stays one.
  RuleLanguage reweighted(std::span<const double> weights) const;
  /// The posterior of Corpus::roots(), from the normal form's nodes over a whole sentence.
  std::vector<double> root_law(std::span<const NormalNode> nodes) const;

  Symbol symbols() const override { return static_cast<Symbol>(list().symbol_names().size()); }
  Symbol words() const override { return static_cast<Symbol>(list().word_names().size()); }
  std::span<const std::string> symbol_names() const override { return list().symbol_names(); }
  std::span<const std::string> word_names() const override { return list().word_names(); }

  Corpus blank(bool derivations) const override;

  /// Over the derivations that end. It may be +∞.
  double mean_length() const override;
  double most_sentences() const override;
  /// Refused if derivations may not end, or if the mean length is infinite.
  std::unique_ptr<Sampler> sampler() const override;

 private:
  struct Data;
  std::shared_ptr<const Data> data_;
};

}  // namespace randlang

#include "inference/evidence/dense_lexicon.hpp"

#include <numeric>

namespace randlang::inference {
namespace {

// Weights are at most 1 and factors are scaled to below 2, so a term that underflows is nothing beside this.
constexpr double kLeastPlainSum = 0x1p-900;

// The power of 2 of the largest value; −∞ if all are 0.
double top_power(std::span<const Entry> entries) {
  Wide largest;
  for (const Entry& entry : entries) largest = std::max(largest, entry.value);
  return largest.power();
}

}  // namespace

DenseLexicon::DenseLexicon(const Model& model) : symbols_(model.symbols) {
  if (model.list) return;
  weights_.resize(model.words * symbols_, 0);
  for (Symbol word = 0; word < model.words; ++word) {
    for (const Headed& rule : model.lexicon[word])
      weights_[word * symbols_ + rule.head] = rule.weight.value();
  }
}

bool DenseLexicon::heads(std::span<const Entry> words, std::vector<Entry>& out) const {
  if (weights_.empty() || words.empty()) return false;
  const double power = top_power(words);
  std::vector<double> sums(symbols_);
  for (const auto& [word, likelihood] : words) {
    const double factor = likelihood.value(-power), *const row = &weights_[word * symbols_];
    for (std::size_t head = 0; head < symbols_; ++head) sums[head] += row[head] * factor;
  }
  if (std::ranges::min(sums) < kLeastPlainSum) return false;
  out.clear();
  for (Symbol head = 0; head < symbols_; ++head) out.push_back({head, Wide(sums[head], power)});
  return true;
}

bool DenseLexicon::emit(std::span<const Entry> outside, std::span<Entry> words) const {
  const double power = top_power(outside);
  if (weights_.empty() || power == -kInfinity) return false;
  std::vector<double> factors(symbols_), sums(words.size());
  for (const auto& [head, value] : outside) factors[head] = value.value(-power);
  for (std::size_t i = 0; i < words.size(); ++i) {
    sums[i] =
        std::transform_reduce(factors.begin(), factors.end(), &weights_[words[i].symbol * symbols_], 0.0);
    if (sums[i] < kLeastPlainSum) return false;
  }
  const Wide scale(1, power);
  for (std::size_t i = 0; i < words.size(); ++i) words[i].value = words[i].value * Wide(sums[i]) * scale;
  return true;
}

}  // namespace randlang::inference

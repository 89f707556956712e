#include <algorithm>
#include <cmath>
#include <numbers>
#include <string>

#include "boltzmann/saddle_process.hpp"
#include "randlang/boltzmann/partition.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/numeric/log_sum.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang {
namespace {

using namespace boltzmann;

// The variance is off by a few times the condensate.
constexpr double kMaxCondensate = 1e-4;

double emission_probability(const Language& language, std::uint64_t sentences, std::uint64_t tokens) {
  const auto* law = std::get_if<Bernoulli>(&language.trees());
  require(law != nullptr,
          "the saddle point needs Bernoulli trees; for the other laws log_partition is exact at any number "
          "of sentences");
  require(!law->limited(),
          "the saddle point needs trees without min_length and max_length: use log_partition");
  require(law->p_emit < 1, "the saddle point needs p_emit below 1");
  require(sentences >= 1, "sentences must be at least 1");
  require(tokens > sentences, "the saddle point needs more tokens than sentences");
  return law->p_emit;
}

double correction(const Lengths& lengths, double sentences, double tokens, double variance) {
  if (std::fmod(tokens - sentences * lengths.shortest, lengths.step) != 0) return -kInfinity;
  return std::log(lengths.step) - 0.5 * std::log(2 * std::numbers::pi * sentences * variance);
}

// Each row of log probabilities, times the number of nodes with its head.
Buffer<double> expected_counts(Buffer<double> logs, std::span<const double> nodes, double sentences) {
  const std::size_t width = logs.size() / nodes.size();
  for (std::size_t a = 0; a < nodes.size(); ++a) {
    poll_interrupt();
    for (double& value : std::span(&logs[a * width], width)) value = sentences * nodes[a] * std::exp(value);
  }
  return logs;
}

std::vector<std::string> numerals(std::size_t count) {
  std::vector<std::string> names(count);
  for (std::size_t i = 0; i < count; ++i) names[i] = std::to_string(i);
  return names;
}

}  // namespace

// The log probabilities of the normalised grammar.
struct SaddlePoint::Rules {
  SaddleProcess process;
  Buffer<double> words;
  Root root;
};

SaddlePoint::SaddlePoint(const Language& language, std::uint64_t sentences, std::uint64_t tokens)
    : sentences(sentences), tokens(tokens) {
  const double p = emission_probability(language, sentences, tokens), log_p = std::log(p),
               log_q = std::log1p(-p);
  const double m = sentences, l = tokens;
  Factors weights(language, 1);
  const Buffer<double> emissions = weights.emissions();
  SaddleProcess process{weights.N, std::move(weights.rules), emissions, weights.root};
  const Lengths lengths = prune(process);
  require(lengths.step > 0, "every sentence of this grammar has length ", lengths.shortest,
          ", so there is no saddle point");
  require(l / m > lengths.shortest, "the saddle point needs tokens / sentences above ", lengths.shortest,
          ", the length of this grammar's shortest sentence");
  require(l / m > lengths.shortest * (1 + 1e-8),
          "tokens / sentences is within 1e-8 of the shortest length: too close for double precision");
  Tilt tilt = normalise(process, l / m);
  const Census census = take_census(process, l / m);

  log_y = std::move(tilt.log_y);
  log_u = tilt.log_u;
  log_partition = m * tilt.log_total - l * log_u + l * log_p + (l - m) * log_q;
  const double log_g = (log_p + log_q) / 2, log_2h = (log_p - log_q) / 2;
  log_xi = log_u - 2 * log_g;
  log_zeta = std::log(m) - log_2h - (tilt.log_total - log_g);
  for (std::size_t a = 0; a < weights.N; ++a) {
    const bool used = log_y[a] > -kInfinity;
    nodes.push_back(census.nodes[a]);
    log_L.push_back(log_y[a] - log_g);
    log_H.push_back(used ? log_g + std::log(m * census.nodes[a]) - log_L[a] : -kInfinity);
    const double shift = emissions[a] > -kInfinity ? process.emissions[a] - emissions[a] : 0;
    for (double& word : std::span(&weights.words[a * weights.T], weights.T)) word += shift;
  }
  condensate = census.condensate;
  if (condensate <= kMaxCondensate) {
    variance = census.variance;
    gaussian_correction = correction(lengths, m, l, census.variance);
  }
  rules_ = std::make_shared<Rules>(Rules{std::move(process), std::move(weights.words), language.root()});
}

Buffer<double> SaddlePoint::usage() const { return expected_counts(rules_->process.rules, nodes, sentences); }

Buffer<double> SaddlePoint::word_usage() const { return expected_counts(rules_->words, nodes, sentences); }

RuleLanguage SaddlePoint::language() const {
  const SaddleProcess& process = rules_->process;
  const Symbol N = process.N, T = rules_->words.size() / N;
  // A rule list and its normal form take a few hundred bytes a rule.
  require_memory(400.0 * (process.rules.size() + rules_->words.size()), "the saddle point's list of rules");
  std::vector<Production> rules;
  const auto add = [&](Symbol head, std::vector<Item> body, double log_probability) {
    if (log_probability > -kInfinity) rules.push_back({head, std::move(body), log_probability});
  };
  std::vector<std::string> symbols = numerals(N);
  const auto* fixed = std::get_if<Symbol>(&rules_->root);
  if (!fixed) {
    symbols.emplace_back("start");
    for (Symbol a = 0; a < N; ++a) add(N, {{a}}, process.root[a]);
  }
  for (Symbol a = 0; a < N; ++a) {
    poll_interrupt();
    for (Symbol pair = 0; pair < N * N; ++pair)
      add(a, {{pair / N}, {pair % N}}, process.rules[a * N * N + pair]);
    for (Symbol word = 0; word < T; ++word) add(a, {{word, true}}, rules_->words[std::size_t{a} * T + word]);
  }
  return RuleLanguage(RuleList(std::move(symbols), numerals(T), std::move(rules), fixed ? *fixed : N));
}

}  // namespace randlang

#include "boltzmann/signed_sums.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "numeric/exponentials.hpp"
#include "randlang/boltzmann/partition.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/numeric/log_sum.hpp"
#include "randlang/numeric/parallel.hpp"
#include "randlang/numeric/special.hpp"

namespace randlang::boltzmann {
namespace {

// A term this far below the largest, in logs, is lost to rounding even in a sum of a million.
constexpr double kNegligible = -52;

// Σ x[i] y[i] over i below `count`.
Signed dot(SignedView x, SignedView y, std::size_t count) {
  return RANDLANG_DISPATCH(signed_dot_kernel)(x, y, count);
}

// Σ_bc M_abc pairs_bc for each a.
SignedArray apply_rules(const SignedWeights& weights, const SignedArray& pairs) {
  SignedArray out(weights.root.size());
  for (std::size_t a = 0; a < out.size(); ++a) {
    if (a % 16 == 0) poll_interrupt();
    out.set(a, dot(weights.rules.from(a * pairs.size()), pairs.from(0), pairs.size()));
  }
  return out;
}

SignedArray join(const SignedWeights& weights, const SignedArray& left, const SignedArray& right) {
  const std::size_t N = left.size();
  SignedArray pairs(N * N);
  for (std::size_t b = 0; b < N; ++b) {
    for (std::size_t c = 0; c < N; ++c) pairs.set(b * N + c, left[b] * right[c]);
  }
  return apply_rules(weights, pairs);
}

Signed at_root(const SignedWeights& weights, const SignedArray& message) {
  return dot(weights.root.from(0), message.from(0), message.size());
}

// z_a(n), the weight of all trees with n branchings and a on top, for n = 0, 1, ... in turn.
class Series {
 public:
  Series(const SignedWeights& weights, std::size_t terms)
      : weights_(&weights),
        N_(weights.root.size()),
        rows_(terms, pad(N_)),
        forward_(N_, SignedArray(terms)),
        backward_(forward_) {}

  SignedArray next() {
    SignedArray z = known_ == 0 ? weights_->emissions : apply_rules(*weights_, pairs());
    std::ranges::copy(z.log, &rows_.log[known_ * rows_.width]);
    rows_.rescale(known_);
    for (std::size_t a = 0; a < N_; ++a) {
      rows_.linear[known_ * rows_.width + a] *= z.sign[a];
      forward_[a].set(known_, z[a]);
      backward_[a].set(backward_[a].size() - 1 - known_, z[a]);
    }
    ++known_;
    return z;
  }

 private:
  // Σ_j z_b(j) z_c(last − j). The splits of the second half mirror those of the first.
  SignedArray pairs() const {
    const std::size_t last = known_ - 1, width = rows_.width;
    Buffer<double> factors(last / 2 + 1), half(N_ * width);
    for (std::size_t j = 0; j < factors.size(); ++j) factors[j] = rows_.top[j] + rows_.top[last - j];
    const double top = std::ranges::max(factors);
    SignedArray out(N_ * N_);
    if (top == -kInfinity) return out;
    for (double& factor : factors) factor = factor - top < kCutoff ? -kInfinity : factor;
    exponentials(factors, top, factors.data());
    if (last % 2 == 0) factors.back() /= 2;
    RANDLANG_DISPATCH(splits_kernel)(rows_, N_, last, factors, half.data());
    for (std::size_t b = 0; b < N_; ++b) {
      for (std::size_t c = 0; c < N_; ++c)
        out.set(b * N_ + c, signed_log(half[b * width + c] + half[c * width + b], top));
    }
    mend(out, top);
    return out;
  }

  // Sums again, from the logs, each pair in which the terms that were cut could matter to some head.
  void mend(SignedArray& pairs, double top) const {
    const double lost = top + kCutoff + std::log(known_), safe = top + std::log(kSafeSum);
    if (std::ranges::min(pairs.log) >= safe) return;
    const std::size_t size = pairs.size(), newest = backward_[0].size() - known_;
    std::vector<char> needed(size);
    for (std::size_t a = 0; a < N_; ++a) {
      const double* rules = &weights_->rules.log[a * size];
      double best = -kInfinity;
      for (std::size_t i = 0; i < size; ++i) best = std::max(best, rules[i] + pairs.log[i]);
      for (std::size_t i = 0; i < size; ++i) needed[i] |= rules[i] + lost > best + kNegligible;
    }
    for (std::size_t i = 0; i < size; ++i) {
      if (!needed[i] || pairs.log[i] >= safe) continue;
      pairs.set(i, dot(forward_[i / N_].from(0), backward_[i % N_].from(newest), known_));
      if (known_ > 1000) poll_interrupt();
    }
  }

  const SignedWeights* weights_;
  std::size_t N_, known_ = 0;
  ScaledRows rows_;
  std::vector<SignedArray> forward_, backward_;  // the series of each symbol, in both orders
};

SignedArray sentence_series(const SignedWeights& weights, std::size_t branchings) {
  require_memory(48.0 * pad(weights.root.size()) * (branchings + 1), "the sum over tree shapes");
  Series series(weights, branchings + 1);
  SignedArray out(branchings + 1);
  for (std::size_t n = 0; n <= branchings; ++n) out.set(n, at_root(weights, series.next()));
  return out;
}

// The product of two power series, from term `first` on.
SignedArray multiply(const SignedArray& x, SignedArray y, std::size_t first, int threads) {
  std::ranges::reverse(y.log);
  std::ranges::reverse(y.sign);
  constexpr std::size_t kTask = 256;
  SignedArray out(x.size());
  parallel_for((out.size() - first + kTask - 1) / kTask, threads, [&](std::size_t task, int /*worker*/) {
    const std::size_t start = first + task * kTask;
    for (std::size_t n = start; n < std::min(start + kTask, out.size()); ++n)
      out.set(n, dot(x.from(0), y.from(y.size() - 1 - n), n + 1));
  });
  return out;
}

// The last term of a power of a series, by repeated squaring.
Signed last_of_power(const SignedArray& base, std::uint64_t exponent, int threads) {
  const std::size_t last = base.size() - 1;
  SignedArray power = base;
  for (int bit = static_cast<int>(std::bit_width(exponent)) - 2; bit >= 0; --bit) {
    const bool odd = (exponent >> bit) & 1;
    power = multiply(power, power, bit == 0 && !odd ? last : 0, threads);
    if (odd) power = multiply(power, base, bit == 0 ? last : 0, threads);
  }
  return power[last];
}

// Z of one sentence under a law that fixes its length.
Signed sentence_sum(const SignedWeights& weights, const TreeLaw& law) {
  if (const auto* balanced = std::get_if<Balanced>(&law)) {
    SignedArray message = weights.emissions;
    for (int level = 0; level < balanced->depth; ++level) message = join(weights, message, message);
    return at_root(weights, message);
  }
  const std::size_t n = std::get<FixedLength>(law).length - 1;
  const double log_catalan = log_gamma(2.0 * n + 1) - log_gamma(n + 1.0) - log_gamma(n + 2.0);
  return sentence_series(weights, n)[n] * Signed{-log_catalan, 1};
}

}  // namespace

SignedArray::SignedArray(std::size_t size) : log(size, -kInfinity), sign(size, 1.0) {}

void require_corpus(const TreeLaw& law, std::uint64_t sentences, std::uint64_t tokens) {
  validate(law);
  require(sentences >= 1, "sentences must be at least 1");
  require(tokens >= sentences, "tokens must be at least sentences = ", sentences, ", not ", tokens);
  std::uint64_t branchings = tokens - sentences;
  if (!std::holds_alternative<Bernoulli>(law)) {
    const auto length = static_cast<std::uint64_t>(mean_length(law));
    require(tokens % sentences == 0 && tokens / sentences == length, "every tree of this law has ", length,
            " words, so tokens must be ", length, " times sentences");
    branchings = std::holds_alternative<Balanced>(law) ? 0 : length - 1;
  }
  require(branchings <= kMaxExactBranchings, "an exact sum over tree shapes takes at most ",
          kMaxExactBranchings, " branchings, not ", branchings, ": a larger corpus needs the saddle point");
}

Signed corpus_sum(const SignedWeights& weights, const TreeLaw& law, std::uint64_t sentences,
                  std::uint64_t tokens, int threads) {
  if (const auto* bernoulli = std::get_if<Bernoulli>(&law)) {
    const std::uint64_t n = tokens - sentences;
    const double trees =
        tokens * std::log(bernoulli->p_emit) + (n > 0 ? n * std::log1p(-bernoulli->p_emit) : 0);
    SignedArray series = sentence_series(weights, n);
    for (std::size_t i = 0; bernoulli->limited() && i <= n; ++i) {
      series.log[i] = has_length(law, i + 1) ? series.log[i] - bernoulli->range.log_probability : -kInfinity;
    }
    return last_of_power(series, sentences, threads) * Signed{trees, 1};
  }
  const Signed one = sentence_sum(weights, law);
  return {one.log * sentences, sentences % 2 ? one.sign : 1};
}

Signed tree_sum(const SignedWeights& weights, std::span<const std::uint8_t> shape) {
  std::vector<SignedArray> stack;
  for (std::size_t i = shape.size(); i-- > 0;) {
    if (shape[i]) {
      stack[stack.size() - 2] = join(weights, stack.back(), stack[stack.size() - 2]);
      stack.pop_back();
    } else {
      stack.push_back(weights.emissions);
    }
  }
  return at_root(weights, stack.back());
}

}  // namespace randlang::boltzmann

namespace randlang {

double log_partition(const Language& language, std::uint64_t sentences, std::uint64_t tokens, int threads) {
  using namespace boltzmann;
  require_corpus(language.trees(), sentences, tokens);
  Factors weights(language, threads);
  const SignedWeights positive{SignedArray(std::move(weights.rules)), SignedArray(weights.emissions()),
                               SignedArray(std::move(weights.root))};
  return corpus_sum(positive, language.trees(), sentences, tokens, threads).log;
}

}  // namespace randlang

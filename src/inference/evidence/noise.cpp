#include "randlang/inference/noise.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "randlang/inference/sentences.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/numeric/log_sum.hpp"
#include "randlang/numeric/parallel.hpp"
#include "randlang/numeric/random.hpp"
#include "randlang/numeric/special.hpp"

namespace randlang::inference {
namespace {

constexpr std::uint64_t kNoiseSalt = 0x4E6F697365;  // "Noise"

Stream noise_stream(std::uint64_t seed, std::size_t token) {
  if (token % 1024 == 0) poll_interrupt();
  return Stream(derive(mix(seed_key(seed) ^ kNoiseSalt), token));
}

}  // namespace

Buffer<std::int32_t> replace_tokens(std::span<const Symbol> tokens, double share, Symbol words,
                                    std::uint64_t seed) {
  Buffer<std::int32_t> noisy(tokens.begin(), tokens.end());
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    Stream random = noise_stream(seed, i);
    if (random.uniform() < share) noisy[i] = words > 0 ? static_cast<int>(random.below(words)) : kMasked;
  }
  return noisy;
}

Buffer<double> blur_tokens(std::span<const Symbol> tokens, double signal, Symbol words, std::uint64_t seed) {
  Buffer<double> noisy(tokens.size() * words);
  const double height = std::sqrt(signal), spread = std::numbers::sqrt2 * std::sqrt(1 - signal);
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    Stream random = noise_stream(seed, i);
    for (Symbol word = 0; word < words; ++word) {
      noisy[i * words + word] =
          (word == tokens[i] ? height : 0) + spread * erfc_inverse(2 * random.uniform());
    }
  }
  return noisy;
}

Buffer<double> blurred_log_likelihoods(std::span<const double> seen, double signal, Symbol words) {
  require(std::ranges::all_of(seen, [](double x) { return std::isfinite(x); }), "seen must be finite");
  Buffer<double> logs(seen.begin(), seen.end());
  const double slope = std::sqrt(signal) / (1 - signal);
  for (std::size_t i = 0; i < logs.size() / words; ++i) {
    if (i % 1024 == 0) poll_interrupt();
    const std::span row(&logs[i * words], words);
    const double top = std::ranges::max(row);
    for (double& x : row) x = (x - top) * slope;
    const double total = log_sum_exp(row);
    for (double& x : row) x -= total;
  }
  return logs;
}

}  // namespace randlang::inference

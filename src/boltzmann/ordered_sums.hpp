#pragma once

// The sums of products behind messages, sampling and rule usage. None fuses a multiplication with an
// addition, and each adds in one order, so their bits are the same on every instruction set. That is why
// they cannot be the faster products of numeric/product.hpp.

#include <algorithm>
#include <array>

#include "boltzmann/messages.hpp"
#include "numeric/simd_math.hpp"
#include "randlang/numeric/log_sum.hpp"

RANDLANG_KERNELS_BEGIN
namespace randlang::boltzmann {
inline namespace RANDLANG_ISA_SPACE {

inline constexpr std::size_t kStep = kLanes<double>;

/// The total of some weights that were written out divided by e^shift.
struct Mass {
  std::array<double, kGroup> lanes;  ///< lane j sums the entries j, j + 8, ...
  double sum;
  double shift;

  double log_total() const { return std::log(sum) + shift; }
};

/// Writes term(i), a vector, at each i below `size`, and sums them.
template <class Term>
[[gnu::always_inline]] inline Mass write_terms(std::size_t size, double* out, const Term& term) {
  Doubles sums[kGroup / kStep] = {};
  for (std::size_t i = 0; i < size; i += kGroup) {
    for (std::size_t part = 0; part < kGroup / kStep; ++part) {
      const Doubles terms = term(i + part * kStep);
      store(out + i + part * kStep, terms);
      sums[part] += terms;
    }
  }
  Mass mass{};
  for (std::size_t part = 0; part < kGroup / kStep; ++part) store(&mass.lanes[part * kStep], sums[part]);
  mass.sum = mass.lanes[0];
  for (std::size_t j = 1; j < kGroup; ++j) mass.sum += mass.lanes[j];
  return mass;
}

inline double largest(const double* values, std::size_t size) {
  Doubles tops = load(values);
  for (std::size_t i = kStep; i < size; i += kStep) tops = load(values + i) > tops ? load(values + i) : tops;
  double top = tops[0];
  for (std::size_t j = 1; j < kStep; ++j) top = top > tops[j] ? top : tops[j];
  return top;
}

[[gnu::always_inline]] inline Doubles cut_exp(Doubles logs) {
  return logs < kCutoff ? Doubles{} : exp(logs < kCutoff ? Doubles{} : logs);
}

/// Turns logs into weights, in place.
inline Mass from_logs(double* values, std::size_t size) {
  const double top = largest(values, size), shift = top == -kInfinity ? 0 : top;
  Mass mass = write_terms(size, values, [&](std::size_t i) { return cut_exp(load(values + i) - shift); });
  mass.shift = shift;
  return mass;
}

/// out[i] ∝ x[i] y[i].
[[gnu::always_inline]] inline Mass weigh(Scaled x, Scaled y, std::size_t size, double* out) {
  const Mass mass =
      write_terms(size, out, [&](std::size_t i) { return load(x.linear + i) * load(y.linear + i); });
  if (mass.sum >= kSafeSum) [[likely]]
    return mass;
  for (std::size_t i = 0; i < size; i += kStep) store(out + i, load(x.log + i) + load(y.log + i));
  return from_logs(out, size);
}

/// out[c] ∝ M[a, b, c] right[c].
[[gnu::always_inline]] inline Mass weigh_right(const MessageTables& tables, std::size_t a, std::size_t b,
                                               Scaled right, double* out) {
  return weigh(tables.rules[a] + b * tables.padded, right, tables.padded, out);
}

/// out[b] ∝ M[a, b, c] left[b].
inline Mass weigh_left(const MessageTables& tables, std::size_t a, std::size_t c, Scaled left, double* out) {
  const std::size_t N = tables.N, padded = tables.padded;
  const Scaled column = tables.rules[a] + c;
  const Mass mass = write_terms(padded, out, [&](std::size_t i) {
    // The padding reads the last rule again, and `left` is 0 there.
    Doubles rules{};
    for (std::size_t j = 0; j < kStep; ++j) rules[j] = column.linear[std::min(i + j, N - 1) * padded];
    return rules * load(left.linear + i);
  });
  if (mass.sum >= kSafeSum) [[likely]]
    return mass;
  for (std::size_t b = 0; b < padded; ++b) out[b] = column.log[std::min(b, N - 1) * padded] + left.log[b];
  return from_logs(out, padded);
}

/// out[b, c] ∝ M[a, b, c] left[b] right[c], from the logs.
inline Mass weigh_pairs_from_logs(const MessageTables& tables, std::size_t a, Scaled left, Scaled right,
                                  double* out) {
  const std::size_t padded = tables.padded;
  const double* rules = tables.rules[a].log;
  for (std::size_t b = 0; b < tables.N; ++b) {
    for (std::size_t c = 0; c < padded; c += kStep)
      store(out + b * padded + c, load(rules + b * padded + c) + left.log[b] + load(right.log + c));
  }
  return from_logs(out, tables.N * padded);
}

/// out[b, c] ∝ M[a, b, c] left[b] right[c].
inline Mass weigh_pairs(const MessageTables& tables, std::size_t a, Scaled left, Scaled right, double* out) {
  const std::size_t padded = tables.padded;
  const double* rules = tables.rules[a].linear;
  for (std::size_t b = 0; b < tables.N; ++b) {
    const double factor = left.linear[b];
    for (std::size_t c = 0; c < padded; c += kStep)
      store(out + b * padded + c, load(rules + b * padded + c) * factor * load(right.linear + c));
  }
  const Mass mass = write_terms(tables.N * padded, out, [&](std::size_t i) { return load(out + i); });
  return mass.sum >= kSafeSum ? mass : weigh_pairs_from_logs(tables, a, left, right, out);
}

/// out[k, c] = Σ_b factors[k][b] matrix[b, c] from column `first` on, as many vectors at a time as registers
/// allow.
template <std::size_t Sets, std::size_t Count = 5>
inline void combine_rows(const double* matrix, const std::array<const double*, Sets>& factors,
                         std::size_t rows, std::size_t width, double* out, std::size_t first = 0) {
  for (; first + Count * kStep <= width; first += Count * kStep) {
    Doubles sums[Sets * Count] = {};
    for (std::size_t b = 0; b < rows; ++b) {
#pragma GCC unroll 32
      for (std::size_t i = 0; i < Sets * Count; ++i)
        sums[i] += load(matrix + b * width + first + i % Count * kStep) * factors[i / Count][b];
    }
#pragma GCC unroll 32
    for (std::size_t i = 0; i < Sets * Count; ++i)
      store(out + i / Count * width + first + i % Count * kStep, sums[i]);
  }
  if constexpr (Count > 1) {
    if (first < width) combine_rows<Sets, Count - 1>(matrix, factors, rows, width, out, first);
  }
}

/// out[c] ∝ Σ_b M[a, b, c] left[b] right[c], given those sums without `right` in `out`. `pairs` is scratch
/// memory for N × padded numbers.
[[gnu::always_inline]] inline Mass weigh_right_marginal(const MessageTables& tables, std::size_t a,
                                                        Scaled left, Scaled right, double* out,
                                                        double* pairs) {
  const std::size_t N = tables.N, padded = tables.padded;
  Mass mass = write_terms(padded, out, [&](std::size_t i) { return load(out + i) * load(right.linear + i); });
  if (mass.sum >= kSafeSum) [[likely]]
    return mass;
  const double shift = weigh_pairs_from_logs(tables, a, left, right, pairs).shift;
  mass = write_terms(padded, out, [&](std::size_t c) {
    Doubles sum{};
    for (std::size_t b = 0; b < N; ++b) sum += load(pairs + b * padded + c);
    return sum;
  });
  mass.shift = shift;
  return mass;
}

}  // namespace RANDLANG_ISA_SPACE
}  // namespace randlang::boltzmann
RANDLANG_KERNELS_END

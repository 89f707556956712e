#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "randlang/numeric/estimate.hpp"
#include "randlang/numeric/memory.hpp"
#include "randlang/weights/rows.hpp"

namespace randlang::inference {

/// A model's −log q at each position of each row, and NaN where there is no such target. `previous` and
/// `next` score the same logits on the neighbouring targets, which shows labels that are shifted wrongly.
struct ModelLosses {
  Buffer<double> own, previous, next;
};

/// `targets` has rows of `width`, with negative padding. `logits` has `columns` scores for each target,
/// which need no normalising and are not read at padding.
ModelLosses model_losses(std::span<const double> logits, std::size_t columns,
                         std::span<const std::int64_t> targets, std::size_t width, int threads = 0);

/// What a table of values holds, which decides its errors.
enum class Scatter {
  sentences,  ///< losses of sampled tokens, in independent rows
  windows,    ///< losses of sampled tokens, in consecutive windows of a stream
  averaged,   ///< independent rows whose values are means over the next token, so that none is unseen
};

/// The means of a table's columns, and of all its values. Two errors cover the mean on endless text.
struct PositionMeans {
  std::vector<double> value, error;
  std::vector<std::int64_t> count;
  Estimate all;
};

/// `values` has rows of `width`, with NaN as padding. `words` is the size of the vocabulary.
PositionMeans position_means(std::span<const double> values, std::size_t width, Scatter scatter,
                             Symbol words);

/// The mean of shares from 0 to 1, of which those in one group, groups[i] .. groups[i + 1], may be
/// correlated. The error allows for an outcome too rare to have occurred. NaN without any share.
Estimate mean_share(std::span<const double> shares, std::span<const std::int64_t> groups);

}  // namespace randlang::inference

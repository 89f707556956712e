#pragma once

#include <memory>
#include <span>
#include <vector>

#include "inference/tables.hpp"
#include "randlang/inference/scorer.hpp"

namespace randlang::inference {

/// Numbers of sentences, the longest first.
using Order = std::vector<std::size_t>;

/// Each sentence has a row for each of its words and one for its end.
inline std::size_t first_row(const Sentences& sentences, std::size_t i) { return sentences.offsets[i] + i; }

/// Inference on whole batches, ahead of the processor's charts. The engine checks and sorts the sentences.
/// A backend answers for those whose results it can vouch for, and returns the others, for which it may have
/// written anything but counts. Any thread may use it.
class Backend {
 public:
  virtual ~Backend() = default;

  /// Writes the log weight of sentence i to logs[i].
  virtual Order log_weights(const Sentences& sentences, Order order, std::span<double> logs) const = 0;
  /// As in Scorer. `log_start` is the log weight of all sentences.
  virtual Order token_log_probs(const Sentences& sentences, Order order, double log_start,
                                std::span<double> rows) const = 0;
  /// Writes the rows of Scorer::next_token, to a table that is on the device or else on the host.
  virtual Order next_token(const Sentences& sentences, Order order, bool logs, double* table,
                           bool on_device) const = 0;
  /// Adds to the counts of the model's rules and roots, and writes log weights.
  virtual Order add_counts(const Sentences& sentences, Order order, Counts& counts) const = 0;

  virtual DeviceArray allocate(std::size_t size) const = 0;
  virtual void upload(std::span<const double> values, double* place) const = 0;
};

/// The number of a CUDA card, or with −1 that of this thread's. Refuses with what is missing.
int cuda_card(int card);
/// For a dense model. `tables` must outlive it.
std::unique_ptr<Backend> make_cuda_backend(const Tables& tables, int card);

}  // namespace randlang::inference

#pragma once

#include <functional>
#include <map>

#include "inference/backend.hpp"
#include "inference/effort.hpp"
#include "inference/tables.hpp"
#include "randlang/inference/scorer.hpp"

namespace randlang::inference {

class FixedTree;

/// What a pass over sentences needs.
struct Pass {
  Mode mode = {};
  int threads = 1;
  Form first = Form::dense_single;
  /// Whether tiny terms matter in themselves, and not just for their share of a sentence's weight.
  bool every_entry = false;
  /// Whether sentences of any length are wanted, with slots for what is due at each position.
  bool prefixes = false;
  bool masked = false;  ///< read every word as a mask
  /// If set, it gets the sentences first, and returns those that are left for the processor's charts.
  std::function<Order(Order)> offload = {};
  /// If set, it makes the leaves, with Chart::fill_soft.
  std::function<void(const Plan&, Chart&)> leaves = {};
};

/// A batch of sentences whose inside weights are in the chart.
struct Batch {
  Chart& chart;
  const Plan& plan;
  std::span<const Wide> totals;
  Effort& effort;
  /// Returns once every earlier batch is finished. Needs Mode::counts.
  const std::function<void()>& wait_for_turn;
  /// If set, it makes the same batch with upper bounds in its chart. The job then takes the sentences in
  /// doubt too, and clears those for which both charts give it the same results.
  std::function<Batch()> bounded = {};

  /// Calls visit(member, owner) for each sentence that is not in doubt, or may yet be cleared.
  template <class Visit>
  void each_trusted(const Visit& visit) const {
    for (std::uint32_t owner = 0; owner < totals.size(); ++owner) {
      if (bounded || !chart.doubts[owner]) visit(plan.members()[owner], owner);
    }
  }
};

struct Scorer::Engine {
  explicit Engine(Model model);
  ~Engine();

  /// Runs the inside pass, and then `job`, on batches of the sentences that have trees of their length.
  /// A sentence that is in doubt after the job comes again in a wider form, so jobs overwrite their results.
  void run(const Sentences& sentences, const Pass& pass, const std::function<void(const Batch&)>& job);

  /// The work that `run` plans for sentences with these offsets, cut to `limit` words.
  double work(std::span<const std::int64_t> offsets, const Pass& pass, std::size_t limit = SIZE_MAX) const;

  /// Turns log weights into log probabilities. There are `each` of them for every sentence.
  void normalise(const Sentences& sentences, std::span<double> logs, std::size_t each, int threads);

  /// Made on first use, with its copy of the tables.
  const Backend& cuda_backend(int card);

  const Tables tables;
  const Model& model = tables.model;
  /// Set for a layered grammar whose sentences all have one tree. It needs no chart.
  std::shared_ptr<const FixedTree> fixed_tree;

 private:
  class Worker;
  std::unique_ptr<Worker> borrow();
  void give_back(std::unique_ptr<Worker> worker);

  std::mutex lending_;
  std::vector<std::unique_ptr<Worker>> idle_;  // kept, so that a call for one sentence allocates little
  std::map<int, std::unique_ptr<Backend>> backends_;
};

/// The log weight of each sentence before any pass: −∞, or that of the empty sentence.
Buffer<double> initial_logs(const Model& model, const Sentences& sentences);

}  // namespace randlang::inference

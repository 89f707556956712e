#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "randlang/language/language.hpp"
#include "randlang/measure/measure.hpp"

namespace randlang {

/// `sampled` is measure(), and `exact` is exact(). `fast` gives the rules, entropy and energy of small
/// grammars without sampling errors, from corpora of the same law as measure()'s but of other random numbers.
enum class Method { sampled, exact, fast };

/// One language of an ensemble.
struct Replica {
  std::shared_ptr<const Source> source;
  /// If set, it adds the caller's own numbers to what was measured, and may use so many threads.
  std::function<void(Measurements&, int)> observe;
};

/// The replica of a seed. Several threads may call it at once.
using Draw = std::function<Replica(std::uint64_t)>;

/// The same measurements on several replicas. Replica i takes the seed replica_seed(request.seed, i), for its
/// language and for its corpus.
struct Job {
  /// A language with a random grammar stands for those that differ from it in their seed alone.
  std::variant<Language, Draw> ensemble;
  Request request;  ///< only its size and seed are used
  Selection selection;
  Method method = Method::sampled;
  std::vector<std::string> curves;  ///< the curves to keep
  std::vector<std::uint64_t> replicas;
};

/// Finished tasks as columns, in no fixed order. A task is one replica of one job.
struct TaskTable {
  /// The points of row i are ends[i] to ends[i + 1]; there are none if the task lacks this curve.
  struct Curves {
    std::vector<std::int64_t> ends{0};
    std::vector<double> x, y;
  };
  struct Failure {
    std::size_t job;
    std::uint64_t replica;
    std::string cause;
  };

  std::vector<std::uint64_t> jobs, replicas, seeds;
  /// NaN where a task lacks the number. Block entropies and information against distance are here too, with
  /// the length after the name: word_block_entropy_2.
  std::map<std::string, std::vector<double>> numbers;
  std::map<std::string, Curves> curves;
  std::vector<Failure> failures;  ///< these have no row
  double seconds = 0;             ///< spent in the tasks, summed over threads
  double running = 0;             ///< the parts that are done of unfinished tasks, summed
};

/// Refuses a job that its method cannot do.
void check_job(const Job& job);

/// Runs every task; one that is refused or runs out of memory is a Failure, and the rest go on. `deliver`
/// gets the results about ten times a second, from any thread but one call at a time, and may throw to stop
/// the work. What had finished before an interrupt is still delivered. A batch may be empty.
/// At most `at_once` tasks run side by side, and they share the threads; 0 is one task for each thread.
void run_jobs(std::span<const Job> jobs, int threads, const std::function<void(TaskTable)>& deliver,
              int at_once = 0);

}  // namespace randlang

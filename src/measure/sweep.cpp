#include "randlang/measure/sweep.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <mutex>
#include <numeric>
#include <tuple>
#include <utility>

#include "measure/rule_counter.hpp"
#include "randlang/measure/averages.hpp"
#include "randlang/measure/catalogue.hpp"
#include "randlang/measure/exact.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/numeric/parallel.hpp"
#include "weights/random_rows.hpp"

namespace randlang {
namespace {

constexpr double kBatchSeconds = 0.1;
constexpr std::chrono::milliseconds kHeartbeat(500);

const Language& lognormal(const Job& job) {
  const auto* like = std::get_if<Language>(&job.ensemble);
  if (!like) refuse("the fast method needs a language with a random grammar");
  return *like;
}

Ensemble ensemble_of(const Language& like, std::uint64_t seed) {
  std::optional<Ensemble> ensemble = like.grammar().ensemble();
  if (!ensemble) refuse("a language stands for an ensemble only if its grammar is random");
  ensemble->seed = seed;
  return *ensemble;
}

// What the jobs of one unit hand on to each other.
struct Shared {
  bool normals;
  std::optional<Grammar> grammar = {};
  std::optional<RuleCounter> counter = {};
};

Replica replica_of(const Job& job, std::uint64_t seed, Shared& shared) {
  if (const auto* draw = std::get_if<Draw>(&job.ensemble)) return (*draw)(seed);
  const Language& like = lognormal(job);
  const Ensemble ensemble = ensemble_of(like, seed);
  Grammar grammar = Grammar::random(ensemble);
  if (shared.normals) shared.grammar = grammar = shared.grammar.value_or(grammar).at(ensemble.x, ensemble.y);
  return {std::make_shared<Language>(grammar, like.trees(), like.root(), like.measure()), {}};
}

Measurements measure_exactly(const Job& job, const Source& source, int threads) {
  const auto* language = dynamic_cast<const Language*>(&source);
  if (!language) refuse("the exact method needs a grammar of weights, not a list of rules");
  std::optional<double> tokens = job.request.tokens;
  if (job.request.sentences) tokens = static_cast<double>(*job.request.sentences) * language->mean_length();
  return exact(RuleShares(*language, threads), job.selection, tokens, threads);
}

Measurements run_task(const Job& job, std::uint64_t seed, int threads, Shared& shared,
                      const Progress& progress) {
  if (job.method == Method::fast) {
    const Language& like = lognormal(job);
    if (!shared.counter) shared.counter.emplace(seed);
    return shared.counter->measure(ensemble_of(like, seed).x, like, job.selection);
  }
  const Replica replica = replica_of(job, seed, shared);
  const Request request{
      .sentences = job.request.sentences, .tokens = job.request.tokens, .seed = seed, .threads = threads};
  Measurements results = job.method == Method::sampled
                             ? measure(*replica.source, request, job.selection, progress)
                             : measure_exactly(job, *replica.source, threads);
  if (replica.observe) replica.observe(results, threads);
  return results;
}

void add_row(TaskTable& batch, const Job& job, const Measurements& results) {
  const std::size_t row = batch.jobs.size();
  const auto put = [&](const std::string& name, double value) {
    auto& column = batch.numbers[name];
    column.resize(row, NAN);
    column.push_back(value);
  };
  for (const auto& [name, value] : columns_of(results)) put(name, value);
  for (const auto& [name, curve] : results.curves) {
    if (std::ranges::count(job.curves, name) == 0) continue;
    TaskTable::Curves& column = batch.curves[name];
    column.ends.resize(row + 1, std::ssize(column.x));
    column.x.insert(column.x.end(), curve.x.begin(), curve.x.end());
    column.y.insert(column.y.end(), curve.y.begin(), curve.y.end());
    column.ends.push_back(std::ssize(column.x));
  }
}

// Gathers the results of all threads. The others work on while one of them delivers.
class Collector {
 public:
  Collector(int workers, const std::function<void(TaskTable)>& deliver)
      : deliver_(deliver), running_(workers) {}

  template <class Change>
  void record(int worker, double seconds, const Change& change) {
    std::unique_lock lock(gathering_);
    change(batch_);
    batch_.seconds += seconds;
    running_[worker] = 0;
    const bool due = batch_.seconds >= kBatchSeconds * running_.size() || seconds >= kBatchSeconds;
    lock.unlock();
    if (due) flush();
  }

  // Called from inside tasks, so that what short ones found does not wait for long ones to end.
  void beat(int worker, double share) {
    std::unique_lock lock(gathering_);
    running_[worker] = share;
    const bool due = std::chrono::steady_clock::now() - flushed_ >= kHeartbeat;
    lock.unlock();
    if (due) flush();
  }

  // Once every worker has stopped.
  void abandon() {
    std::ranges::fill(running_, 0);
    flush();
  }

  void flush() {
    std::unique_lock lock(gathering_);
    TaskTable full = std::exchange(batch_, {});
    full.running = std::accumulate(running_.begin(), running_.end(), 0.0);
    flushed_ = std::chrono::steady_clock::now();
    lock.unlock();
    for (auto& [name, column] : full.numbers) column.resize(full.jobs.size(), NAN);
    for (auto& [name, column] : full.curves) column.ends.resize(full.jobs.size() + 1, std::ssize(column.x));
    const std::scoped_lock turn(delivering_);
    deliver_(std::move(full));
  }

 private:
  const std::function<void(TaskTable)>& deliver_;
  std::mutex gathering_, delivering_;
  TaskTable batch_;
  std::vector<double> running_;
  std::chrono::steady_clock::time_point flushed_ = std::chrono::steady_clock::now();
};

// A replica and the jobs that run on it in turn. Jobs of one N, T and seed share their grammar's normals,
// and fast ones of one seed share their trees.
struct Unit {
  std::uint64_t replica;
  double place;  // among its job's replicas, from 0 to 1
  std::vector<std::size_t> jobs;
};

// All jobs advance together, so that the time taken so far tells the time left.
std::vector<Unit> units_of(std::span<const Job> jobs, int cores) {
  std::size_t tasks = 0;
  for (const Job& job : jobs) tasks += job.replicas.size();
  const std::size_t longest = tasks / (8UL * cores);  // so that the threads end together
  std::vector<Unit> units;
  std::map<std::tuple<std::int64_t, std::int64_t, std::uint64_t, std::uint64_t>, std::size_t> open;
  for (std::size_t number = 0; number < jobs.size(); ++number) {
    const Job& job = jobs[number];
    check_job(job);
    const auto* like = std::get_if<Language>(&job.ensemble);
    const Ensemble sizes = like ? ensemble_of(*like, job.request.seed) : Ensemble{};
    for (std::size_t i = 0; i < job.replicas.size(); ++i) {
      const std::uint64_t replica = job.replicas[i];
      std::size_t unit = units.size();
      const bool fast = job.method == Method::fast;
      if (like && std::pow(sizes.N, 3) <= RandomRows::kMostShared) {
        // Fast jobs, which have no T, go by the key of N = 0. Their unit may end only where N changes.
        std::size_t& last =
            open.try_emplace({fast ? 0 : sizes.N, sizes.T, sizes.seed, replica}, unit).first->second;
        if (last < unit && units[last].jobs.size() >= longest &&
            (!fast || lognormal(jobs[units[last].jobs.back()]).symbols() != sizes.N))
          last = unit;
        unit = last;
      }
      if (unit == units.size()) units.push_back({replica, 1.0 * i / job.replicas.size(), {}});
      units[unit].jobs.push_back(number);
    }
  }
  for (Unit& unit : units) {
    if (jobs[unit.jobs[0]].method == Method::fast)
      std::ranges::stable_sort(unit.jobs, {},
                               [&](std::size_t number) { return lognormal(jobs[number]).symbols(); });
  }
  std::ranges::stable_sort(units, {}, &Unit::place);
  return units;
}

void run_and_record(const Job& job, std::size_t number, std::uint64_t replica, int worker, int threads,
                    Shared& shared, Collector& collector) {
  const auto start = std::chrono::steady_clock::now();
  const std::uint64_t seed = replica_seed(job.request.seed, replica);
  Measurements results;
  std::optional<std::string> cause;
  // An interrupt is none of these three, and passes.
  try {
    results = run_task(job, seed, threads, shared,
                       [&](double done, double of) { collector.beat(worker, done / of); });
  } catch (const std::logic_error& error) {
    cause = error.what();
  } catch (const std::runtime_error& error) {
    cause = error.what();
  } catch (const std::bad_alloc&) {
    cause = "out of memory";
  }
  if (cause) shared.counter.reset();
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  collector.record(worker, taken.count(), [&](TaskTable& batch) {
    if (cause) {
      batch.failures.push_back({number, replica, *cause});
      return;
    }
    add_row(batch, job, results);
    batch.jobs.push_back(number);
    batch.replicas.push_back(replica);
    batch.seeds.push_back(seed);
  });
}

}  // namespace

void check_job(const Job& job) {
  if (const auto* like = std::get_if<Language>(&job.ensemble)) ensemble_of(*like, job.request.seed);
  if (job.method == Method::fast) RuleCounter::check(lognormal(job), job.selection);
}

void run_jobs(std::span<const Job> jobs, int threads, const std::function<void(TaskTable)>& deliver,
              int at_once) {
  const int cores = thread_count(threads);
  const std::vector<Unit> units = units_of(jobs, cores);
  const int workers = static_cast<int>(
      std::clamp<std::size_t>(units.size(), 1, at_once > 0 ? std::min(at_once, cores) : cores));
  Collector collector(workers, deliver);
  try {
    parallel_for(units.size(), workers, [&](std::size_t unit, int worker) {
      Shared shared{units[unit].jobs.size() > 1};
      for (const std::size_t number : units[unit].jobs) {
        poll_interrupt();
        run_and_record(jobs[number], number, units[unit].replica, worker, cores / workers, shared, collector);
      }
    });
  } catch (...) {
    collector.abandon();
    throw;
  }
  collector.flush();
}

}  // namespace randlang

#include "randlang/measure/sweep.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <mutex>
#include <tuple>
#include <utility>

#include "measure/rule_counter.hpp"
#include "randlang/measure/averages.hpp"
#include "randlang/measure/catalogue.hpp"
#include "randlang/measure/exact.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/numeric/parallel.hpp"

namespace randlang {
namespace {

constexpr double kBatchSeconds = 0.1;
constexpr std::chrono::milliseconds kHeartbeat(500);

Ensemble ensemble_of(const Job& job) {
  const std::optional<Ensemble>& ensemble = job.language.grammar().ensemble();
  if (!ensemble) refuse("a sweep needs random grammars");
  return *ensemble;
}

Measurements run_task(const Job& job, const Ensemble& ensemble, int threads,
                      std::optional<RuleCounter>& counter, const Progress& progress) {
  const Language& like = job.language;
  if (job.method == Method::fast) {
    if (!counter) counter.emplace(like.symbols(), ensemble.seed);
    return counter->measure(ensemble.x, like, job.selection);
  }
  const Language language(Grammar::random(ensemble), like.trees(), like.root(), like.measure());
  const Request& size = job.request;
  if (job.method == Method::sampled) {
    return measure(
        language,
        {.sentences = size.sentences, .tokens = size.tokens, .seed = ensemble.seed, .threads = threads},
        job.selection, progress);
  }
  std::optional<double> tokens = size.tokens;
  if (size.sentences) tokens = static_cast<double>(*size.sentences) * language.mean_length();
  return exact(RuleShares(language, threads), job.selection, tokens, threads);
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
      : workers_(workers), deliver_(deliver) {}

  template <class Change>
  void record(double seconds, const Change& change) {
    std::unique_lock lock(gathering_);
    change(batch_);
    batch_.seconds += seconds;
    const bool due = batch_.seconds >= kBatchSeconds * workers_ || seconds >= kBatchSeconds;
    lock.unlock();
    if (due) flush();
  }

  // Called from inside tasks, so that what short ones found does not wait for long ones to end.
  void beat() {
    std::unique_lock lock(gathering_);
    const bool due = std::chrono::steady_clock::now() - flushed_ >= kHeartbeat;
    lock.unlock();
    if (due) flush();
  }

  void flush() {
    std::unique_lock lock(gathering_);
    TaskTable full = std::exchange(batch_, {});
    flushed_ = std::chrono::steady_clock::now();
    lock.unlock();
    for (auto& [name, column] : full.numbers) column.resize(full.jobs.size(), NAN);
    for (auto& [name, column] : full.curves) column.ends.resize(full.jobs.size() + 1, std::ssize(column.x));
    const std::scoped_lock turn(delivering_);
    deliver_(std::move(full));
  }

 private:
  int workers_;
  const std::function<void(TaskTable)>& deliver_;
  std::mutex gathering_, delivering_;
  TaskTable batch_;
  std::chrono::steady_clock::time_point flushed_ = std::chrono::steady_clock::now();
};

// A replica and the jobs that run on it in turn. Fast jobs of one N and seed share their grammar's normals.
struct Unit {
  std::uint64_t replica;
  std::vector<std::size_t> jobs;
};

std::vector<Unit> units_of(std::span<const Job> jobs) {
  std::vector<Unit> units;
  std::map<std::tuple<std::int64_t, std::uint64_t, std::uint64_t>, std::size_t> shared;
  for (std::size_t number = 0; number < jobs.size(); ++number) {
    const Job& job = jobs[number];
    check_job(job);
    const Ensemble ensemble = ensemble_of(job);
    for (const std::uint64_t replica : job.replicas) {
      std::size_t unit = units.size();
      if (job.method == Method::fast)
        unit = shared.try_emplace({ensemble.N, ensemble.seed, replica}, unit).first->second;
      if (unit == units.size()) units.push_back({replica, {}});
      units[unit].jobs.push_back(number);
    }
  }
  return units;
}

void run_and_record(const Job& job, std::size_t number, std::uint64_t replica, int threads,
                    std::optional<RuleCounter>& counter, Collector& collector) {
  const auto start = std::chrono::steady_clock::now();
  Ensemble ensemble = ensemble_of(job);
  ensemble.seed = replica_seed(ensemble.seed, replica);
  Measurements results;
  std::optional<std::string> cause;
  // An interrupt is none of these three, and passes.
  try {
    results = run_task(job, ensemble, threads, counter, [&](double, double) { collector.beat(); });
  } catch (const std::logic_error& error) {
    cause = error.what();
  } catch (const std::runtime_error& error) {
    cause = error.what();
  } catch (const std::bad_alloc&) {
    cause = "out of memory";
  }
  if (cause) counter.reset();
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  collector.record(taken.count(), [&](TaskTable& batch) {
    if (cause) {
      batch.failures.push_back({number, replica, *cause});
      return;
    }
    add_row(batch, job, results);
    batch.jobs.push_back(number);
    batch.replicas.push_back(replica);
    batch.seeds.push_back(ensemble.seed);
  });
}

}  // namespace

void check_job(const Job& job) {
  ensemble_of(job);
  if (job.method == Method::fast) RuleCounter::check(job.language, job.selection);
}

void run_jobs(std::span<const Job> jobs, int threads, const std::function<void(TaskTable)>& deliver) {
  const std::vector<Unit> units = units_of(jobs);
  const int cores = thread_count(threads);
  const int workers = static_cast<int>(std::clamp<std::size_t>(units.size(), 1, cores));
  Collector collector(workers, deliver);
  try {
    parallel_for(units.size(), workers, [&](std::size_t unit, int /*worker*/) {
      std::optional<RuleCounter> counter;
      for (const std::size_t number : units[unit].jobs) {
        poll_interrupt();
        run_and_record(jobs[number], number, units[unit].replica, cores / workers, counter, collector);
      }
    });
  } catch (...) {
    collector.flush();
    throw;
  }
  collector.flush();
}

}  // namespace randlang

#include "randlang/numeric/parallel.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <exception>
#include <future>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "randlang/numeric/error.hpp"
#include "randlang/numeric/limits.hpp"
#include "randlang/numeric/progress.hpp"

namespace randlang {
namespace {

constexpr int kMaxThreads = 4096;
constexpr auto kPollPeriod = std::chrono::milliseconds(50);

std::atomic<void (*)()> interrupt_check = nullptr;
thread_local std::chrono::steady_clock::time_point last_poll;
thread_local bool is_spawned = false;
thread_local const std::atomic<bool>* loop_failed = nullptr;

// Unwinds a worker whose loop has already failed. The first exception is the one reported.
struct Abandoned : std::exception {};

unsigned open_cores() {
#ifdef __linux__
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
#endif
  return std::thread::hardware_concurrency();
}

}  // namespace

int thread_count(int threads) {
  require(threads >= 0 && threads <= kMaxThreads, "threads must be from 1 to ", kMaxThreads, ", not ",
          threads);
  if (threads > 0) return threads;
  static const double quota = std::ceil(cgroup_cores());
  return static_cast<int>(std::max(1.0, std::min<double>(open_cores(), quota)));
}

void set_interrupt_check(void (*check)()) { interrupt_check = check; }

void poll_interrupt() {
  if (loop_failed && *loop_failed) throw Abandoned();
  const auto check = interrupt_check.load();
  const Meter* const meter = Meter::current();
  if (is_spawned || !(check || meter)) return;
  const auto now = std::chrono::steady_clock::now();
  if (now - last_poll < kPollPeriod) return;
  last_poll = now;
  if (check) check();
  if (meter) meter->report();
}

void parallel_for(std::size_t tasks, int threads, const std::function<void(std::size_t, int)>& body) {
  const auto workers = tasks < 2 ? 1 : std::min<std::size_t>(thread_count(threads), tasks);
  if (workers == 1) {
    for (std::size_t task = 0; task < tasks; ++task) {
      poll_interrupt();
      body(task, 0);
    }
    return;
  }

  std::atomic<std::size_t> next = 0;
  std::atomic<bool> failed = false;
  std::exception_ptr error;
  const auto guarded = [&](const auto& action) {
    const auto* outer = std::exchange(loop_failed, &failed);
    try {
      action();
    } catch (...) {
      if (!failed.exchange(true)) error = std::current_exception();
    }
    loop_failed = outer;
  };
  const auto work = [&](int worker) {
    guarded([&] {
      for (std::size_t task = next++; task < tasks; task = next++) {
        poll_interrupt();
        body(task, worker);
      }
    });
  };

  std::vector<std::future<void>> spawned;
  spawned.reserve(workers);
  for (int worker = 1; std::cmp_less(worker, workers); ++worker) {
    try {
      spawned.push_back(std::async(std::launch::async, [&work, worker] {
        is_spawned = true;
        work(worker);
      }));
    } catch (const std::system_error&) {
      break;  // The system grants no more threads; those that started share the tasks.
    }
  }
  work(0);
  // Only the caller can see an interrupt, so it keeps looking while the others finish.
  for (auto& worker : spawned) {
    while (worker.wait_for(kPollPeriod) != std::future_status::ready) guarded(poll_interrupt);
  }
  spawned.clear();
  if (error) std::rethrow_exception(error);
}

}  // namespace randlang

#pragma once

#include <cstddef>
#include <functional>

namespace randlang {

/// The number of threads that a `threads` argument stands for; 0 means every core open to this process.
int thread_count(int threads);

/// Calls body(task, worker) for each task below `tasks`, starting them in order, with worker below
/// thread_count(threads). The caller is worker 0 and the others are joined before the return, so a fork
/// between calls is safe. Interrupts are polled between tasks. The first exception is rethrown.
void parallel_for(std::size_t tasks, int threads, const std::function<void(std::size_t, int)>& body);

/// Sets a function that long computations call about every 50 ms, and that may throw to stop them.
void set_interrupt_check(void (*check)());

/// For long loops; costs a clock reading. Inside parallel_for it also stops a worker once another has failed.
void poll_interrupt();

}  // namespace randlang

#pragma once

#include <cstddef>
#include <new>
#include <string_view>
#include <utility>
#include <vector>

namespace randlang {

/// Bytes that this process can still use: the least that the machine, its cgroup and its rlimits leave.
double available_memory();

/// Refuses work that needs more than is available. `what` starts the message, as in "the tensor".
void require_memory(double bytes, std::string_view what);

/// Memory aligned for any vector, on huge pages if large. A large request passes require_memory first.
void* allocate(std::size_t bytes);
void deallocate(void* memory, std::size_t bytes) noexcept;

template <class T>
struct RawAllocator {
  using value_type = T;
  RawAllocator() = default;
  template <class U>
  RawAllocator(const RawAllocator<U>& /*other*/) {}
  T* allocate(std::size_t count) { return static_cast<T*>(randlang::allocate(count * sizeof(T))); }
  void deallocate(T* memory, std::size_t count) noexcept { randlang::deallocate(memory, count * sizeof(T)); }
  template <class U>
  void construct(U* place) noexcept {
    ::new (static_cast<void*>(place)) U;
  }
  bool operator==(const RawAllocator&) const = default;
};

/// A vector for bulk data. `resize(n)` leaves new numbers uninitialised; `resize(n, 0)` zeroes them.
template <class T>
using Buffer = std::vector<T, RawAllocator<T>>;

}  // namespace randlang

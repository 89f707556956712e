#pragma once

// A card, its memory, and ways to run a function on it. All work goes to the calling thread's own stream.

#include <cuda_runtime.h>

#include <map>
#include <memory>
#include <mutex>
#include <span>

#include "randlang/numeric/error.hpp"
#include "randlang/numeric/memory.hpp"

namespace randlang::inference::cuda {

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();
  require(status != cudaErrorMemoryAllocation, "the GPU is out of memory");
  throw std::runtime_error(message("CUDA failed: ", cudaGetErrorString(status)));
}

inline void wait() { check(cudaStreamSynchronize(cudaStreamPerThread)); }

inline int current_card() {
  int card = 0;
  check(cudaGetDevice(&card));
  return card;
}

/// Selects a card while it lives. Other libraries in the process share that choice, so it is put back.
class OnCard {
 public:
  explicit OnCard(int card) : card_(card), before_(card) {
    cudaGetDevice(&before_);
    cudaSetDevice(card);
  }
  ~OnCard() {
    if (before_ != card_) cudaSetDevice(before_);
  }
  OnCard(const OnCard&) = delete;

 private:
  int card_, before_;
};

/// Our memory on the current card. Between calls it keeps at most a sixteenth of the card's.
class Pool {
 public:
  static const Pool& current() {
    static std::mutex mutex;
    static std::map<int, Pool> pools;
    const std::lock_guard lock(mutex);
    return pools.try_emplace(current_card()).first->second;
  }

  Pool() {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location = {cudaMemLocationTypeDevice, current_card()};
    check(cudaMemPoolCreate(&handle, &properties));
    std::size_t free = 0;
    check(cudaMemGetInfo(&free, &kept));
    kept /= 16;
    check(cudaMemPoolSetAttribute(handle, cudaMemPoolAttrReleaseThreshold, &kept));
  }

  /// The bytes that it could hand out now.
  double available() const {
    std::size_t free = 0, all = 0, reserved = 0, used = 0;
    check(cudaMemGetInfo(&free, &all));
    check(cudaMemPoolGetAttribute(handle, cudaMemPoolAttrReservedMemCurrent, &reserved));
    check(cudaMemPoolGetAttribute(handle, cudaMemPoolAttrUsedMemCurrent, &used));
    return static_cast<double>(free + reserved - used);
  }

  cudaMemPool_t handle = nullptr;
  std::size_t kept = 0;
};

template <class T>
void copy(const T* from, std::size_t count, T* to) {
  if (count > 0) check(cudaMemcpyAsync(to, from, count * sizeof(T), cudaMemcpyDefault, cudaStreamPerThread));
}

/// Memory on the current card, at first uninitialised.
template <class T>
class Array {
 public:
  Array() = default;
  explicit Array(std::size_t size) : size_(size) {
    void* memory = nullptr;
    check(cudaMallocFromPoolAsync(&memory, std::max<std::size_t>(size, 1) * sizeof(T), Pool::current().handle,
                                  cudaStreamPerThread));
    data_ = {static_cast<T*>(memory), Free{current_card()}};
  }
  static Array of(std::span<const T> values) {
    Array array(values.size());
    copy(values.data(), values.size(), array.data());
    return array;
  }
  static Array zeros(std::size_t size) {
    Array array(size);
    array.clear();
    return array;
  }

  T* data() const { return data_.get(); }
  std::size_t size() const { return size_; }
  void clear() { check(cudaMemsetAsync(data(), 0, size_ * sizeof(T), cudaStreamPerThread)); }
  Buffer<T> download() const {
    Buffer<T> values(size_);
    copy(data(), size_, values.data());
    wait();
    return values;
  }

 private:
  struct Free {
    int card;
    void operator()(T* memory) const {
      const OnCard on(card);
      cudaFreeAsync(memory, cudaStreamPerThread);
    }
  };
  std::unique_ptr<T, Free> data_;
  std::size_t size_ = 0;
};

inline constexpr int kWarp = 32, kThreads = 128;
inline constexpr unsigned kAllLanes = 0xffffffff;

__host__ __device__ constexpr std::size_t parts(std::size_t size, std::size_t each) {
  return (size + each - 1) / each;
}

template <int Lanes, class Body>
__global__ void __launch_bounds__(kThreads) each_kernel(std::size_t count, Body body) {
  const std::size_t index = (std::size_t{blockIdx.x} * kThreads + threadIdx.x) / Lanes;
  if (index < count) body(index);
}

/// Calls body(index) for each index below `count`, on `Lanes` threads: one, or a whole warp.
template <int Lanes, class Body>
void each(std::size_t count, const Body& body) {
  if (count == 0) return;
  each_kernel<Lanes><<<parts(count * Lanes, kThreads), kThreads, 0, cudaStreamPerThread>>>(count, body);
  check(cudaGetLastError());
}

__device__ inline int lane() { return threadIdx.x % kWarp; }

/// Every lane gets the result.
template <class T>
__device__ T warp_sum(T value) {
  for (int step = kWarp / 2; step > 0; step /= 2) value += __shfl_xor_sync(kAllLanes, value, step);
  return value;
}

template <class T>
__device__ T warp_max(T value) {
  for (int step = kWarp / 2; step > 0; step /= 2) value = max(value, __shfl_xor_sync(kAllLanes, value, step));
  return value;
}

}  // namespace randlang::inference::cuda

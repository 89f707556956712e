#pragma once

// The dense chart on a card, as one warp sees it. Its scales and floors are those of dense_inside.hpp.

#include <numbers>

#include "inference/cuda/tables.cuh"

namespace randlang::inference::cuda {

inline constexpr double kLogFour = 2 * std::numbers::ln2;

/// Whether a sum of up to three powers holds kNoPower.
__device__ inline bool is_nothing(int power) { return power < kNoPower / 4 * 3; }

/// 2^power, or 0 below the normal range.
template <class T>
__device__ T two_to(int power) {
  if constexpr (Range<T>::kSingle) {
    return __int_as_float(min(max(power + 127, 0), 255) << 23);
  } else {
    return __hiloint2double(min(max(power + 1023, 0), 2047) << 20, 0);
  }
}

template <class T>
struct ChartView {
  T* values;
  int* powers;
  std::uint8_t* doubts;  ///< by owner
  int N, width;
  bool upper;  ///< as in Mode

  __device__ T* at(std::size_t slot) const { return values + slot * width; }

  /// Keeps `given` times root² in both slots of a cell.
  __device__ void keep(const Cell& cell, const T* given, T root, int power) const {
    for (int a = lane(); a < width; a += kWarp) {
      at(cell.as_left)[a] = at(cell.as_right)[a] = root == 0 ? 0 : given[a] * root * root;
    }
    if (lane() == 0) powers[cell.as_left] = powers[cell.as_right] = power;
  }

  /// Checks the vector entry(a) · 4^power against a floor, rescales it and keeps it.
  template <class Entry>
  __device__ void settle(const Cell& cell, const Entry& entry, T* scratch, int power, T floor) const {
    T largest = 0;
    bool doubtful = false;
    for (int a = lane(); a < width; a += kWarp) {
      const T value = scratch[a] = a < N ? entry(a) + (upper ? floor : 0) : 0;
      largest = max(largest, value);
      doubtful |= a < N && !(value >= floor && isfinite(value));
    }
    largest = warp_max(largest);
    __syncwarp();
    if (is_nothing(power)) return keep(cell, scratch, 0, kNoPower);
    const bool lost = !(largest > 0 && isfinite(largest)) || power < kNoPower / 4;
    if (doubtful || lost) doubts[cell.owner] = 1;
    if (lost) return keep(cell, scratch, 0, kNoPower);
    const int excess = (ilogb(largest) - Range<T>::kTop) >> 1;
    keep(cell, scratch, two_to<T>(-excess), power + excess);
  }

  /// The largest power of 4 among the splits.
  __device__ int heaviest_split(const Cell& cell) const {
    int top = 2 * kNoPower;
    for (std::uint32_t k = lane(); k < cell.splits; k += kWarp) {
      top = max(top, powers[cell.left + k] + powers[cell.right + k]);
    }
    return __reduce_max_sync(kAllLanes, top);
  }

  /// The square root of a split's scale beside the heaviest. One lane's own.
  __device__ T split_root(const Cell& cell, std::uint32_t k, int top) const {
    return k < cell.splits ? two_to<T>(powers[cell.left + k] + powers[cell.right + k] - top) : 0;
  }

  __device__ double dot(const T* first, const T* second) const {
    double sum = 0;
    for (int a = lane(); a < N; a += kWarp) sum += double{first[a]} * second[a];
    return warp_sum(sum);
  }

  /// The log of the true dot product of two slots.
  __device__ double weigh(Slot first, Slot second, std::uint32_t owner) const {
    const int power = powers[first] + powers[second];
    if (is_nothing(power)) return -kInfinity;
    const double floor = N * Range<T>::kLeast * Range<T>::kMargin * two_to<double>(Range<T>::kTop + 3);
    const double sum = dot(at(first), at(second)) + (upper ? floor : 0);
    if (sum < floor) doubts[owner] = 1;
    return log(sum) + power * kLogFour;
  }
};

}  // namespace randlang::inference::cuda

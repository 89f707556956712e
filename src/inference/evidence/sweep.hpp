#pragma once

// Belief propagation through one tier, with a node in each lane of a vector. All lanes take the same rule, so
// there is no gather. Nothing is fused, so the bits are the same on every instruction set.
//
// Going up, nothing underflows: each child's message is rescaled by a power of 2, and an entry that is above
// 0 but under the floor is raised to it. So zeros are exact, and all other weights are upper bounds. Going
// down, the posterior of the raised entries bounds what they have changed in any result.

#include "inference/evidence/fixed_tree.hpp"
#include "numeric/dispatch.hpp"

namespace randlang::inference {

/// The nodes that are worked on together: a line of cache.
template <class T>
inline constexpr std::size_t kBlockNodes = 64 / sizeof(T);

template <class T>
struct Sweep {
  const Tier& tier;
  bool up;
  std::size_t nodes;
  /// Going up, from the children's inside weights to the nodes'; going down, from the nodes' posteriors to
  /// the children's. Both have a row for each node or child, in order.
  const T* from;
  T* to;
  /// For each node: going up, the power of 2 that its row leaves out; going down, the posterior of the raised
  /// entries of its children.
  double* tallies;
  T* kept;   ///< `block_size` for each block; the way up writes it, and the way down reads it
  T* spare;  ///< one block

  static std::size_t block_size(const Tier& tier) {
    return (tier.arity * tier.child_symbols + tier.layer.heads()) * kBlockNodes<T>;
  }
};

/// False if a child has a weight that is negative or not finite.
RANDLANG_KERNEL(bool, float_sweep_kernel, (const Sweep<float>& sweep));
RANDLANG_KERNEL(bool, double_sweep_kernel, (const Sweep<double>& sweep));

inline bool run_sweep(const Sweep<float>& sweep) { return RANDLANG_DISPATCH(float_sweep_kernel)(sweep); }
inline bool run_sweep(const Sweep<double>& sweep) { return RANDLANG_DISPATCH(double_sweep_kernel)(sweep); }

}  // namespace randlang::inference

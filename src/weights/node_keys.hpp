#pragma once

#include <cstddef>
#include <cstdint>

namespace randlang {

/// Under the local measure every node of a tree has a 64-bit key, and the root's is that of its sentence.
/// The key itself decides whether the node branches and which slot of a table it draws. Whatever else the
/// node needs is derive(key, use), so nothing depends on which nodes are expanded together.
enum KeyUse : std::uint64_t {
  kLeftChild,
  kRightChild,
  kRootSymbol,
  kShape,
  kTie,
  kRetry,
  kBlock,
  kMember,
  kAccept
};

/// Kernels may read and write this many elements past the end of an array of nodes.
inline constexpr std::size_t kSlack = 32;

}  // namespace randlang

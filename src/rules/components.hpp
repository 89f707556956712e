#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace randlang {

using Edge = std::pair<std::uint32_t, std::uint32_t>;

/// The strongly connected components of a graph. No edge leads to a later component.
struct Components {
  Components(std::size_t nodes, std::span<const Edge> edges);

  std::vector<std::vector<std::uint32_t>> members;
  std::vector<std::uint32_t> of;     ///< each node's component
  std::vector<std::uint32_t> place;  ///< each node's index among its members
};

/// Which nodes a path from `start` leads to.
std::vector<bool> reachable(std::size_t nodes, std::span<const Edge> edges, std::uint32_t start);

}  // namespace randlang

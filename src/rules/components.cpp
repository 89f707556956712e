#include "rules/components.hpp"

#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/depth_first_search.hpp>
#include <boost/graph/strong_components.hpp>

namespace randlang {
namespace {

using Graph = boost::compressed_sparse_row_graph<boost::directedS>;

Graph graph_of(std::size_t nodes, std::span<const Edge> edges) {
  return {boost::edges_are_unsorted_multi_pass, edges.begin(), edges.end(), nodes};
}

template <class Value>
auto by_node(std::vector<Value>& values) {
  return boost::make_iterator_property_map(values.begin(), boost::identity_property_map());
}

}  // namespace

// Boost's searches keep their own stack, and Tarjan's algorithm finishes the sinks first.
Components::Components(std::size_t nodes, std::span<const Edge> edges) : of(nodes), place(nodes) {
  if (nodes == 0) return;
  members.resize(boost::strong_components(graph_of(nodes, edges), by_node(of)));
  for (std::uint32_t node = 0; node < nodes; ++node) {
    place[node] = members[of[node]].size();
    members[of[node]].push_back(node);
  }
}

std::vector<bool> reachable(std::size_t nodes, std::span<const Edge> edges, std::uint32_t start) {
  std::vector<boost::default_color_type> colors(nodes, boost::white_color);
  boost::depth_first_visit(graph_of(nodes, edges), start, boost::default_dfs_visitor(), by_node(colors));
  std::vector<bool> reached(nodes);
  for (std::size_t node = 0; node < nodes; ++node) reached[node] = colors[node] != boost::white_color;
  return reached;
}

}  // namespace randlang

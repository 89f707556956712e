// From the posterior over one span in a normal form back to the symbols of its rule list.
#include <algorithm>
#include <cmath>
#include <ranges>

#include "rules/normal_form_data.hpp"

namespace randlang {
namespace {

using Nodes = std::vector<std::pair<Symbol, double>>;

// The normal form skips the symbols inside a path. Substitution through the two triangles of the elimination
// gives each its true inside and outside weight. Their product is the mean number of its nodes over the span.
void add_cycles(const NormalForm::Data& data, std::span<const NormalNode> nodes, Nodes& out) {
  const UnaryCycles& cycles = data.cycles;
  const auto& paths = cycles.paths;
  std::vector<LogNumber> inside(data.grammar.symbols()), outside(inside.size());
  for (const NormalNode& node : nodes) {
    if (node.probability == 0) continue;
    inside[node.symbol] = {node.log_inside};
    outside[node.symbol] = {std::log(node.probability) - node.log_inside};
  }
  const std::vector<LogNumber>& stays = cycles.stays();
  for (const Symbol a : paths.order | std::views::reverse) {
    if (!cycles.contains(a)) continue;
    LogNumber below;
    for (const std::uint32_t path : paths.upper[a]) {
      const Symbol to = paths.entries[path].to;
      below = below + paths.entries[path].weight * inside[to == cycles.exit() ? data.twins[a] : to];
    }
    inside[a] = below / paths.gap[a];
    outside[a] = outside[a] / paths.gap[a];
    for (const std::uint32_t path : paths.lower[a]) {
      LogNumber& next = outside[paths.entries[path].to];
      next = next + outside[a] * paths.entries[path].weight;
    }
    const double probability = std::exp((inside[a] * outside[a] / stays[a]).log);
    if (a < data.log_endings.size() && probability > 0) out.emplace_back(a, probability);
  }
}

}  // namespace

Nodes NormalForm::list_nodes(std::span<const NormalNode> nodes) const {
  Nodes out;
  bool cyclic = false;
  for (const NormalNode& node : nodes) {
    if (node.probability == 0) continue;
    if (node.symbol < data_->cycles.exit() && data_->cycles.contains(node.symbol)) {
      cyclic = true;
    } else if (node.symbol < log_endings().size()) {
      out.emplace_back(node.symbol, node.probability);
    }
  }
  if (cyclic) add_cycles(*data_, nodes, out);
  std::ranges::sort(out);
  return out;
}

}  // namespace randlang

#include "randlang/measure/catalogue.hpp"

#include <algorithm>

#include "randlang/numeric/error.hpp"

namespace randlang {

// Each is defined by its file in observables/.
Observable entropy_observable(), energy_observable(), rules_observable(), words_observable(),
    overlap_observable(), symbols_observable(), information_observable(), blocks_observable(),
    sparsity_observable(), mixing_observable(), stationary_observable(), correlations_observable(),
    heat_observable(), learning_observable(), ambiguity_observable();

std::span<const Observable> catalogue() {
  static const std::vector<Observable> rows{
      entropy_observable(),  energy_observable(),   rules_observable(),       words_observable(),
      overlap_observable(),  symbols_observable(),  information_observable(), blocks_observable(),
      sparsity_observable(), mixing_observable(),   stationary_observable(),  correlations_observable(),
      heat_observable(),     learning_observable(), ambiguity_observable()};
  return rows;
}

std::span<const Quantity> corpus_sizes() {
  static constexpr Quantity kSizes[]{
      {.name = "sentences", .label = "sentences", .symbol = "m", .shown = false},
      {.name = "tokens", .label = "corpus length", .symbol = "\\ell", .collapse = "1/N", .shown = false},
      {.name = "branchings", .label = "branchings", .symbol = "n", .collapse = "1/N", .shown = false}};
  return kSizes;
}

std::vector<const Observable*> observables(const Selection& selection) {
  for (const std::string& name : selection.groups) {
    require(std::ranges::count(catalogue(), name, &Observable::name) > 0, "there is no measurement ", name);
  }
  std::vector<const Observable*> chosen;
  for (const Observable& observable : catalogue()) {
    if (selection.groups.contains(observable.name)) chosen.push_back(&observable);
  }
  return chosen;
}

const Quantity* find_quantity(std::string_view column) {
  static const auto by_name = [] {
    std::map<std::string_view, const Quantity*> all;
    for (const Observable& observable : catalogue()) {
      for (const Quantity& quantity : observable.quantities) all[quantity.name] = &quantity;
    }
    return all;
  }();
  if (const auto found = by_name.find(column); found != by_name.end()) return found->second;
  const std::string_view stem = column.substr(0, column.find_last_not_of("0123456789"));
  const auto found = by_name.find(stem);
  return found != by_name.end() && found->second->kind == Quantity::Kind::series ? found->second : nullptr;
}

std::map<std::string, double> columns_of(const Measurements& results) {
  std::map<std::string, double> columns = results.numbers;
  for (const auto& [name, curve] : results.curves) {
    const Quantity* quantity = find_quantity(name);
    if (!quantity || quantity->kind != Quantity::Kind::series) continue;
    for (std::size_t i = 0; i < curve.x.size(); ++i) columns[message(name, '_', curve.x[i])] = curve.y[i];
  }
  return columns;
}

}  // namespace randlang

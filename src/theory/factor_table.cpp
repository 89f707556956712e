#include "theory/factor_table.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "numeric/stencil.hpp"

namespace randlang::theory {
namespace {

constexpr double kLinesPerOctave = 4, kLineOfWhole = FactorTable::kWhole + Stencil::kBelow;
constexpr std::size_t kMostBytes = 32 << 20, kMostShelved = 256, kColumnBytes = 64;

double count_of(int line) {
  return line < FactorTable::kWhole
             ? line
             : FactorTable::kWhole * std::exp2((line - kLineOfWhole) / kLinesPerOctave);
}

}  // namespace

// Filling a table costs as much as measuring a small corpus, and a sweep goes round its points grammar by
// grammar. So the tables that were used last wait here.
struct FactorTable::Shelf {
  std::mutex guard;
  std::list<Entries> tables;
};

FactorTable::Shelf& FactorTable::shelf() {
  static auto* const kept = new Shelf;  // Never destroyed: a thread may be at work when the program exits.
  return *kept;
}

double FactorTable::place_of(double count) {
  return kLineOfWhole + kLinesPerOctave * std::log2(count / kWhole);
}

FactorTable::FactorTable(double sigma) {
  auto& [guard, tables] = shelf();
  const std::scoped_lock lock(guard);
  if (const auto found = std::ranges::find(tables, sigma, &Entries::sigma); found != tables.end()) {
    own_.splice(own_.begin(), tables, found);
  } else {
    own_.push_back({sigma});
  }
}

FactorTable::~FactorTable() {
  auto& [guard, tables] = shelf();
  const std::scoped_lock lock(guard);
  tables.splice(tables.begin(), own_);
  auto end = tables.begin();
  for (std::size_t count = 0, bytes = 0; end != tables.end() && count < kMostShelved; ++count, ++end) {
    bytes += end->bytes;
    if (bytes > kMostBytes) break;
  }
  tables.erase(end, tables.end());
}

const FactorTable::Column& FactorTable::column(double s, std::span<const int> lines) {
  Entries& entries = own_.front();
  Column& column = entries.columns[s];
  if (const std::size_t size = lines.back() + 1; size > column.size()) {
    entries.bytes += (size - column.size()) * sizeof(RuleFactor) + (column.empty() ? kColumnBytes : 0);
    column.resize(size, {NAN, NAN, NAN});
  }
  for (const int line : lines) {
    if (std::isnan(column[line].log)) column[line] = rule_factor(count_of(line), s, entries.sigma);
  }
  return column;
}

void FactorTable::trim() {
  if (Entries& entries = own_.front(); entries.bytes > kMostBytes) entries = {entries.sigma};
}

}  // namespace randlang::theory

#include "weights/random_rows.hpp"

#include <algorithm>
#include <boost/math/quadrature/gauss.hpp>
#include <cmath>

#include "numeric/exponentials.hpp"
#include "randlang/numeric/error.hpp"
#include "randlang/numeric/parallel.hpp"
#include "randlang/numeric/random.hpp"

namespace randlang {
namespace {

// Keep a seed's rules, word rules and sentences apart.
constexpr std::uint64_t kRuleSalt = 0x72756C6573, kWordSalt = 0x776F726473;

// A summary takes rows up to this width whole, and of longer ones this many blocks.
constexpr std::uint64_t kWholeWidth = 4096;
constexpr int kSummedBlocks = 10;

// An even side lets the Feistel network reach odd permutations too, which the shortest rows need.
std::uint64_t even_side(std::uint64_t width) {
  const auto side = static_cast<std::uint64_t>(std::ceil(std::sqrt(static_cast<double>(width))));
  return side + side % 2;
}

double sigma_of(Symbol lefts, double temperature) {
  return std::sqrt(0.5 * portable_log(lefts) / temperature);
}

// Sums of w, w (top − X) and w² for weights w = e^(X − top), and the variance of the first.
struct Sums {
  double weight = 0, depth = 0, square = 0, variance = 0;

  void add(double count, double w, double below_top) {
    weight += count * w;
    depth += count * w * below_top;
    square += count * w * w;
  }
};

// Adds the expected sums of `count` normals that lie between two log weights.
void add_between(Sums& sums, double count, double low, double high, double sigma, double top) {
  using Gauss = boost::math::quadrature::gauss<double, 7>;
  const int panels = 1 + static_cast<int>(2 * (high - low) / sigma);
  const double half = (high - low) / (2 * panels);
  Sums mean;
  double mass = 0;
  for (int panel = 0; panel < panels; ++panel) {
    for (int node = -3; node <= 3; ++node) {
      const double X = low + half * (2 * panel + 1 + std::copysign(Gauss::abscissa()[std::abs(node)], node));
      const double density = Gauss::weights()[std::abs(node)] * std::exp(-0.5 * (X / sigma) * (X / sigma));
      mass += density;
      mean.add(density, std::exp(X - top), top - X);
    }
  }
  sums.weight += count * mean.weight / mass;
  sums.depth += count * mean.depth / mass;
  sums.square += count * mean.square / mass;
  sums.variance += count * std::max(0.0, mean.square / mass - std::pow(mean.weight / mass, 2));
}

}  // namespace

RowLaw::RowLaw(std::uint64_t seed, Symbol heads, Symbol lefts, bool pairs, double sigma)
    : key(derive(derive(mix(seed_key(seed) ^ (pairs ? kRuleSalt : kWordSalt)), heads), lefts)),
      width(pairs ? std::uint64_t{lefts} * lefts : lefts),
      pairs(pairs),
      sigma(sigma),
      blocks(std::bit_width(width)),
      side(pairs ? lefts : even_side(width)),
      // Two cells keep a trace of their difference with probability side^(−rounds / 2), here below 2^−32.
      rounds(2 + 2 * (1 + 31 / (std::bit_width(side) - 1))) {}

RandomRows::RandomRows(std::uint64_t seed, Symbol heads, Symbol lefts, bool pairs, double temperature)
    : Rows(heads, lefts, pairs ? lefts : 1), law_(seed, heads, lefts, pairs, sigma_of(lefts, temperature)) {}

std::shared_ptr<const RandomRows> RandomRows::at(double temperature) const {
  auto rows = std::make_shared<RandomRows>(*this);
  rows->law_.sigma = sigma_of(lefts(), temperature);
  if (!normals_ && 1.0 * heads() * width() <= kMostShared) rows->normals_ = std::make_shared<Lazy<Normals>>();
  return rows;
}

RandomRows::Normals RandomRows::all_normals() const {
  RowLaw standard = law_;
  standard.sigma = 1;
  const Buffer<Edge> all_edges = edges(0, heads());
  Buffer<std::uint64_t> columns(width());
  Normals normals{Buffer<double>(heads() * width()), Buffer<double>(heads() * width())};
  for (Symbol head = 0; head < heads(); ++head) {
    poll_interrupt();
    const std::span row(&normals.by_rank[head * width()], width());
    RANDLANG_DISPATCH(ranked_kernel)(standard, head, &all_edges[head * (law_.blocks + 1UL)], 1, row);
    RANDLANG_DISPATCH(columns_kernel)(law_, head, 1, columns);
    for (std::size_t i = 0; i < width(); ++i) normals.by_column[head * width() + place(columns[i])] = row[i];
  }
  return normals;
}

Buffer<Edge> RandomRows::edges(Symbol first_head, std::size_t count) const {
  Buffer<Edge> out(count * (law_.blocks + 1));
  RANDLANG_DISPATCH(edges_kernel)(law_, first_head, count, out.data());
  return out;
}

void RandomRows::ranked(Symbol head, const Edge* edges, std::uint64_t first_rank,
                        std::span<double> log_weights, std::uint64_t* columns) const {
  RANDLANG_DISPATCH(ranked_kernel)(law_, head, edges, first_rank, log_weights);
  if (columns) RANDLANG_DISPATCH(columns_kernel)(law_, head, first_rank, {columns, log_weights.size()});
}

Buffer<double> RandomRows::log_weights_at(std::span<const Edge> edges) const {
  Buffer<double> out(edges.size());
  RANDLANG_DISPATCH(edge_weights_kernel)(law_, edges, out.data());
  return out;
}

void RandomRows::write_row(Symbol head, std::span<double> out) const {
  if (normals_) {
    const Normals& normals = normals_->get([this] { return all_normals(); });
    for (std::size_t i = 0; i < out.size(); ++i) out[i] = law_.sigma * normals.by_column[head * width() + i];
    return;
  }
  // A long chunk pays for the table of its permutation.
  const std::size_t chunk =
      std::min<std::size_t>(out.size(), std::clamp<std::size_t>(32 * law_.side, 1 << 11, 1 << 15));
  const Buffer<Edge> row_edges = edges(head, 1);
  Buffer<double> values(chunk);
  Buffer<std::uint64_t> columns(chunk);
  for (std::size_t done = 0; done < out.size(); done += chunk) {
    if (done > 0) poll_interrupt();
    const std::size_t count = std::min(chunk, out.size() - done);
    ranked(head, row_edges.data(), done + 1, {values.data(), count}, columns.data());
    for (std::size_t i = 0; i < count; ++i) out[place(columns[i])] = values[i];
  }
}

RowSummary RandomRows::summary(Symbol head) const {
  require(head < heads(), "the symbol must be from 0 to ", heads() - 1, ", not ", head);
  Buffer<double> heaviest(width() <= kWholeWidth ? width() : (1 << kSummedBlocks) - 1);
  const Normals* const normals = heaviest.size() == width() ? table() : nullptr;
  const Buffer<Edge> row_edges = edges(head, normals ? 0 : 1);
  if (normals) {
    for (std::size_t i = 0; i < width(); ++i) heaviest[i] = law_.sigma * normals->by_rank[head * width() + i];
  } else {
    ranked(head, row_edges.data(), 1, heaviest, nullptr);
  }
  const RowSummary exact = summarise(heaviest);
  if (heaviest.size() == width()) return exact;

  const double top = exact.log_sum;
  const Buffer<double> X = log_weights_at(row_edges);
  Sums sums{1, exact.entropy, exact.participation, 0};
  for (int j = kSummedBlocks; j < law_.blocks; ++j) {
    if (X[j] - top < -100) break;  // Even 2^60 such weights are lost in rounding.
    sums.add(1, std::exp(X[j] - top), top - X[j]);
    const double low = std::min(X[j], std::max(X[j + 1], -8 * law_.sigma));
    add_between(sums, static_cast<double>(law_.block_size(j) - 1), low, X[j], law_.sigma, top);
  }
  const double depth = sums.depth / sums.weight, log_sum = std::log(sums.weight);
  return {top + log_sum, std::sqrt(sums.variance) / sums.weight, top - depth,
          sums.square / std::pow(sums.weight, 2), log_sum + depth};
}

void RandomRows::look_up(std::span<const Symbol> heads, std::span<const Symbol> lefts,
                         std::span<const Symbol> rights, std::span<double> out) const {
  if (const Normals* const normals = table()) {
    for (std::size_t i = 0; i < out.size(); ++i) {
      const std::size_t column = std::size_t{lefts[i]} * this->rights() + (rights.empty() ? 0 : rights[i]);
      out[i] = law_.sigma * normals->by_column[heads[i] * width() + column];
    }
    return;
  }
  RANDLANG_DISPATCH(look_up_kernel)(law_, heads.data(), lefts.data(),
                                    rights.empty() ? nullptr : rights.data(), out);
}

}  // namespace randlang

#pragma once

// walk_edges of row_math.hpp in single precision, for many rows at once.

#include "weights/rough_trials.hpp"

RANDLANG_KERNELS_BEGIN
namespace randlang {
inline namespace RANDLANG_ISA_SPACE {

/// Each sum of Gamma variates is within 1e-5 of itself, and so each edge is within RoughTrials::kEdgeError.
class RoughEdges {
 public:
  /// Writes above[s][i] for edge first + s of row i, given the edge before the group in `start`.
  void draw_group(const RowLaw& law, int first, const std::uint64_t* rows, const float* start,
                  std::size_t count, Many<float>* above) {
    const auto [edges, exponentials, first_gamma, shapes] = law.group_from(first);
    for (int s = 0; s <= edges; ++s) {
      Many<float>& step = s < edges ? above[s] : last_;
      if (s < exponentials) {
        draw_exponentials(rows, first_gamma + s, count, step);
      } else {
        draw_gamma(rows, first_gamma + s, shapes[s], count, step);
      }
    }
    for (std::size_t i = 0; i < count; i += kInts) {
      Floats sum{};
      for (int s = 0; s < edges; ++s) above[s].set(i, sum += above[s].vector(i));
      const Floats before = start ? load(start + i) : Floats{},
                   unit = (1.0F - before) / (sum + last_.vector(i));
      for (int s = 0; s < edges; ++s) above[s].set(i, multiply_add(above[s].vector(i), unit, before));
    }
  }

 private:
  void draw_exponentials(const std::uint64_t* rows, std::uint64_t number, std::size_t count,
                         Many<float>& out) {
    derive_each(rows, gamma_index(number, 0), count, bits_.at);
    const std::span unsure = unsure_.where(count, [&](std::size_t i) {
      const RoughUniform u(&bits_[i]);
      out.set(i, -rough_log(u.value, u.rest));
      return u.value * u.rest < RoughUniform::kLeast;
    });
    redo(unsure, rows, out, [number](Words row) { return draw_exponential(row, number); });
  }

  void draw_gamma(const std::uint64_t* rows, std::uint64_t number, double shape, std::size_t count,
                  Many<float>& out) {
    // No normal moves such a variate by 1e-5.
    if (shape > RowLaw::kLargestNormal * RowLaw::kLargestNormal * 1e10) {
      for (std::size_t i = 0; i < count; i += kInts) out.set(i, splat(static_cast<float>(shape)));
      return;
    }
    derive_each(rows, gamma_index(number, 0), count, bits_.at);
    for (std::size_t i = 0; i < count; i += kInts)
      out.set(i, rough_central_quantile(RoughUniform(&bits_[i])));
    derive_each(rows, gamma_index(number, 1), count, bits_.at);
    const auto d = static_cast<float>(shape - 1.0 / 3);
    const float scale = 1 / std::sqrt(9 * d);
    // The quick test of gamma_accepts, with a margin. It keeps `base` away from 0, where errors would grow.
    const std::span unsure = unsure_.where(count, [&](std::size_t i) {
      const Floats z = out.vector(i), base = multiply_add(z, splat(scale), splat(1.0F));
      out.set(i, (d * base) * (base * base));
      const Floats room =
          multiply_add(RoughUniform(&bits_[i]).rest, base < 1.0F ? base : splat(1.0F), splat(-1e-6F));
      return ~(room * (107.9F * d) > (z * z) * (z * z));
    });
    redo(unsure, rows, out, [number, shape](Words row) {
      Doubles exact;
      draw_gammas(row, number, &shape, 1, &exact);
      return exact;
    });
  }

  // Draws for these rows again, in double precision.
  template <class Draw>
  static void redo(std::span<const std::uint32_t> unsure, const std::uint64_t* rows, Many<float>& out,
                   const Draw& draw) {
    for (std::size_t k = 0; k < unsure.size(); k += kStep) {
      const std::size_t lanes = std::min(kStep, unsure.size() - k);
      Words row{};
      for (std::size_t lane = 0; lane < kStep; ++lane)
        row[lane] = rows[unsure[k + std::min(lane, lanes - 1)]];
      const Doubles exact = draw(row);
      for (std::size_t lane = 0; lane < lanes; ++lane)
        out[unsure[k + lane]] = static_cast<float>(exact[lane]);
    }
  }

  Many<std::uint64_t> bits_;
  Many<float> last_;
  Chosen unsure_;
};

}  // namespace RANDLANG_ISA_SPACE
}  // namespace randlang
RANDLANG_KERNELS_END

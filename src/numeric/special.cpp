#include "randlang/numeric/special.hpp"

#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <boost/math/special_functions/lambert_w.hpp>
#include <boost/math/tools/minima.hpp>
#include <boost/math/tools/toms748_solve.hpp>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

namespace randlang {
namespace {

namespace math = boost::math;

// Long double would be several times slower, and differs between machines.
constexpr math::policies::policy<math::policies::promote_double<false>> kDouble;

// From here up, twelve levels of Laplace's continued fraction for erfc reach full precision.
constexpr double kFractionFrom = 10;

constexpr std::uintmax_t kUntilConverged = std::numeric_limits<std::uintmax_t>::max();

}  // namespace

double erfcx_excess(double u) {
  if (u < kFractionFrom) return std::numbers::inv_sqrtpi / erfcx(u) - u;
  double tail = 0;
  for (int level = 12; level > 0; --level) tail = 0.5 * level / (u + tail);
  return tail;
}

double erfcx(double u) {
  if (u < kFractionFrom) return std::exp(u * u) * std::erfc(u);
  return std::numbers::inv_sqrtpi / (u + erfcx_excess(u));
}

double log_erfcx(double u) { return u < 0 ? u * u + log_erfc(u) : std::log(erfcx(u)); }

double log_erfc(double u) { return u < kFractionFrom ? std::log(std::erfc(u)) : log_erfcx(u) - u * u; }

double erfc_inverse(double value) { return math::erfc_inv(value, kDouble); }

double normal_tail(double z) { return 0.5 * std::erfc(z / std::numbers::sqrt2); }

double log_gamma(double z) { return math::lgamma(z, kDouble); }

double digamma(double z) { return math::digamma(z, kDouble); }

double log_gamma_ratio(double z, double step) {
  return -std::log(math::tgamma_delta_ratio(z, step, kDouble));
}

double lambert_w0(double z) { return math::lambert_w0(z, kDouble); }

double lambert_wm1(double z) { return math::lambert_wm1(z, kDouble); }

double lambert_w0_of_exp(double y) {
  if (y < 700) return lambert_w0(std::exp(y));
  // Each step of w = y − log w gains a factor of w, which is above 690.
  double w = y;
  for (int step = 0; step < 7; ++step) w = y - std::log(w);
  return w;
}

double find_root(const std::function<double(double)>& f, Point low, Point high, double tolerance) {
  const auto close = [tolerance](double a, double b) {
    return std::abs(a - b) <= tolerance + 4 * std::numeric_limits<double>::epsilon() * std::abs(a);
  };
  std::uintmax_t steps = kUntilConverged;
  const auto [a, b] =
      math::tools::toms748_solve(std::cref(f), low.x, high.x, low.value, high.value, close, steps);
  return (a + b) / 2;
}

Point find_minimum(const std::function<double(double)>& f, double low, double high) {
  const auto [x, value] =
      math::tools::brent_find_minima(std::cref(f), low, high, std::numeric_limits<double>::digits / 2);
  return {x, value};
}

}  // namespace randlang

#include "randlang/numeric/student.hpp"

#include <array>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numbers>

namespace randlang {
namespace {

double exact(double degrees) {
  return quantile(boost::math::students_t(degrees), std::erfc(-std::numbers::sqrt2) / 2) / 2;
}

}  // namespace

// The exact quantile takes longer than a sweep's shortest tasks. Past 30 degrees Fisher's series is good to
// 1e-7.
double student_factor(double degrees) {
  constexpr int kFew = 30;
  if (!(degrees >= 1)) return NAN;
  if (const double u = 1 / degrees; degrees > kFew)
    return 1 + u * (1.25 + u * (1.53125 + u * (1.4297 + u * 0.922)));
  thread_local std::array<double, kFew + 1> known{};
  double& factor = known[static_cast<int>(degrees)];
  if (factor == 0) factor = exact(std::floor(degrees));
  return factor;
}

}  // namespace randlang

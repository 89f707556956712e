#pragma once

#include <functional>

namespace randlang {

// Special functions and one-dimensional solvers. All are safe to call from several threads. An argument
// outside the domain throws std::domain_error.

/// e^(u²) erfc(u); infinite below u = −26.6.
double erfcx(double u);
double log_erfcx(double u);
double log_erfc(double u);

/// 1/(√π erfcx(u)) − u, which tends to 1/(2u), without the cancellation.
double erfcx_excess(double u);

/// The u with erfc(u) = value, for a value in (0, 2).
double erfc_inverse(double value);

/// The chance that a standard normal variable exceeds z.
double normal_tail(double z);

double log_gamma(double z);
double digamma(double z);

/// log Γ(z + step) − log Γ(z), accurate for large z too. For steps of order one.
double log_gamma_ratio(double z, double step);

/// The two real branches of the w with w e^w = z: W₀ for z ≥ −1/e, and W₋₁ for −1/e ≤ z < 0.
double lambert_w0(double z);
double lambert_wm1(double z);

/// W₀(e^y), also where e^y overflows.
double lambert_w0_of_exp(double y);

struct Point {
  double x = 0;
  double value = 0;
};

/// A zero of f, to within `tolerance`, between two evaluated points whose values differ in sign.
double find_root(const std::function<double(double)>& f, Point low, Point high, double tolerance);

/// A local minimum of f in [low, high], to about eight digits.
Point find_minimum(const std::function<double(double)>& f, double low, double high);

}  // namespace randlang

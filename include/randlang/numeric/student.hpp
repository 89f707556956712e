#pragma once

namespace randlang {

/// By how much to widen a standard error with these degrees of freedom, so that two errors cover as often as
/// two standard deviations of a normal. A few degrees are rounded down, and under one give NaN.
double student_factor(double degrees);

}  // namespace randlang

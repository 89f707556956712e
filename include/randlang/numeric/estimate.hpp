#pragma once

namespace randlang {

/// A value with its standard error.
struct Estimate {
  double value = 0;
  double error = 0;
};

}  // namespace randlang

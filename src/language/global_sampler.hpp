#pragma once

#include "randlang/language/language.hpp"

namespace randlang {

/// Builds the tables for the global measure. The result holds no reference to `language`.
SamplerFactory global_samplers(const Language& language);

}  // namespace randlang

#pragma once

#include "randlang/language/language.hpp"

namespace randlang {

/// Builds the tables for the local measure. The result holds no reference to `language`.
SamplerFactory local_samplers(const Language& language);

}  // namespace randlang

#pragma once

#include "randlang/language/trees.hpp"
#include "randlang/theory/trees.hpp"

namespace randlang::theory {

/// The depths of the nodes of Bernoulli trees whose length is limited.
DepthProfile limited_profile(const Bernoulli& law);

}  // namespace randlang::theory

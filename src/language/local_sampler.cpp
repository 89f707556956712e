#include "language/local_sampler.hpp"

#include "randlang/numeric/error.hpp"

namespace randlang {

SamplerFactory local_samplers(const Language& /*language*/) { refuse("the local sampler is not built yet"); }

}  // namespace randlang

#include "language/global_sampler.hpp"

#include "randlang/numeric/error.hpp"

namespace randlang {

SamplerFactory global_samplers(const Language& /*language*/) {
  refuse("the global sampler is not built yet");
}

}  // namespace randlang

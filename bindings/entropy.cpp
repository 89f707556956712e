#include "randlang/inference/entropy.hpp"

#include <nanobind/stl/tuple.h>

#include "common.hpp"

namespace randlang::python {

void bind_entropy(nb::module_& m) {
  m.def(
      "language_entropy",
      [](const Source& source, double tokens, std::uint64_t seed, int threads) {
        const auto [words, ambiguity, derivation] = inference::entropy(source, tokens, seed, threads);
        return std::tuple(words, ambiguity, derivation);
      },
      ReleaseGil());
}

}  // namespace randlang::python

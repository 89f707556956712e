// Stands in for the CUDA backend in a build without it.

#include "inference/backend.hpp"
#include "randlang/numeric/error.hpp"

namespace randlang::inference {

int cuda_card(int /*card*/) {
  refuse(
      "this randlang was built without CUDA: put nvcc, from the CUDA toolkit 12 or later, on the PATH, and "
      "install randlang again");
}

std::unique_ptr<Backend> make_cuda_backend(const Tables& /*tables*/, int /*card*/) { return nullptr; }

}  // namespace randlang::inference

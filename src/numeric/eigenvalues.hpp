#pragma once

#include <cstddef>
#include <vector>

namespace randlang {

/// The largest modulus among the eigenvalues of a real square matrix, whose entries are of order 1 at most.
/// It is exact for a matrix that differs by rounding errors, and takes about 10 size³ operations.
double spectral_radius(std::vector<double> matrix, std::size_t size);

}  // namespace randlang

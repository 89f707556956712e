#pragma once

#include "randlang/numeric/isa.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types

// Declares a kernel, as in RANDLANG_KERNEL(void, scale_kernel, (std::span<double> values, double factor)).
// simd.hpp shows how to define it.
#define RANDLANG_KERNEL(Result, kernel, parameters) \
  template <Isa>                                    \
  Result kernel parameters;                         \
  template <>                                       \
  Result kernel<Isa::baseline> parameters;          \
  template <>                                       \
  Result kernel<Isa::avx2> parameters;              \
  template <>                                       \
  Result kernel<Isa::avx512> parameters

// The version for this processor, as in RANDLANG_DISPATCH(scale_kernel)(values, 2.0).
#ifdef __x86_64__
#define RANDLANG_DISPATCH(kernel)                    \
  (active_isa() == Isa::avx512 ? kernel<Isa::avx512> \
   : active_isa() == Isa::avx2 ? kernel<Isa::avx2>   \
                               : kernel<Isa::baseline>)
#else
#define RANDLANG_DISPATCH(kernel) kernel<Isa::baseline>
#endif

// NOLINTEND(bugprone-macro-parentheses)

#include "randlang/numeric/isa.hpp"

#include <algorithm>
#include <cstdlib>
#include <string_view>

#include "randlang/numeric/error.hpp"

namespace randlang {
namespace {

Isa widest() {
#ifdef __x86_64__
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi2")) {
    return Isa::baseline;
  }
  const bool wide = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                    __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
  return wide ? Isa::avx512 : Isa::avx2;
#else
  return Isa::baseline;
#endif
}

Isa cap() {
  const char* wanted = std::getenv("RANDLANG_ISA");
  if (!wanted || !*wanted) return Isa::avx512;
  for (const Isa isa : {Isa::baseline, Isa::avx2, Isa::avx512}) {
    if (std::string_view(wanted) == name(isa)) return isa;
  }
  refuse("RANDLANG_ISA must be baseline, avx2 or avx512, not ", wanted);
}

}  // namespace

Isa active_isa() {
  static const Isa isa = std::min(widest(), cap());
  return isa;
}

const char* name(Isa isa) { return isa == Isa::avx512 ? "avx512" : isa == Isa::avx2 ? "avx2" : "baseline"; }

}  // namespace randlang

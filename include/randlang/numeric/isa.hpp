#pragma once

namespace randlang {

/// The instruction sets that kernels are compiled for. Seeded results are the same on all of them.
enum class Isa { baseline, avx2, avx512 };

/// The widest set that this processor has, capped by the environment variable RANDLANG_ISA.
Isa active_isa();

const char* name(Isa isa);

}  // namespace randlang

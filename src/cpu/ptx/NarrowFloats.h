#ifndef WARPHEAT_CPU_PTX_NARROWFLOATS_H
#define WARPHEAT_CPU_PTX_NARROWFLOATS_H

#include "cpu/ptx/Translator.h"

namespace warpheat::cpu::ptx {

/// Translates a cvt to or from tf32, e4m3x2 or e5m2x2. Returns false, and takes
/// nothing, for any other.
bool translateNarrowConversion(Translator &T);

} // namespace warpheat::cpu::ptx

#endif

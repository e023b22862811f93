// Modifiers that several kinds of instruction share.

#ifndef WARPHEAT_CPU_PTX_MODIFIERS_H
#define WARPHEAT_CPU_PTX_MODIFIERS_H

#include "cpu/ptx/Translator.h"

namespace warpheat::cpu::ptx {

/// Takes a modifier such as .rz. Without one, rounding is to nearest.
llvm::RoundingMode takeRounding(Translator &T);

/// Takes the state space, and reads an operand as an address in it.
llvm::Value *takeAddress(Translator &T, unsigned Index);

} // namespace warpheat::cpu::ptx

#endif

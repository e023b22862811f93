// What each PTX instruction does besides computing its result. The lifter asks
// so that it can describe an instruction to LLVM, and the passes ask about
// inline PTX. An instruction that is not in the table may do anything.

#ifndef WARPHEAT_PTX_EFFECTS_H
#define WARPHEAT_PTX_EFFECTS_H

#include "ptx/Operation.h"
#include "support/Reach.h"

namespace warpheat::ptx {

enum class MemoryUse : uint8_t {
  None,
  /// It reads, or writes, at or near the address that it is given.
  ReadsAddress,
  WritesAddress,
  /// It reads through a handle.
  ReadsTexture,
  /// It may also order the thread's other accesses.
  Any
};

enum class RegisterUse : uint8_t {
  OnlyReads,
  /// It writes the registers of its first operand, and reads the others.
  WritesFirst,
  /// It may read and write every register that it names.
  Any
};

/// sm_100 brought clusterlaunchcontrol.
constexpr unsigned FirstTargetThatCancels = 100;

struct Effects {
  Reach Concerns = Reach::Anything;
  MemoryUse Memory = MemoryUse::Any;
  RegisterUse Registers = RegisterUse::Any;
  /// Its registers are in use until an instruction that WaitsForRegisters.
  bool KeepsRegistersBusy = false;
  bool WaitsForRegisters = false;
  /// It depends on how many registers the kernel was given.
  bool MovesRegisters = false;
  bool UsesCarry = false;
  /// ptxas may round it otherwise when its operands are constants.
  bool IsApproximate = false;
  bool EndsThread = false;
  /// Blocks of the launch that have not started may then never run.
  bool CancelsBlocks = false;

  bool isPure() const {
    return Concerns == Reach::Thread && Memory == MemoryUse::None;
  }
};

Effects effectsOf(const Operation &Instruction);

/// What all the statements of an inline assembly call do together. The members
/// that describe single operands are left at their worst.
struct InlineEffects : Effects {
  /// It declares a name outside any braces, or shares a scope with other
  /// statements. So a function can have it once.
  bool DeclaresNames = false;
  /// How many more braces it opens than it closes.
  int ScopesOpened = 0;
};

/// \p Text is in LLVM's form, with $0, $1... for the operands.
InlineEffects effectsOfInlinePtx(llvm::StringRef Text);

} // namespace warpheat::ptx

#endif

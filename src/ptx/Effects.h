// What each PTX instruction does besides computing its result. The lifter uses
// this to describe an instruction to LLVM, and the passes use it for inline
// PTX. An instruction that is not in the table may do anything.

#ifndef WARPHEAT_PTX_EFFECTS_H
#define WARPHEAT_PTX_EFFECTS_H

#include "ptx/Operation.h"
#include "support/Reach.h"

namespace warpheat::ptx {

enum class MemoryUse : uint8_t {
  None,
  /// The instruction reads, or writes, at or near its address operand.
  ReadsAddress,
  WritesAddress,
  /// The instruction reads through a texture or surface handle.
  ReadsTexture,
  /// The instruction may access any memory, and order the thread's other
  /// accesses.
  Any
};

enum class RegisterUse : uint8_t {
  OnlyReads,
  /// The instruction writes the registers of its first operand, and reads the
  /// others.
  WritesFirst,
  /// The instruction may read and write every register that it names.
  Any
};

/// sm_100 introduced clusterlaunchcontrol.
constexpr unsigned FirstTargetThatCancels = 100;

struct Effects {
  Reach Concerns = Reach::Anything;
  MemoryUse Memory = MemoryUse::Any;
  RegisterUse Registers = RegisterUse::Any;
  /// The instruction is asynchronous: its registers stay in use until an
  /// instruction that has WaitsForRegisters.
  bool KeepsRegistersBusy = false;
  bool WaitsForRegisters = false;
  /// The instruction depends on how many registers the kernel was given.
  bool MovesRegisters = false;
  bool UsesCarry = false;
  /// ptxas may round the result differently when the operands are constants.
  bool IsApproximate = false;
  bool EndsThread = false;
  /// The instruction may cancel blocks of the launch that have not started.
  bool CancelsBlocks = false;

  bool isPure() const {
    return Concerns == Reach::Thread && Memory == MemoryUse::None;
  }
};

Effects effectsOf(const Operation &Instruction);

/// The combined effects of all statements in an inline assembly call. The
/// members that describe single operands keep their conservative defaults.
struct InlineEffects : Effects {
  /// The assembly declares a name outside any braces, or shares a scope with
  /// other statements. So it must not be duplicated within a function.
  bool DeclaresNames = false;
  /// The number of braces that the assembly opens, minus those that it closes.
  int ScopesOpened = 0;
};

/// \p Text is in LLVM's form, with $0, $1... for the operands.
InlineEffects effectsOfInlinePtx(llvm::StringRef Text);

} // namespace warpheat::ptx

#endif

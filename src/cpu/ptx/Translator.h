// Turns inline PTX into code for the host. An unsupported instruction becomes a
// call that stops the program and names the instruction.

#ifndef WARPHEAT_CPU_PTX_TRANSLATOR_H
#define WARPHEAT_CPU_PTX_TRANSLATOR_H

#include "cpu/lower/Emit.h"
#include "cpu/ptx/Nvptx.h"
#include "lift/Translator.h"

namespace warpheat::cpu::ptx {

using lift::PtxType;

/// Names that one piece of PTX declares outside its braces last for the whole
/// function, as they do on a GPU.
class Translator final : public lift::Translator {
public:
  using lift::Translator::makeSlot;
  using lift::Translator::Translator;

  /// Emits \p Text before \p At, with $0, $1... for the outputs and then the
  /// inputs. \p Initial has a value for each, zero if it is only written.
  /// Returns the first \p NumOutputs of them afterwards.
  llvm::SmallVector<llvm::Value *>
  translate(llvm::Instruction &At, llvm::StringRef Text,
            llvm::ArrayRef<llvm::Value *> Initial, unsigned NumOutputs);

  /// Returns the instruction's opcode with all of its modifiers.
  llvm::StringRef name() const { return Name; }
  /// Takes modifiers that mean nothing here, each also with a `::` suffix.
  void ignore(std::initializer_list<llvm::StringRef> Modifiers);
  /// Reads an operand of the form `[register + offset]` as a host pointer.
  llvm::Value *readAddress(unsigned Index, bool Shared);
  llvm::Value *flushDenormal(llvm::Value *Float) override;

protected:
  llvm::Value *readName(llvm::StringRef Operand) override;

private:
  void translateStatement(const warpheat::ptx::Statement &Next);
  void translateOperation(const warpheat::ptx::Operation &Next);

  std::string Name;
};

/// Each of these functions returns false if it does not handle the opcode.
bool translateFloat(Translator &T);
bool translateBits(Translator &T);
bool translateMemory(Translator &T);
bool translateCollective(Translator &T);
bool translateTexture(Translator &T);

/// Reads a register such as "%tid.x". Returns null if it is not supported.
llvm::Value *readSpecialRegister(llvm::IRBuilderBase &B, llvm::StringRef Name);

} // namespace warpheat::cpu::ptx

#endif

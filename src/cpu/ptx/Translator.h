// Turns PTX into LLVM IR, a statement at a time. Registers are stack slots that
// hold bits, and an instruction's type says how to read them.
//
// An instruction is supported only if its translation takes every modifier and
// understands every operand. Otherwise it becomes a stop that names it.

#ifndef WARPHEAT_CPU_PTX_TRANSLATOR_H
#define WARPHEAT_CPU_PTX_TRANSLATOR_H

#include "cpu/lower/Emit.h"
#include "cpu/ptx/Nvptx.h"
#include "cpu/ptx/Syntax.h"

#include "llvm/ADT/StringMap.h"

namespace warpheat::cpu::ptx {

struct PtxType {
  llvm::Type *Bits = nullptr;
  bool Signed = false;

  bool isFloat() const { return Bits->isFPOrFPVectorTy(); }
  unsigned width() const { return Bits->getPrimitiveSizeInBits(); }
};

class Translator {
public:
  explicit Translator(llvm::Function &F) : B(F.getContext()), F(F) {}

  /// Emits \p Text before \p At, with $0, $1... for the outputs and then the
  /// inputs. \p Initial has a value for each, zero if it is only written.
  /// Returns the first \p NumOutputs of them afterwards.
  llvm::SmallVector<llvm::Value *>
  translate(llvm::Instruction &At, llvm::StringRef Text,
            llvm::ArrayRef<llvm::Value *> Initial, unsigned NumOutputs);

  // For the instruction being translated.
  llvm::StringRef opcode() const { return Current.Opcode; }
  llvm::StringRef name() const { return Current.Name; }
  size_t numOperands() const { return Current.Operands.size(); }
  llvm::StringRef operand(unsigned Index);
  bool take(llvm::StringRef Modifier);
  /// Takes one of these if it is there, and returns it.
  llvm::StringRef takeOneOf(std::initializer_list<llvm::StringRef> Modifiers);
  /// Takes modifiers that mean nothing here, each also with a `::` suffix.
  void ignore(std::initializer_list<llvm::StringRef> Modifiers);
  PtxType takeType();
  bool hasFloatType() const;
  void reject() { Rejected = true; }

  llvm::Value *read(llvm::StringRef Operand, llvm::Type *As);
  llvm::Value *read(unsigned Index, llvm::Type *As) {
    return read(operand(Index), As);
  }
  llvm::Value *read32(unsigned Index) { return read(Index, B.getInt32Ty()); }
  /// `[register + offset]`.
  llvm::Value *readAddress(unsigned Index, bool Shared);
  void write(llvm::StringRef Operand, llvm::Value *Result, bool Signed = false);
  /// To the first operand.
  void write(llvm::Value *Result, bool Signed = false) {
    write(operand(0), Result, Signed);
  }
  /// To a first operand of the form `value|predicate`, or to its value alone.
  void writePair(llvm::Value *Result, llvm::Value *Predicate);
  llvm::AllocaInst *carryFlag();

  llvm::IRBuilder<> B;

private:
  llvm::AllocaInst *makeRegister(unsigned Width);
  llvm::AllocaInst *findRegister(llvm::StringRef Name) const;
  llvm::Value *readNumber(llvm::StringRef Text, llvm::Type *As);
  void declare();
  void translateCurrent();

  llvm::Function &F;
  /// The outermost lasts for the function, as in PTX.
  std::vector<llvm::StringMap<llvm::AllocaInst *>> Scopes = {{}};
  llvm::AllocaInst *Carry = nullptr;
  Statement Current;
  bool Rejected = false;
};

/// Each returns false if the opcode is not of its kind.
bool translateFloat(Translator &T);
bool translateInteger(Translator &T);
bool translateMove(Translator &T);
bool translateMemory(Translator &T);
bool translateCollective(Translator &T);

/// Such as "%tid.x"; null if there is no such register here.
llvm::Value *readSpecialRegister(llvm::IRBuilderBase &B, llvm::StringRef Name);

} // namespace warpheat::cpu::ptx

#endif

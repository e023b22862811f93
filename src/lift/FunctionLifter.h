#ifndef WARPHEAT_LIFT_FUNCTIONLIFTER_H
#define WARPHEAT_LIFT_FUNCTIONLIFTER_H

#include "lift/SourceLines.h"
#include "lift/Symbols.h"
#include "lift/Translator.h"
#include "ptx/Labels.h"

namespace warpheat::lift {

/// Lifts one function's body. Registers and parameters become stack slots, and
/// addresses are integers; Lift.cpp cleans that up afterwards. An error names
/// what is not supported, as in "the variable x".
class FunctionLifter final : public Translator {
public:
  /// \p Lines is null if the source positions are not wanted.
  FunctionLifter(const ptx::Symbol &Source, llvm::Function &F, Symbols &Module,
                 SourceLines *Lines)
      : Translator(F), Source(Source), Module(Module), Lines(Lines),
        Labels(Source.Body) {}

  llvm::Error run();

  /// A GPU flushes denormals for free, so an instruction with .ftz stays as
  /// inline PTX.
  llvm::Value *flushDenormal(llvm::Value *Float) override {
    reject();
    return Float;
  }

protected:
  llvm::Value *readName(llvm::StringRef Operand) override;

private:
  // FunctionLifter.cpp: names and control flow.
  /// Returns the address of a variable or function, or null if there is none.
  llvm::Value *addressOf(llvm::StringRef Name);
  void addVariable(const ptx::Declaration &Variable);
  void addParameters();
  void declare(const ptx::Statement &Directive);
  llvm::BasicBlock *newBlock() {
    return llvm::BasicBlock::Create(F.getContext(), "", &F);
  }
  llvm::BasicBlock *blockAt(unsigned Label);
  void liftJump(unsigned Index, llvm::Value *Guard);
  void liftReturn();
  void liftInstruction(unsigned Index);
  void liftOperation(const ptx::Operation &Op);
  bool liftNatively(const ptx::Operation &Op);
  void markNoUnrollLoops();
  /// Keeps the first failure, which ends the lifting.
  void fail(llvm::Error Cause);

  // Memory.cpp
  /// Returns LLVM's number for the state space that the instruction names.
  unsigned takeSpace();
  /// Reads an operand such as [%rd1+8].
  llvm::Value *readAddress(llvm::StringRef Operand, unsigned Space);
  void liftLoad();
  void liftStore();
  void liftAtomic();
  void liftAddressCast();
  void liftStackOperation();
  bool liftMemory();

  // Calls.cpp
  llvm::Value *readParam(llvm::StringRef Operand, llvm::Type *Ty);
  void writeParam(llvm::StringRef Operand, llvm::Value *NewValue);
  void liftCall();
  void liftBarrier();

  // Opaque.cpp
  friend class InlinePtxBuilder;
  void liftOpaque(const ptx::Operation &Op);
  void pinBusyRegisters();

  const ptx::Symbol &Source;
  Symbols &Module;
  SourceLines *Lines;
  const ptx::Labels Labels;
  /// The block of each label, by the index of the label's statement.
  llvm::DenseMap<unsigned, llvm::BasicBlock *> Blocks;
  /// The declaration of each .param variable, by its address.
  llvm::DenseMap<const llvm::Value *, ptx::Declaration> ParamVariables;
  /// The blocks with `.pragma "nounroll"`.
  llvm::SmallVector<llvm::BasicBlock *> NoUnrollBlocks;
  /// The registers that asynchronous instructions leave in use, and the
  /// instructions that wait for them.
  llvm::SetVector<llvm::AllocaInst *> BusyRegisters;
  llvm::SmallVector<llvm::Instruction *> RegisterWaits;
  std::string Failure;
};

/// Translates the floating-point instructions that have an exact equivalent in
/// LLVM.
bool translateExactFloat(Translator &T);

} // namespace warpheat::lift

#endif

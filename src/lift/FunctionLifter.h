#ifndef WARPHEAT_LIFT_FUNCTIONLIFTER_H
#define WARPHEAT_LIFT_FUNCTIONLIFTER_H

#include "lift/SourceLines.h"
#include "lift/Symbols.h"
#include "lift/Translator.h"
#include "ptx/Labels.h"

namespace warpheat::lift {

/// Gives one function its body. Registers and parameters are stack slots there,
/// and addresses are integers; Lift.cpp tidies that up afterwards. An error
/// names what is not supported, as in "the variable x".
class FunctionLifter final : public Translator {
public:
  /// \p Lines is null if the source positions are not wanted.
  FunctionLifter(const ptx::Symbol &Source, llvm::Function &F, Symbols &Module,
                 SourceLines *Lines)
      : Translator(F), Source(Source), Module(Module), Lines(Lines),
        Named(Source.Body) {}

  llvm::Error run();

  /// A GPU flushes for free, so such an instruction is left as it is.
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
  void liftOperation(const ptx::Operation &Whole);
  bool liftNatively(const ptx::Operation &Whole);
  void markRolledLoops();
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
  llvm::Value *readPassed(llvm::StringRef Operand, llvm::Type *As);
  void writePassed(llvm::StringRef Operand, llvm::Value *Given);
  void liftCall();
  void liftBarrier();

  // Opaque.cpp
  friend class Assembly;
  void liftOpaque(const ptx::Operation &Whole);
  void pinBusyRegisters();

  const ptx::Symbol &Source;
  Symbols &Module;
  SourceLines *Lines;
  const ptx::Labels Named;
  /// By the index of a label's statement.
  llvm::DenseMap<unsigned, llvm::BasicBlock *> Blocks;
  /// What each .param variable was declared as, by its address.
  llvm::DenseMap<const llvm::Value *, ptx::Declaration> Passed;
  /// The blocks with `.pragma "nounroll"`.
  llvm::SmallVector<llvm::BasicBlock *> Rolled;
  /// Registers that an instruction leaves in use, and the waits for those.
  llvm::SetVector<llvm::AllocaInst *> BusyRegisters;
  llvm::SmallVector<llvm::Instruction *> RegisterWaits;
  std::string Failure;
};

/// Translates the floating-point instructions that are exactly LLVM's.
bool translateExactFloat(Translator &T);

} // namespace warpheat::lift

#endif

#ifndef WARPHEAT_CODEGEN_COMPILER_H
#define WARPHEAT_CODEGEN_COMPILER_H

#include "ptx/Module.h"
#include "support/Analyses.h"

#include "llvm/Target/TargetMachine.h"

namespace warpheat::codegen {

/// Optimizes one lifted module, and turns it back into PTX.
class Compiler {
public:
  /// Compiles for the target and the PTX version of \p Original, or for the
  /// newest older ones that LLVM knows.
  explicit Compiler(const ptx::Module &Original);

  /// Prepares a module for the variant passes. Kernels stay as they were
  /// lifted, so that they have the fields that training recorded.
  void prepare(llvm::Module &M);
  /// Returns LLVM's function simplification pipeline, with the passes for
  /// lifted code added.
  llvm::FunctionPassManager &simplification() { return Simplify; }
  llvm::FunctionAnalysisManager &analyses() { return Managers.Functions; }

  /// Runs the optimizations that follow simplification, and prints the PTX.
  /// Each private function and variable gets \p Suffix after its name.
  llvm::Expected<std::string> finish(llvm::Module &M, llvm::StringRef Suffix);

private:
  std::unique_ptr<llvm::TargetMachine> Machine;
  llvm::PassInstrumentationCallbacks Callbacks;
  llvm::PassBuilder Builder;
  Analyses Managers;
  llvm::FunctionPassManager Simplify;
};

} // namespace warpheat::codegen

#endif

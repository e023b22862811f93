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
  /// newest that LLVM knows below them.
  explicit Compiler(const ptx::Module &Original);

  /// Readies a module for the variant passes. Kernels stay as they were lifted,
  /// so that they have the fields that training recorded.
  void prepare(llvm::Module &M);
  /// Returns LLVM's simplification of one function, with that of lifted code.
  llvm::FunctionPassManager &simplification() { return Simplify; }
  llvm::FunctionAnalysisManager &analyses() { return Results.Functions; }

  /// Runs the optimizations that follow simplification, and prints the PTX.
  /// Each private function and variable gets \p Suffix after its name.
  llvm::Expected<std::string> finish(llvm::Module &M, llvm::StringRef Suffix);

private:
  std::unique_ptr<llvm::TargetMachine> Machine;
  llvm::PassInstrumentationCallbacks Hooks;
  llvm::PassBuilder Builder;
  Analyses Results;
  llvm::FunctionPassManager Simplify;
};

} // namespace warpheat::codegen

#endif

// Every pass has a name. Clang's pipeline is put together from these names, and
// `opt -load-pass-plugin plugin.so -passes=warpheat-NAME` runs one by itself.

#ifndef WARPHEAT_PASSES_NAMEDPASSES_H
#define WARPHEAT_PASSES_NAMEDPASSES_H

#include "passes/CompileJob.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/IR/PassManager.h"
#include "llvm/Support/Error.h"

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace warpheat {

/// A module pass that runs at every optimization level, and reports a failure
/// as a compiler error.
class WarpheatPass : public llvm::PassInfoMixin<WarpheatPass> {
public:
  using Body =
      std::function<llvm::Error(llvm::Module &, llvm::ModuleAnalysisManager &)>;

  explicit WarpheatPass(Body Run) : Run(std::move(Run)) {}

  llvm::PreservedAnalyses run(llvm::Module &M,
                              llvm::ModuleAnalysisManager &MAM) const;
  static bool isRequired() { return true; }

private:
  Body Run;
};

using NamedPasses = llvm::StringMap<WarpheatPass::Body>;

/// Returns the passes for one module. \p Job and \p Builder must outlive
/// them.
NamedPasses namedPasses(const CompileJob &Job, llvm::PassBuilder &Builder);

/// Lets \p Builder parse "warpheat-NAME" in a pipeline.
void registerPassNames(NamedPasses Passes, llvm::PassBuilder &Builder);

} // namespace warpheat

#endif

// Every pass has a name. Clang's pipeline is put together from these names, and
// `opt -load-pass-plugin plugin.so -passes=warpheat-NAME` runs one by itself.

#ifndef WARPHEAT_PASSES_NAMEDPASSES_H
#define WARPHEAT_PASSES_NAMEDPASSES_H

#include "counting/CounterUpdate.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/IR/PassManager.h"
#include "llvm/Support/Error.h"

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace warpheat {

/// plugin/Options.cpp describes each member, and gives it a flag.
struct PassOptions {
  std::string CountTarget;
  CounterUpdate Update = CounterUpdate::Registers;
  bool CountLines = false;
  bool CountDivergence = false;
  std::vector<std::string> SystemFolders;
  std::string RawPattern;
  std::string MappingFile;
  std::vector<std::string> MappingFiles;

  std::string OpenMpSymbol;

  std::string DivergentFile;
  std::string UsedProfile;

  std::string KernelsFile;
  std::string CandidatesFile;
  std::string VariantSuffix;
  std::vector<std::string> Placeholders;
  bool Relocatable = false;
  std::string SaveWeighted;
  std::string WeightedFile;
};

/// Runs at every optimization level, and reports a failure as a compiler error.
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

/// Returns the passes for one module. \p Options and \p Builder must outlive
/// them.
NamedPasses namedPasses(const PassOptions &Options, llvm::PassBuilder &Builder);

/// Lets \p Builder parse "warpheat-NAME" in a pipeline.
void acceptNames(NamedPasses Passes, llvm::PassBuilder &Builder);

} // namespace warpheat

#endif

#include "passes/use/StaleProfile.h"

#include "passes/openmp/OpenMp.h"

#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Demangle/Demangle.h"

using namespace llvm;

namespace warpheat {

void reportStaleFunctions(const Module &M, StringRef Profile) {
  unsigned Profiled = 0;
  SmallVector<const Function *> Stale;
  for (const Function &F : M) {
    if (F.isDeclaration() || F.hasFnAttribute(Attribute::NoProfile) ||
        F.hasFnAttribute(Attribute::SkipProfile) || isReductionHelper(F))
      continue;
    ++Profiled;
    if (F.getEntryCount())
      continue;
    Stale.push_back(&F);
    OptimizationRemarkEmitter(&F, nullptr).emit([&] {
      return OptimizationRemarkMissed("warpheat", "StaleFunction", &F)
             << ore::NV("Function", &F)
             << " has no branch weights, because it is new or has changed";
    });
  }
  if (!Stale.empty())
    errs() << "warpheat: " << M.getSourceFileName() << ": " << Stale.size()
           << " of " << Profiled << " device functions no longer match "
           << Profile << " (first: " << demangle(Stale.front()->getName())
           << "); they are built without the profile, so train again\n";
}

} // namespace warpheat

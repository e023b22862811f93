// Clang's coverage of OpenMP is wrong. It counts a shared loop's body as often
// as threads enter the loop, so that an `else` can run 2^64 - 18 times; it has
// no regions within a nested construct; and it adds every count that has no
// counter to the function's first counter.
//
// So such a function gets a new mapping, and loses those stray additions.

#include "passes/openmp/RemapOpenMp.h"

#include "passes/SourcePath.h"
#include "passes/count/NewMapping.h"
#include "passes/target/GpuTarget.h"
#include "support/RegionName.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace warpheat {

static bool hasConstructs(Function &F) {
  unsigned FirstCounterIncrements = 0;
  for (const Instruction &Inst : instructions(F)) {
    if (const auto *Increment = dyn_cast<InstrProfIncrementInst>(&Inst))
      FirstCounterIncrements += Increment->getIndex()->isZero() ? 1 : 0;
    const auto *Call = dyn_cast<CallBase>(&Inst);
    const StringRef Callee = Call ? Call->getCalledOperand()->getName() : "";
    if (startsWithAny(Callee, {"__kmpc_", "__tgt_"}) &&
        !Callee.ends_with("_shared"))
      return true;
  }
  return FirstCounterIncrements != 1 || F.getName().contains("omp_outlined") ||
         isRegion(F.getName());
}

Error remapOpenMp(Module &M) {
  if (!M.getModuleFlag("openmp"))
    return Error::success();
  Expected<std::vector<std::string>> Files = readMappedFiles(M);
  if (!Files)
    return Files.takeError();
  const bool Offloads = M.getFunction("__tgt_target_kernel");
  std::map<std::string, SourceLines> Sources;
  SmallPtrSet<Constant *, 16> Dropped;
  for (const auto &[F, Record] : findMappings(M)) {
    // The device compile maps all of the host's functions as unused.
    if (!F && isOpenMpDevice(M))
      Dropped.insert(Record.Variable);
    if (!F || !F->getSubprogram() || !hasConstructs(*F))
      continue;
    // The host has each target region too, for when there is no device.
    if (Offloads && isRegion(F->getName())) {
      Dropped.insert(Record.Variable);
      continue;
    }
    Expected<FunctionMapping> Mapping = FunctionMapping::read(Record, *Files);
    if (!Mapping)
      return Mapping.takeError();
    const std::string Path = pathOf(*F->getSubprogram());
    rebuildMapping(*F, *Mapping, Sources.try_emplace(Path, Path).first->second);
    if (Mapping->Regions.empty())
      Dropped.insert(Record.Variable);
    else
      Mapping->write(Record);
  }

  removeFromUsedLists(M,
                      [&](Constant *Used) { return Dropped.contains(Used); });
  for (Constant *Variable : Dropped) {
    Variable->removeDeadConstantUsers();
    cast<GlobalVariable>(Variable)->eraseFromParent();
  }
  return Error::success();
}

} // namespace warpheat

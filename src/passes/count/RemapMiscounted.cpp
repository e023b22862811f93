// Clang works most counts out from a few counters, and that fails in two cases.
//
// It takes every call to return. But a GPU thread may exit in a callee, or in
// inline assembly, and is then counted in all the lines that follow.
//
// And if nothing in a `try` block can throw, it leaves out the handlers, and
// with them the counter for what follows the statement. That code then seems
// never to run.

#include "passes/count/RemapMiscounted.h"

#include "passes/SourcePath.h"
#include "passes/count/CallHazards.h"
#include "passes/count/NewMapping.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/Support/Regex.h"

using namespace llvm;
using Region = coverage::CounterMappingRegion;

namespace warpheat {

/// True if a handler's body has a counter that nothing adds to.
static bool lacksHandler(Function &F, ArrayRef<Region> Regions,
                         const SourceLines &Source) {
  DenseSet<uint64_t> Incremented;
  for (const Instruction &Next : instructions(F))
    if (const auto *Increment = dyn_cast<InstrProfIncrementInst>(&Next))
      Incremented.insert(Increment->getIndex()->getZExtValue());
  static const Regex Handler(
      "(^|[^[:alnum:]_])catch[[:space:]]*[(][^{};]*[)][[:space:]]*$");
  return any_of(Regions, [&](const Region &Body) {
    return Body.FileID == 0 && Body.Kind == Region::CodeRegion &&
           Body.Count.getKind() == coverage::Counter::CounterValueReference &&
           !Incremented.contains(Body.Count.getCounterID()) &&
           Handler.match(
               (Source[Body.LineStart - 1] + " " +
                Source[Body.LineStart].take_front(Body.ColumnStart - 1))
                   .str());
  });
}

/// Returns the calls after which fewer threads may go on.
static SmallVector<CallInst *> findExits(Function &F, const GpuTarget &Target,
                                         const CallHazards &Hazards) {
  SmallVector<CallInst *> Exits;
  if (!Hazards.mayEndThread(F))
    return Exits;
  for (Instruction &Next : instructions(F))
    if (auto *Call = dyn_cast<CallInst>(&Next);
        Call && !Call->isMustTailCall() &&
        (Target.endsThread(*Call) || Call->isIndirectCall() ||
         (Call->getCalledFunction() &&
          Hazards.mayEndThread(*Call->getCalledFunction()))))
      Exits.push_back(Call);
  return Exits;
}

Error remapMiscounted(Module &M) {
  const GpuTarget *Target = gpuTargetOf(M);
  std::optional<CallHazards> Hazards;
  if (Target)
    Hazards.emplace(M, *Target);
  MappingRecords Records = findMappings(M);
  std::map<std::string, SourceLines> Sources;
  for (Function &F : M) {
    const auto *Counter = F.getSubprogram() ? firstIncrement(F) : nullptr;
    const auto Found = Records.find(
        Counter ? MD5Hash(getPGOFuncNameVarInitializer(Counter->getName()))
                : 0);
    if (Found == Records.end())
      continue;
    const MappingRecord Record = Found->second;
    Records.erase(Found);
    unsigned File = 0;
    Expected<std::vector<Region>> Regions = readRegions(Record, File);
    if (!Regions)
      return Regions.takeError();
    const std::string Path = pathOf(*F.getSubprogram());
    const SourceLines &Source = Sources.try_emplace(Path, Path).first->second;
    // The code of a function that a macro defines has only one position.
    if (Regions->empty() ||
        Regions->front().LineStart < F.getSubprogram()->getLine() ||
        !Source[Regions->front().LineStart]
             .substr(Regions->front().ColumnStart - 1)
             .starts_with("{"))
      continue;
    const SmallVector<CallInst *> Exits =
        Hazards ? findExits(F, *Target, *Hazards) : SmallVector<CallInst *>();
    if (Exits.empty() && !lacksHandler(F, *Regions, Source))
      continue;
    for (CallInst *Call : Exits)
      Call->getParent()->splitBasicBlock(Call->getNextNode());
    if (Error Failure =
            mapAnew(F, Record, Source, /*KeepsExtent=*/true).takeError())
      return Failure;
  }
  return Error::success();
}

} // namespace warpheat

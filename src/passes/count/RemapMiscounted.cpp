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
#include "support/Text.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/Support/Regex.h"

#include <set>

using namespace llvm;
using Region = coverage::CounterMappingRegion;

namespace warpheat {

static bool isHandler(const Region &Body, const SourceLines &Source) {
  static const Regex Head(
      "(^|[^[:alnum:]_])catch[[:space:]]*[(][^{};]*[)][[:space:]]*$");
  return Head.match(
      withoutComments((Source[Body.LineStart - 1] + "\n" +
                       Source[Body.LineStart].take_front(Body.ColumnStart - 1))
                          .str()));
}

/// True if nothing adds to the counter of a handler, or to that of a region
/// with code. Only the second shows where the `try` statement is in a macro.
static bool lacksCounter(Function &F, ArrayRef<Region> Regions,
                         const SourceLines &Source) {
  DenseSet<uint64_t> Incremented;
  std::set<coverage::LineColPair> Code;
  for (const Instruction &Next : instructions(F)) {
    if (const auto *Increment = dyn_cast<InstrProfIncrementInst>(&Next))
      Incremented.insert(Increment->getIndex()->getZExtValue());
    else if (const DILocation *Where = Next.getDebugLoc();
             Where && Next.mayWriteToMemory() && !isa<IntrinsicInst>(Next))
      Code.emplace(Where->getLine(), Where->getColumn());
  }
  return any_of(Regions, [&](const Region &Next) {
    if (Next.FileID != 0 || Next.Kind != Region::CodeRegion ||
        Next.Count.getKind() != coverage::Counter::CounterValueReference ||
        Incremented.contains(Next.Count.getCounterID()))
      return false;
    const auto First = Code.lower_bound(Next.startLoc());
    return (First != Code.end() && *First < Next.endLoc()) ||
           isHandler(Next, Source);
  });
}

/// False for a function that a macro defines, whose code has only one position.
static bool isWrittenOut(const Function &F, const Region &Body,
                         const SourceLines &Source) {
  return Body.LineStart >= F.getSubprogram()->getLine() &&
         Source[Body.LineStart].substr(Body.ColumnStart - 1).starts_with("{");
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
    if (Regions->empty() || !isWrittenOut(F, bodyAmong(*Regions), Source))
      continue;
    const SmallVector<CallInst *> Exits =
        Hazards ? findExits(F, *Target, *Hazards) : SmallVector<CallInst *>();
    if (Exits.empty() && !lacksCounter(F, *Regions, Source))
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

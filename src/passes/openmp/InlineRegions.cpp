// A combined construct starts its parallel region anew for each iteration of a
// thread, and the region would flush its counters each time. The link inlines
// it, but too late. So it is done here, and the kernel flushes once:
//
//   mark A                               mark A if thread == 0
//   __kmpc_parallel_60(region, ...)  =>  threads = __warpheat_enter_region()
//                                        if (thread < threads) region's body
//                                        __warpheat_leave_region(threads)

#include "passes/openmp/InlineRegions.h"

#include "passes/count/Marker.h"
#include "passes/openmp/OpenMp.h"
#include "passes/target/GpuTarget.h"

#include "llvm/Analysis/InlineCost.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace warpheat {

/// Returns true for an SPMD kernel without nested parallel regions. After
/// inlining, the link would mistake a nested region for an outermost one.
static bool isFlatSpmd(const Function &Kernel) {
  constexpr unsigned MayNest = 1;
  constexpr unsigned Mode = 2;
  constexpr unsigned SpmdBit = 2;
  const GlobalVariable *Environment = environmentOf(Kernel);
  auto Get = [&](unsigned Member) {
    return Environment->getInitializer()
        ->getAggregateElement(0U)
        ->getAggregateElement(Member)
        ->getUniqueInteger()
        .getZExtValue();
  };
  return Environment && (Get(Mode) & SpmdBit) && !Get(MayNest);
}

/// Returns true if \p Inst allocates a variable that the team shares. Once no
/// parallel region receives it, the link would give each thread a private copy.
static bool allocatesForTeam(const Instruction &Inst) {
  const auto *Call = dyn_cast<CallBase>(&Inst);
  return Call && Call->getCalledOperand()->getName() == "__kmpc_alloc_shared";
}

static void restrictToFirstThread(Marker &Mark, Value *IsFirst) {
  IRBuilder<> B(&Mark);
  // A vote's operand is the direction of its branch, and cannot also mask it.
  if (Mark.isConvergent())
    Mark.moveBefore(
        SplitBlockAndInsertIfThen(IsFirst, &Mark, false)->getIterator());
  else
    Mark.setArgOperand(0, B.CreateLogicalAnd(IsFirst, Mark.taken()));
}

static void inlineRegion(const ParallelCall &Fork, Value *Thread) {
  Module &M = *Fork.Call->getModule();
  IRBuilder<> B(Fork.Call);
  Type *Int = B.getInt32Ty();
  auto CallRuntime = [&](StringRef Name, Type *Result, auto *...Arguments) {
    CallInst *Call = B.CreateCall(
        M.getOrInsertFunction(Name, Result, Arguments->getType()...),
        {Arguments...});
    Call->setConvergent();
    return Call;
  };
  Value *Threads = CallRuntime("__warpheat_enter_region", Int,
                               Fork.get(ParallelCall::IfClause).get(),
                               Fork.get(ParallelCall::Threads).get(),
                               Fork.get(ParallelCall::IsStrict).get());
  Instruction *Inside = SplitBlockAndInsertIfThen(
      B.CreateICmpULT(Thread, Threads), Fork.Call, false);

  Function &Region = *Fork.region();
  IRBuilder<> AtEntry(&Fork.Call->getFunction()->getEntryBlock().front());
  B.SetInsertPoint(Inside);
  B.SetCurrentDebugLocation(Fork.Call->getDebugLoc());
  SmallVector<Value *> Arguments;
  for (Value *Number : {Thread, static_cast<Value *>(B.getInt32(0))}) {
    Arguments.push_back(
        B.CreateAddrSpaceCast(AtEntry.CreateAlloca(Int), B.getPtrTy()));
    B.CreateStore(Number, Arguments.back());
  }
  for (const auto [Index, Capture] :
       enumerate(drop_begin(Region.args(), ParallelCall::FirstCapture)))
    Arguments.push_back(B.CreateLoad(
        Capture.getType(),
        B.CreateConstGEP1_64(B.getPtrTy(), Fork.get(ParallelCall::Captures),
                             Index)));
  CallInst *Call = B.CreateCall(&Region, Arguments);

  B.SetInsertPoint(Fork.Call);
  CallRuntime("__warpheat_leave_region", B.getVoidTy(), Threads);
  Fork.Call->eraseFromParent();
  InlineFunctionInfo Unused;
  InlineFunction(*Call, Unused);
}

void inlineRegions(Module &M, FunctionPassManager &Simplify,
                   FunctionAnalysisManager &FAM) {
  for (Function &Kernel : M) {
    if (!isRegionKernel(Kernel) || Kernel.hasOptNone() || !isFlatSpmd(Kernel) ||
        any_of(instructions(Kernel), allocatesForTeam))
      continue;
    SmallVector<ParallelCall> Forks;
    for (Instruction &Inst : instructions(Kernel))
      if (const auto Fork = ParallelCall::of(Inst);
          Fork && !Fork->region()->hasFnAttribute(Attribute::NoInline) &&
          isInlineViable(*Fork->region()).isSuccess())
        Forks.push_back(*Fork);
    if (Forks.empty())
      continue;

    IRBuilder<> B(&Kernel.getEntryBlock(),
                  Kernel.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    Value *Thread = gpuTargetOf(M)->read(B, {Index::Thread, 0});
    Value *IsFirst = B.CreateIsNull(Thread);
    for (Marker *Mark : markersOf(Kernel))
      restrictToFirstThread(*Mark, IsFirst);
    for (const ParallelCall &Fork : Forks)
      inlineRegion(Fork, Thread);
    Kernel.addFnAttr(CountsOwnThreads);
    FAM.invalidate(Kernel, PreservedAnalyses::none());
    Simplify.run(Kernel, FAM);
  }
}

} // namespace warpheat

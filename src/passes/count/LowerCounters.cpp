// Turns markers into code, once inlining has settled which functions exist:
//
//   CounterPlan       what to count: a few slots, from which the host derives
//                     all of Clang's counters
//   Placement         where to count it, and where to check for overflow
//   FieldLayout       several slots to a register
//   RegisterCounters  the increments and checks
//   Flush             one atomic for a warp, into its multiprocessor's shard
//
// A function that cannot keep its counts until it returns (CallHazards) adds to
// the shard at each marker, once for the warp.

#include "passes/count/LowerCounters.h"

#include "passes/count/CallHazards.h"
#include "passes/count/MarkSites.h"
#include "passes/count/Marker.h"
#include "passes/count/RegisterCounters.h"

#include "llvm/Analysis/InlineCost.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"

using namespace llvm;

namespace warpheat {

static constexpr char RemarkName[] = "warpheat";

/// This many instructions take a few seconds to compile.
static constexpr size_t MaxInlinedInstructions = 40000;

namespace {

class Lowering {
public:
  Lowering(Module &M, const GpuTarget &Target, FunctionAnalysisManager &FAM)
      : Library(M, Target), Hazards(M, Target), FAM(FAM) {}

  void lower(Function &F, CounterUpdate Update);
  CounterTable finish(CounterUpdate Update, const CounterLayout &Layout) &&;

private:
  void countInRegisters(Function &F);
  void countInPlace(Function &F, StringRef Reason);
  void inlineIntoKernels();

  DeviceLibrary Library;
  CallHazards Hazards;
  FunctionAnalysisManager &FAM;
  SlotTable Table;
  /// Functions with too many counters for registers, such as a library's
  /// malloc.
  SmallVector<Function *> OutOfRegisters;
};

} // namespace

void Lowering::countInRegisters(Function &F) {
  removeUnreachableBlocks(F);
  // The flush has to come after a musttail call, and a GPU makes no tail calls
  // anyway.
  for (BasicBlock &Block : F)
    if (CallInst *Call = Block.getTerminatingMustTailCall())
      Call->setTailCallKind(CallInst::TCK_None);
  FAM.invalidate(F, PreservedAnalyses::none());
  FAM.invalidate(F, LoopSimplifyPass().run(F, FAM));

  const unsigned WarpSize = Library.target().warpSize();
  const CounterPlan Plan = planCounters(F, Hazards.runsEveryBlock(F), FAM);
  const Placement Placed =
      placeCounters(F, Plan, FieldLayout::wideLimit(WarpSize), FAM);
  const FieldLayout Layout(Placed.Bounds, WarpSize);
  if (Layout.NumWords > Library.target().counterRegisters()) {
    OutOfRegisters.push_back(&F);
    return countInPlace(F, "it has more counters than registers to spare");
  }
  emitRegisterCounters(F, Placed, Layout, Library, Table.NumSlots);
  for (auto [Planned, Packed] : zip_equal(Plan.Slots, Layout.Fields))
    Table.addTerms(Table.NumSlots + Packed.TableSlot, Planned.Worth);
  Table.NumSlots += Layout.NumTableSlots;

  if (!Plan.PerThread.empty()) {
    for (Instruction *Return : returnsOf(F)) {
      IRBuilder<> Builder(Return);
      Library.addGrid(Builder, Library.slot(Builder, Table.NumSlots));
    }
    Table.addTerms(Table.NumSlots++, Plan.PerThread);
  }

  OptimizationRemarkEmitter(&F, nullptr).emit([&] {
    return OptimizationRemark(RemarkName, "CountsInRegisters", &F)
           << ore::NV("Function", &F) << " counts in registers: slots "
           << ore::NV("Slots", Plan.Slots.size()) << ", registers "
           << ore::NV("Registers", Layout.NumWords) << ", overflow checks "
           << ore::NV("Checks", Placed.Checks.size()) << ", tight loops "
           << ore::NV("TightLoops", Placed.TightLoops.size());
  });
}

void Lowering::countInPlace(Function &F, StringRef Reason) {
  for (const PlannedSlot &Planned : planCountersInPlace(F).Slots) {
    for (const Increment &Inc : Planned.Increments) {
      IRBuilder<> Builder(Inc.When.At);
      Value *Taken = Inc.When.Condition
                         ? Builder.CreateFreeze(Inc.When.Condition)
                         : Builder.getTrue();
      Library.addLanes(Builder, Library.slot(Builder, Table.NumSlots), Taken);
    }
    Table.addTerms(Table.NumSlots++, Planned.Worth);
  }

  OptimizationRemarkEmitter(&F, nullptr).emit([&] {
    return OptimizationRemarkMissed(RemarkName, "CountsInMemory", &F)
           << ore::NV("Function", &F) << " counts in memory, because "
           << Reason;
  });
}

void Lowering::lower(Function &F, CounterUpdate Update) {
  lowerVotes(F, Library, FAM);
  const SmallVector<Marker *> Markers = markersOf(F);
  if (Markers.empty())
    return;

  if (Update == CounterUpdate::WarpAtomics) {
    for (Marker *Mark : Markers) {
      IRBuilder<> Builder(Mark);
      Library.addLanes(Builder, Library.slot(Builder, Mark->counter()),
                       Builder.CreateFreeze(Mark->taken()));
    }
  } else if (Library.target().counterRegisters() == 0) {
    countInPlace(F, "it runs on the host");
  } else if (const StringRef Reason = Hazards.reasonFor(F); !Reason.empty()) {
    countInPlace(F, Reason);
  } else {
    countInRegisters(F);
  }

  // List the markers again, since some may have been erased with unreachable
  // blocks.
  for (Marker *Mark : markersOf(F))
    Mark->eraseFromParent();
  F.removeFnAttr(Attribute::Memory);
  F.setConvergent();
  FAM.invalidate(F, PreservedAnalyses::none());
}

/// Inlines the functions that ran out of registers into the kernels that call
/// them. Such a function has no register left for its return address either, so
/// a call would make a kernel need scratch memory.
void Lowering::inlineIntoKernels() {
  for (Function *F : OutOfRegisters) {
    if (F->hasFnAttribute(Attribute::NoInline) || !F->hasLocalLinkage() ||
        size_t{F->getInstructionCount()} * F->getNumUses() >
            MaxInlinedInstructions ||
        !isInlineViable(*F).isSuccess())
      continue;
    for (User *Caller : to_vector(F->users())) {
      auto *Call = dyn_cast<CallBase>(Caller);
      InlineFunctionInfo Unused;
      if (Call && Call->getCalledFunction() == F &&
          Call->getFunction()->hasKernelCallingConv())
        InlineFunction(*Call, Unused);
    }
  }
}

CounterTable Lowering::finish(CounterUpdate Update,
                              const CounterLayout &Layout) && {
  inlineIntoKernels();
  Table.finish(Update, Layout);
  return {Library.define(Table.Shape), std::move(Table)};
}

CounterTable lowerCounters(Module &M, const GpuTarget &Target,
                           CounterUpdate Update, const CounterLayout &Layout,
                           FunctionAnalysisManager &FAM) {
  Lowering Lower(M, Target, FAM);
  for (Function &F : M) {
    Lower.lower(F, Update);
    if (!F.isDeclaration())
      Target.mayReadIndices(F);
  }
  return std::move(Lower).finish(Update, Layout);
}

} // namespace warpheat

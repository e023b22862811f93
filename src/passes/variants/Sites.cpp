// Clang's kernels get branch weights and direct calls from the profile's
// counts. A lifted kernel has none, since it may never have been built with
// counters. So one of its candidates only counts. In a rehearsal, a sample of
// its threads notes the outcome of each *site*: where a branch went, or which
// function a pointer named. Later candidates are given those counts.
//
// Both see the kernel just as it was lifted, so sites go by their order alone.
// Counts that no longer fit cost only speed: a weight changes no result, and a
// direct call stands behind a comparison, as in Calls.cpp.

#include "passes/variants/Steps.h"

#include "support/LiftedMarks.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/ProfDataUtils.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/CallPromotionUtils.h"

using namespace llvm;

namespace warpheat {
namespace {

struct Site {
  /// A conditional branch, or a call through a pointer.
  Instruction *At;
  /// The copies of the functions that the call may reach.
  SmallVector<Function *> Targets;

  unsigned numOutcomes() const {
    return isa<CallBase>(At) ? Targets.size() : 2;
  }
};

} // namespace

static Function *originalOf(Function &Copy) {
  return Copy.getParent()->getFunction(
      Copy.getFnAttribute(CopyOfAttribute).getValueAsString());
}

static SmallVector<Site> findSites(Function &Body) {
  SmallVector<Site> Sites;
  for (Instruction &Next : instructions(Body)) {
    if (const auto *Branch = dyn_cast<BranchInst>(&Next);
        Branch && Branch->isConditional())
      Sites.push_back({&Next, {}});
    const auto *Call = dyn_cast<CallBase>(&Next);
    if (!Call || !Call->isIndirectCall())
      continue;
    Site Found = {&Next, {}};
    for (Function &Copy : *Body.getParent())
      if (Copy.hasFnAttribute(CopyOfAttribute) &&
          Copy.getFunctionType() == Call->getFunctionType())
        Found.Targets.push_back(&Copy);
    if (!Found.Targets.empty())
      Sites.push_back(std::move(Found));
  }
  return Sites;
}

static uint64_t numOutcomes(ArrayRef<Site> Sites) {
  return sum_of(map_range(Sites, std::mem_fn(&Site::numOutcomes)), uint64_t{0});
}

/// Picks one thread in \p Period, with no pattern that a kernel would share.
static Value *isSampled(IRBuilder<> &B, const GpuTarget &Target,
                        unsigned Period) {
  Value *Hash = B.getInt32(0);
  for (const Index::Kind Of : {Index::Block, Index::Thread})
    for (unsigned Axis = 0; Axis < 3; ++Axis) {
      Hash = B.CreateMul(B.CreateAdd(Hash, Target.read(B, {Of, Axis})),
                         B.getInt32(0x9e3779b1));
      Hash =
          B.CreateAdd(B.CreateXor(Hash, B.CreateLShr(Hash, 15)), B.getInt32(1));
    }
  return B.CreateICmpULE(Hash, B.getInt32(UINT32_MAX / Period));
}

Error countSites(Draft &Variant) {
  const SmallVector<Site> Sites = findSites(Variant.Body);
  if (Sites.empty())
    return decline("it has no branch to weigh");
  IRBuilder<> B(&*Variant.Body.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  // The layout is as abi::CountsSuffix says.
  SmallVector<uint64_t> Initial(1 + numOutcomes(Sites));
  Initial.front() = Initial.size() - 1;
  Constant *Zeros = ConstantDataArray::get(B.getContext(), Initial);
  Variant.Counters = new GlobalVariable(
      *Variant.Body.getParent(), Zeros->getType(), /*isConstant=*/false,
      GlobalValue::ExternalLinkage, Zeros, "counts", nullptr,
      GlobalValue::NotThreadLocal, Variant.Target.globalAddressSpace());
  Value *Sampled = isSampled(B, Variant.Target, Variant.Wanted.CountsEvery);

  unsigned Slot = 1;
  for (const Site &Next : Sites) {
    B.SetInsertPoint(SplitBlockAndInsertIfThen(Sampled, Next.At->getIterator(),
                                               /*Unreachable=*/false));
    auto Count = [&](Value *Happened) {
      B.CreateAtomicRMW(
          AtomicRMWInst::Add,
          B.CreateConstGEP1_32(B.getInt64Ty(), Variant.Counters, Slot++),
          B.CreateZExt(Happened, B.getInt64Ty()), Align(8),
          AtomicOrdering::Monotonic,
          B.getContext().getOrInsertSyncScopeID("device"));
    };
    if (auto *Branch = dyn_cast<BranchInst>(Next.At)) {
      Count(Branch->getCondition());
      Count(B.CreateNot(Branch->getCondition()));
    }
    for (Function *Copy : Next.Targets)
      Count(B.CreateICmpEQ(cast<CallBase>(Next.At)->getCalledOperand(),
                           originalOf(*Copy)));
  }
  return Error::success();
}

/// Returns false if the call has no usual target.
static bool promote(const Site &Call, ArrayRef<uint64_t> Counts,
                    const GpuTarget &Target) {
  SmallVector<CountedTarget> Possible;
  for (const auto &[Count, Copy] : zip_equal(Counts, Call.Targets))
    if (Count != 0)
      Possible.emplace_back(Count, Copy);
  const SmallVector<Function *> Usual = usualTargets(std::move(Possible));
  for (Function *Copy : Usual) {
    CallBase &Direct =
        versionCallSite(*cast<CallBase>(Call.At), originalOf(*Copy),
                        /*BranchWeights=*/nullptr);
    Direct.setCalledFunction(Copy);
    inlineTarget(Direct, Target);
  }
  return !Usual.empty();
}

Error useSiteCounts(Draft &Variant) {
  const SmallVector<Site> Sites = findSites(Variant.Body);
  ArrayRef<uint64_t> Left = Variant.Wanted.SiteCounts;
  if (Left.empty() || Left.size() != numOutcomes(Sites))
    return decline("the profile has no counts that fit it");
  bool Promoted = false;
  for (const Site &Next : Sites) {
    const ArrayRef<uint64_t> Counts = Left.take_front(Next.numOutcomes());
    Left = Left.drop_front(Counts.size());
    // What no sampled thread did may still happen.
    if (isa<BranchInst>(Next.At) && Variant.Wanted.Weights)
      setFittedBranchWeights(*Next.At, {Counts[0] + 1, Counts[1] + 1},
                             /*IsExpected=*/false);
    else if (isa<CallBase>(Next.At) && Variant.Wanted.PromoteCalls)
      Promoted |= promote(Next, Counts, Variant.Target);
  }
  return Promoted || !Variant.Wanted.PromoteCalls
             ? Error::success()
             : decline("it has no indirect call with a usual target");
}

} // namespace warpheat

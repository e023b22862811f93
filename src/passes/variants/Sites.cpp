// Clang's kernels get branch weights and direct calls from the profile's
// counts. A lifted kernel has none, since it may never have been built with
// counters. So one of its candidates only collects counts. In a rehearsal, a
// sample of its threads notes the outcome of each *site*: where a branch went,
// or which function a pointer named. Later candidates are given those counts.
//
// All of these candidates see the kernel just as it was lifted, so a site is
// identified by its order alone. Stale counts cost only speed: a weight changes
// no result, and a direct call is guarded by a comparison, as in Calls.cpp.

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
  Instruction *Inst;
  /// The copies of the functions that the call may reach.
  SmallVector<Function *> Targets;

  unsigned numOutcomes() const {
    return isa<CallBase>(Inst) ? Targets.size() : 2;
  }
};

} // namespace

static Function *originalOf(Function &Copy) {
  return Copy.getParent()->getFunction(
      Copy.getFnAttribute(CopyOfAttribute).getValueAsString());
}

static SmallVector<Site> findSites(Function &Body) {
  SmallVector<Site> Sites;
  for (Instruction &Inst : instructions(Body)) {
    if (const auto *Branch = dyn_cast<BranchInst>(&Inst);
        Branch && Branch->isConditional())
      Sites.push_back({&Inst, {}});
    const auto *Call = dyn_cast<CallBase>(&Inst);
    if (!Call || !Call->isIndirectCall())
      continue;
    Site CallSite = {&Inst, {}};
    for (Function &Copy : *Body.getParent())
      if (Copy.hasFnAttribute(CopyOfAttribute) &&
          Copy.getFunctionType() == Call->getFunctionType())
        CallSite.Targets.push_back(&Copy);
    if (!CallSite.Targets.empty())
      Sites.push_back(std::move(CallSite));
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
  for (const Index::Kind Kind : {Index::Block, Index::Thread})
    for (unsigned Axis = 0; Axis < 3; ++Axis) {
      Hash = B.CreateMul(B.CreateAdd(Hash, Target.read(B, {Kind, Axis})),
                         B.getInt32(0x9e3779b1));
      Hash =
          B.CreateAdd(B.CreateXor(Hash, B.CreateLShr(Hash, 15)), B.getInt32(1));
    }
  return B.CreateICmpULE(Hash, B.getInt32(UINT32_MAX / Period));
}

Error countSites(Draft &Variant) {
  const SmallVector<Site> Sites = findSites(Variant.Body);
  if (Sites.empty())
    return decline("it has no branch to give weights to");
  IRBuilder<> B(&*Variant.Body.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  // abi::CountsSuffix describes the layout.
  SmallVector<uint64_t> Initial(1 + numOutcomes(Sites));
  Initial.front() = Initial.size() - 1;
  Constant *Zeros = ConstantDataArray::get(B.getContext(), Initial);
  Variant.Counters = new GlobalVariable(
      *Variant.Body.getParent(), Zeros->getType(), /*isConstant=*/false,
      GlobalValue::ExternalLinkage, Zeros, "counts", nullptr,
      GlobalValue::NotThreadLocal, Variant.Target.globalAddressSpace());
  Value *Sampled = isSampled(B, Variant.Target, Variant.Request.CountsEvery);

  unsigned Slot = 1;
  for (const Site &Current : Sites) {
    B.SetInsertPoint(SplitBlockAndInsertIfThen(Sampled,
                                               Current.Inst->getIterator(),
                                               /*Unreachable=*/false));
    auto Count = [&](Value *Happened) {
      B.CreateAtomicRMW(
          AtomicRMWInst::Add,
          B.CreateConstGEP1_32(B.getInt64Ty(), Variant.Counters, Slot++),
          B.CreateZExt(Happened, B.getInt64Ty()), Align(8),
          AtomicOrdering::Monotonic,
          B.getContext().getOrInsertSyncScopeID("device"));
    };
    if (auto *Branch = dyn_cast<BranchInst>(Current.Inst)) {
      Count(Branch->getCondition());
      Count(B.CreateNot(Branch->getCondition()));
    }
    for (Function *Copy : Current.Targets)
      Count(B.CreateICmpEQ(cast<CallBase>(Current.Inst)->getCalledOperand(),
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
        versionCallSite(*cast<CallBase>(Call.Inst), originalOf(*Copy),
                        /*BranchWeights=*/nullptr);
    Direct.setCalledFunction(Copy);
    inlineTarget(Direct, Target);
  }
  return !Usual.empty();
}

Error useSiteCounts(Draft &Variant) {
  const SmallVector<Site> Sites = findSites(Variant.Body);
  ArrayRef<uint64_t> Remaining = Variant.Request.SiteCounts;
  if (Remaining.empty() || Remaining.size() != numOutcomes(Sites))
    return decline("the profile has no counts that match its code");
  bool Promoted = false;
  for (const Site &Current : Sites) {
    const ArrayRef<uint64_t> Counts =
        Remaining.take_front(Current.numOutcomes());
    Remaining = Remaining.drop_front(Counts.size());
    // An outcome that no sampled thread had may still happen.
    if (isa<BranchInst>(Current.Inst) && Variant.Request.Weights)
      setFittedBranchWeights(*Current.Inst, {Counts[0] + 1, Counts[1] + 1},
                             /*IsExpected=*/false);
    else if (isa<CallBase>(Current.Inst) && Variant.Request.PromoteCalls)
      Promoted |= promote(Current, Counts, Variant.Target);
  }
  return Promoted || !Variant.Request.PromoteCalls
             ? Error::success()
             : decline("it has no indirect call with a usual target");
}

} // namespace warpheat

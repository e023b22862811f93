// A region's loops are in *outlined* functions, which its kernel hands to the
// runtime together with the numbers that they capture:
//
//   GPU:   captures[2] = n;  __kmpc_parallel_60(..., outlined, ..., captures)
//   host:  __kmpc_fork_call(..., outlined, lower, upper, n)
//
// Each outlined function is copied, and specialized for the constants that
// reach it. The runtime still receives the real values, so any path to the
// original, such as the wrapper of generic mode, stays correct.

#include "passes/openmp/Regions.h"

#include "passes/openmp/OpenMp.h"
#include "passes/variants/CopyKernel.h"
#include "passes/variants/HardwareMeaning.h"
#include "passes/variants/Pins.h"
#include "passes/variants/Steps.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/ProfDataUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace warpheat {

Function &copyRegion(Function &Kernel, const Twine &Name) {
  ValueToValueMapTy Map;
  // libomptarget finds the kernel's mode and limits by its name.
  Module &M = *Kernel.getParent();
  if (GlobalVariable *Old = environmentOf(Kernel)) {
    // A copy that was declined may have left this variable behind.
    const std::string NewName = (Name + EnvironmentSuffix).str();
    Map[Old] = M.getOrInsertGlobal(NewName, Old->getValueType(), [&] {
      auto *New = new GlobalVariable(
          M, Old->getValueType(), Old->isConstant(), Old->getLinkage(),
          Old->getInitializer(), NewName, nullptr, GlobalValue::NotThreadLocal,
          Old->getAddressSpace());
      New->copyAttributesFrom(Old);
      return New;
    });
  }
  Function &Copy = *CloneFunction(&Kernel, Map);
  Copy.setName(Name);
  return Copy;
}

namespace {

/// A call that hands an outlined function to the runtime.
struct Fork {
  Use *Outlined;
  /// The value passed for each captured parameter, or null if it is unknown.
  SmallVector<Value *> Captures;
};

class Specializer {
public:
  Specializer(Draft &Variant, const VariantJob &Job,
              FunctionAnalysisManager &FAM)
      : Variant(Variant), Job(Job), FAM(FAM) {}

  Error specialize(Function &Body, const FixedValues &Fixed);

  bool Unrolled = false;
  bool UsedWeights = false;

private:
  Function &copyOutlined(Function &Original);

  Draft &Variant;
  const VariantJob &Job;
  FunctionAnalysisManager &FAM;
};

} // namespace

/// Finds the values in the array of captures. Clang refills it before each
/// call, and nothing else writes to it, so an element's value is its last store
/// in the call's own block.
static void findCaptures(CallBase &Call, const Value *Array, Fork &Site) {
  const DataLayout &Layout = Call.getDataLayout();
  for (Instruction &Inst :
       make_range(Call.getParent()->begin(), Call.getIterator())) {
    auto *Store = dyn_cast<StoreInst>(&Inst);
    if (!Store || getUnderlyingObject(Store->getPointerOperand()) != Array)
      continue;
    int64_t Offset = 0;
    const bool IsKnown =
        GetPointerBaseWithConstantOffset(Store->getPointerOperand(), Offset,
                                         Layout) == Array;
    const uint64_t Index = Offset / sizeof(uint64_t);
    if (!IsKnown || Index >= Site.Captures.size() ||
        Layout.getTypeStoreSize(Store->getValueOperand()->getType()) !=
            sizeof(uint64_t))
      return Site.Captures.clear();
    Site.Captures[Index] = Store->getValueOperand();
  }
}

static std::optional<Fork> forkIn(Instruction &Inst) {
  if (const std::optional<ParallelCall> OnGpu = ParallelCall::of(Inst)) {
    Fork Site = {&OnGpu->get(ParallelCall::Region),
                 SmallVector<Value *>(OnGpu->region()->arg_size() -
                                      ParallelCall::FirstCapture)};
    findCaptures(*OnGpu->Call,
                 getUnderlyingObject(OnGpu->get(ParallelCall::Captures)), Site);
    return Site;
  }
  auto *Call = dyn_cast<CallBase>(&Inst);
  if (!Call ||
      !is_contained({"__kmpc_fork_call", "__kmpc_fork_teams"},
                    Call->getCalledOperand()->getName()) ||
      !isa<Function>(Call->getArgOperand(2)))
    return std::nullopt;
  return Fork{&Call->getArgOperandUse(2),
              SmallVector<Value *>(drop_begin(Call->args(), 3))};
}

/// Returns \p Passed as a constant if it depends only on \p Fixed, or else
/// null.
static Constant *evaluate(Value *Passed, const FixedValues &Fixed) {
  if (Constant *Known = Fixed.lookup(Passed))
    return Known;
  auto *Inst = dyn_cast_or_null<Instruction>(Passed);
  if (!Inst || !isa<CastInst, BinaryOperator>(Inst))
    return nullptr;
  SmallVector<Constant *> Operands;
  for (Value *Operand : Inst->operands()) {
    Operands.push_back(isa<Constant>(Operand) ? cast<Constant>(Operand)
                                              : evaluate(Operand, Fixed));
    if (!Operands.back())
      return nullptr;
  }
  return ConstantFoldInstOperands(Inst, Operands, Inst->getDataLayout());
}

Function &Specializer::copyOutlined(Function &Original) {
  Function *Profiled = Variant.Request.Weights && Job.Weighted
                           ? Job.Weighted->getFunction(Original.getName())
                           : nullptr;
  if (Profiled && Profiled->getFunctionType() == Original.getFunctionType() &&
      any_of(instructions(Profiled),
             [](const Instruction &Inst) { return hasBranchWeightMD(Inst); }))
    if (Function *Imported =
            importKernel(*Profiled, *Original.getParent(), Variant.Target)) {
      UsedWeights = true;
      return *Imported;
    }
  ValueToValueMapTy Map;
  return *CloneFunction(&Original, Map);
}

Error Specializer::specialize(Function &Body, const FixedValues &Fixed) {
  if (Error Declined = checkAssembly(Body, Variant.Target))
    return Declined;
  SmallVector<Fork> Forks;
  for (Instruction &Inst : instructions(Body))
    if (std::optional<Fork> Site = forkIn(Inst))
      Forks.push_back(std::move(*Site));

  for (const Fork &Site : Forks) {
    Function &Copy = copyOutlined(*cast<Function>(Site.Outlined->get()));
    giveHardwareMeaning(Copy, Variant.Target);
    FixedValues Passed;
    for (auto [Parameter, Capture] :
         zip(drop_begin(Copy.args(), ParallelCall::FirstCapture),
             Site.Captures))
      if (Constant *Bits =
              Capture ? evaluate(unpinned(Capture), Fixed) : nullptr;
          Bits && Parameter.getType()->isIntegerTy(64))
        Passed[&Parameter] = ConstantFoldLoadFromConst(
            Bits, Parameter.getType(), Body.getDataLayout());
    Passed.remove_if([](const auto &Pair) { return !Pair.second; });
    Site.Outlined->set(&Copy);
    if (Error Declined = specialize(Copy, Passed))
      return Declined;
  }

  for (const auto &[Read, Bits] : Fixed)
    Read->replaceAllUsesWith(Bits);
  FAM.invalidate(Body, PreservedAnalyses::none());
  Job.Simplify->run(Body, FAM);
  Draft Part = {Body, Variant.Request, Variant.Target, Variant.Built, true};
  // A loop around a fork only distributes chunks of iterations.
  if (Variant.Request.Unroll && Forks.empty())
    Unrolled |= !errorToBool(unrollLoops(Part, FAM));
  return Error::success();
}

Error specializeRegion(Draft &Variant, const VariantJob &Job,
                       FunctionAnalysisManager &FAM) {
  if (!Variant.Request.suitsRegions())
    return decline("this choice does not apply to OpenMP regions");
  KernelFields Fields = findFields(Variant.Body, 0, Variant.Target);
  Fields.remove_if([](const auto &Field) { return isShapeField(Field.first); });
  giveHardwareMeaning(Variant.Body, Variant.Target);
  Specializer Specialized(Variant, Job, FAM);
  if (Error Declined =
          Specialized.specialize(Variant.Body, assumeFields(Variant, Fields)))
    return Declined;
  if (Variant.Request.Weights && !Specialized.UsedWeights)
    return decline(
        "the profile has no matching counts for its parallel regions");
  if (Variant.Request.Unroll && !Specialized.Unrolled)
    return decline("it has no loop to unroll");
  if (!Specialized.UsedWeights && !Specialized.Unrolled &&
      Variant.Built.Assumed.Conditions.empty())
    return decline("it has no argument whose value can be assumed");
  return Error::success();
}

} // namespace warpheat

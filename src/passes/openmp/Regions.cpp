// A region's loops are in *outlined* functions, which its kernel hands to the
// runtime together with the numbers that they capture:
//
//   GPU:   captures[2] = n;  __kmpc_parallel_60(..., outlined, ..., captures)
//   host:  __kmpc_fork_call(..., outlined, lower, upper, n)
//
// Each gets a copy, with the constants that reach it. The runtime is still
// given the right values, so a way to the original, such as the wrapper of
// generic mode, stays right.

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
    // A copy that was declined has left one.
    const std::string Own = (Name + EnvironmentSuffix).str();
    Map[Old] = M.getOrInsertGlobal(Own, Old->getValueType(), [&] {
      auto *New = new GlobalVariable(M, Old->getValueType(), Old->isConstant(),
                                     Old->getLinkage(), Old->getInitializer(),
                                     Own, nullptr, GlobalValue::NotThreadLocal,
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
  /// By parameter; null where it is not plain what is passed.
  SmallVector<Value *> Captures;
};

class Specializer {
public:
  Specializer(Draft &Variant, const VariantJob &Job,
              FunctionAnalysisManager &FAM)
      : Variant(Variant), Job(Job), FAM(FAM) {}

  Error specialize(Function &Body, const FixedValues &Fixed);

  bool Unrolled = false;
  bool Weighed = false;

private:
  Function &copyOutlined(Function &Original);

  Draft &Variant;
  const VariantJob &Job;
  FunctionAnalysisManager &FAM;
};

} // namespace

/// Clang fills the array anew before each call, and nothing else writes to it.
/// So each slot's last store in the call's own block is the one.
static void findStored(CallBase &Call, const Value *Array, Fork &Found) {
  const DataLayout &Layout = Call.getDataLayout();
  for (Instruction &Step :
       make_range(Call.getParent()->begin(), Call.getIterator())) {
    auto *Store = dyn_cast<StoreInst>(&Step);
    if (!Store || getUnderlyingObject(Store->getPointerOperand()) != Array)
      continue;
    int64_t Offset = 0;
    const bool IsKnown =
        GetPointerBaseWithConstantOffset(Store->getPointerOperand(), Offset,
                                         Layout) == Array;
    const uint64_t Index = Offset / sizeof(uint64_t);
    if (!IsKnown || Index >= Found.Captures.size() ||
        Layout.getTypeStoreSize(Store->getValueOperand()->getType()) !=
            sizeof(uint64_t))
      return Found.Captures.clear();
    Found.Captures[Index] = Store->getValueOperand();
  }
}

static std::optional<Fork> forkIn(Instruction &Step) {
  if (const std::optional<ParallelCall> OnGpu = ParallelCall::of(Step)) {
    Fork Found = {&OnGpu->get(ParallelCall::Region),
                  SmallVector<Value *>(OnGpu->region()->arg_size() -
                                       ParallelCall::FirstCapture)};
    findStored(*OnGpu->Call,
               getUnderlyingObject(OnGpu->get(ParallelCall::Captures)), Found);
    return Found;
  }
  auto *Call = dyn_cast<CallBase>(&Step);
  if (!Call ||
      !is_contained({"__kmpc_fork_call", "__kmpc_fork_teams"},
                    Call->getCalledOperand()->getName()) ||
      !isa<Function>(Call->getArgOperand(2)))
    return std::nullopt;
  return Fork{&Call->getArgOperandUse(2),
              SmallVector<Value *>(drop_begin(Call->args(), 3))};
}

/// Returns the constant that \p Passed is made of fixed values, or else null.
static Constant *evaluate(Value *Passed, const FixedValues &Fixed) {
  if (Constant *Known = Fixed.lookup(Passed))
    return Known;
  auto *Made = dyn_cast_or_null<Instruction>(Passed);
  if (!Made || !isa<CastInst, BinaryOperator>(Made))
    return nullptr;
  SmallVector<Constant *> Operands;
  for (Value *Operand : Made->operands()) {
    Operands.push_back(isa<Constant>(Operand) ? cast<Constant>(Operand)
                                              : evaluate(Operand, Fixed));
    if (!Operands.back())
      return nullptr;
  }
  return ConstantFoldInstOperands(Made, Operands, Made->getDataLayout());
}

Function &Specializer::copyOutlined(Function &Original) {
  Function *Counted = Variant.Wanted.Weights && Job.Weighted
                          ? Job.Weighted->getFunction(Original.getName())
                          : nullptr;
  if (Counted && Counted->getFunctionType() == Original.getFunctionType() &&
      any_of(instructions(Counted),
             [](const Instruction &Step) { return hasBranchWeightMD(Step); }))
    if (Function *Imported =
            importKernel(*Counted, *Original.getParent(), Variant.Target)) {
      Weighed = true;
      return *Imported;
    }
  ValueToValueMapTy Map;
  return *CloneFunction(&Original, Map);
}

Error Specializer::specialize(Function &Body, const FixedValues &Fixed) {
  if (Error Declined = checkAssembly(Body, Variant.Target))
    return Declined;
  SmallVector<Fork> Forks;
  for (Instruction &Step : instructions(Body))
    if (std::optional<Fork> Found = forkIn(Step))
      Forks.push_back(std::move(*Found));

  for (const Fork &Next : Forks) {
    Function &Copy = copyOutlined(*cast<Function>(Next.Outlined->get()));
    giveHardwareMeaning(Copy, Variant.Target);
    FixedValues Passed;
    for (auto [Parameter, Given] :
         zip(drop_begin(Copy.args(), ParallelCall::FirstCapture),
             Next.Captures))
      if (Constant *Bits = Given ? evaluate(unpinned(Given), Fixed) : nullptr;
          Bits && Parameter.getType()->isIntegerTy(64))
        Passed[&Parameter] = ConstantFoldLoadFromConst(
            Bits, Parameter.getType(), Body.getDataLayout());
    Passed.remove_if([](const auto &Pair) { return !Pair.second; });
    Next.Outlined->set(&Copy);
    if (Error Declined = specialize(Copy, Passed))
      return Declined;
  }

  for (const auto &[Read, Bits] : Fixed)
    Read->replaceAllUsesWith(Bits);
  FAM.invalidate(Body, PreservedAnalyses::none());
  Job.Simplify->run(Body, FAM);
  Draft Own = {Body, Variant.Wanted, Variant.Target, Variant.Built, true};
  // A loop around a fork only deals out chunks.
  if (Variant.Wanted.Unroll && Forks.empty())
    Unrolled |= !errorToBool(unrollLoops(Own, FAM));
  return Error::success();
}

Error specializeRegion(Draft &Variant, const VariantJob &Job,
                       FunctionAnalysisManager &FAM) {
  if (!Variant.Wanted.suitsRegions())
    return decline("an OpenMP region has no such choice");
  KernelFields Fields = findFields(Variant.Body, 0, Variant.Target);
  Fields.remove_if([](const auto &Field) { return isShapeField(Field.first); });
  giveHardwareMeaning(Variant.Body, Variant.Target);
  Specializer Steps(Variant, Job, FAM);
  if (Error Declined =
          Steps.specialize(Variant.Body, assumeFields(Variant, Fields)))
    return Declined;
  if (Variant.Wanted.Weights && !Steps.Weighed)
    return decline("it has no parallel region with counts that fit it");
  if (Variant.Wanted.Unroll && !Steps.Unrolled)
    return decline("it has no loop to unroll");
  if (!Steps.Weighed && !Steps.Unrolled &&
      Variant.Built.Assumed.Conditions.empty())
    return decline("it has no number to assume");
  return Error::success();
}

} // namespace warpheat

// Clang's IR is full of promises that C++ makes for the programmer: no sum
// overflows, no function forgets to return, nothing else reaches a `restrict`
// pointer's memory. Working kernels break them, and get away with it because
// the compiler knows too little to make use of them. In a variant it knows
// more:
//
//   for (step = 1; step < blockDim.x; step *= 2) {   // s is restricted
//     v = s[t - step]; __syncthreads();
//     s[t] += v;       __syncthreads();
//   }
//
// Once blockDim.x is known and the loop is unrolled, `restrict` lets LLVM keep
// s[t] in a register, and the other threads never see it.
//
// So a copy first loses every promise that its machine code does not need,
// which leaves it as lifted PTX is from the start. What the guard checks is
// then all that the optimizer is told. Operations that have no defined form in
// LLVM are pinned instead; see Pins.cpp.

#include "passes/variants/HardwareMeaning.h"

#include "passes/target/GenericAddresses.h"
#include "passes/variants/Cooperation.h"
#include "passes/variants/Draft.h"
#include "passes/variants/Pins.h"
#include "passes/variants/ProgrammingModel.h"
#include "passes/variants/WideIndices.h"
#include "support/LiftedMarks.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace warpheat {

/// Marks a function from giveHardwareMeaning until finishVariants.
static constexpr StringLiteral CopyAttribute = "warpheat-copy";

/// Removes the attributes that LLVM inferred from the promises which the body
/// is about to lose.
static void forgetInferredRanges(Function &F) {
  for (const Attribute::AttrKind Inferred :
       {Attribute::Range, Attribute::NonNull, Attribute::NoFPClass}) {
    F.removeRetAttr(Inferred);
    for (Argument &Arg : F.args())
      Arg.removeAttr(Inferred);
  }
}

static void letArithmeticWrap(Instruction &Operation, const GpuTarget &Target) {
  auto *Call = dyn_cast<CallBase>(&Operation);
  // The ranges of indices and the like are the hardware's.
  if (Target.indexIn(Operation) || (Call && isGpuOperation(*Call)))
    return;
  // Fast-math flags choose the machine instructions for arithmetic.
  if (!isa<FPMathOperator>(Operation) ||
      !isa<BinaryOperator, CallBase>(Operation))
    Operation.dropPoisonGeneratingAnnotations();
  for (const unsigned Promise : {LLVMContext::MD_noundef, LLVMContext::MD_tbaa,
                                 LLVMContext::MD_tbaa_struct})
    Operation.setMetadata(Promise, nullptr);
  if (Call && Call->getIntrinsicID() == Intrinsic::abs)
    Call->setArgOperand(1, ConstantInt::getFalse(Call->getContext()));
}

/// A variable that was never set holds some number. A branch on LLVM's `undef`
/// lets it delete the code around it.
static void defineUnsetValues(Instruction &Operation) {
  // Vectors and aggregates are built by filling in a `poison` value.
  if (!isa<InsertElementInst, InsertValueInst, ShuffleVectorInst>(Operation))
    for (Use &Operand : Operation.operands())
      if (isa<UndefValue>(Operand))
        Operand.set(Constant::getNullValue(Operand->getType()));

  // LLVM also folds a read outside a local array or a table to `undef`.
  auto *Load = dyn_cast<LoadInst>(&Operation);
  if (!Load || Load->getType()->isPointerTy())
    return;
  const Value *Object = getUnderlyingObject(Load->getPointerOperand(), 0);
  const auto *Table = dyn_cast<GlobalVariable>(Object);
  if (!isa<AllocaInst>(Object) && !(Table && Table->isConstant()))
    return;
  auto *Frozen = new FreezeInst(Load, "", std::next(Load->getIterator()));
  Load->replaceUsesWithIf(
      Frozen, [&](const Use &Used) { return Used.getUser() != Frozen; });
}

/// A missing `return` leaves `unreachable`, or an assumption that the branch to
/// it is not taken. A thread that gets there just ends.
static void defineMissingReturns(Function &F) {
  for (Instruction &Inst : make_early_inc_range(instructions(F))) {
    if (isa<AssumeInst>(Inst) && !cast<AssumeInst>(Inst).hasOperandBundles()) {
      Inst.eraseFromParent();
      continue;
    }
    const auto *Before = dyn_cast_or_null<CallBase>(Inst.getPrevNode());
    if (!isa<UnreachableInst>(Inst) || (Before && Before->doesNotReturn()))
      continue;
    Type *Result = F.getReturnType();
    ReturnInst::Create(F.getContext(),
                       Result->isVoidTy() ? nullptr
                                          : Constant::getNullValue(Result),
                       Inst.getIterator());
    Inst.eraseFromParent();
  }
  F.removeFnAttr(Attribute::NoReturn);
}

/// Drops `restrict`, since other threads reach the same memory through pointers
/// of their own.
static void forgetRestrict(Function &F) {
  for (Argument &Arg : F.args())
    Arg.removeAttr(Attribute::NoAlias);
  for (Instruction &Inst : make_early_inc_range(instructions(F))) {
    Inst.setMetadata(LLVMContext::MD_alias_scope, nullptr);
    Inst.setMetadata(LLVMContext::MD_noalias, nullptr);
    if (isa<NoAliasScopeDeclInst>(Inst))
      Inst.eraseFromParent();
  }
}

/// Makes the statement what it would be with `volatile` and "memory".
static void keepInPlace(CallBase &Call) {
  const auto &Old = *cast<InlineAsm>(Call.getCalledOperand());
  std::string Constraints = Old.getConstraintString().str();
  if (!Old.getConstraintString().contains("~{memory}"))
    Constraints += Constraints.empty() ? "~{memory}" : ",~{memory}";
  Call.setCalledOperand(InlineAsm::get(
      Old.getFunctionType(), Old.getAsmString(), Constraints,
      /*hasSideEffects=*/true, Old.isAlignStack(), Old.getDialect()));
  Call.removeFnAttr(Attribute::Memory);

  // LLVM inferred these attributes from the statement's declared effects.
  Function &F = *Call.getFunction();
  F.removeFnAttr(Attribute::Memory);
  for (Argument &Arg : F.args())
    if (!Arg.hasPointeeInMemoryValueAttr())
      for (const Attribute::AttrKind Inferred :
           {Attribute::ReadNone, Attribute::ReadOnly, Attribute::WriteOnly})
        Arg.removeAttr(Inferred);
}

static void keepAssemblyInOrder(Function &F, const GpuTarget &Target) {
  // If one statement declares a register, any other statement may use it.
  const bool SharesNames = any_of(instructions(F), [&](Instruction &Inst) {
    return Target.declaresNames(Inst);
  });
  for (Instruction &Inst : instructions(F)) {
    auto *Call = dyn_cast<CallBase>(&Inst);
    if (!Call || !Call->isInlineAsm())
      continue;
    if (SharesNames || hidesEffects(*Call, Target))
      keepInPlace(*Call);
    if (SharesNames)
      Call->setCannotMerge();
    // The plain build may have had no reason to unroll the loop around it.
    if (Target.declaresNames(Inst))
      Call->setCannotDuplicate();
  }
}

void protectFromInlining(Function &F, const GpuTarget &Target) {
  keepAssemblyInOrder(F, Target);
  if (Cooperation::of(F, Target).Synchronizes)
    forgetRestrict(F);
  pinUndefinedOperations(F);
}

void giveHardwareMeaning(Function &Copy, const GpuTarget &Target) {
  Copy.addFnAttr(CopyAttribute);
  if (!Copy.hasFnAttribute(LiftedAttribute)) {
    // An address may be a null pointer plus a number.
    Copy.addFnAttr(Attribute::NullPointerIsValid);
    widenAsBackEndWould(Copy);
    forgetInferredRanges(Copy);
    defineMissingReturns(Copy);
    for (Instruction &Inst : instructions(Copy)) {
      letArithmeticWrap(Inst, Target);
      defineUnsetValues(Inst);
    }
    protectFromInlining(Copy, Target);
  }
  pinFloatOperations(Copy, Target);
}

void keepLoadsAfterWait(Function &Copy, const GpuTarget &Target) {
  if (Cooperation::of(Copy, Target).StartsEarly)
    for (Instruction &Inst : instructions(Copy))
      Inst.setMetadata(LLVMContext::MD_invariant_load, nullptr);
}

Error checkAssembly(Function &Copy, const GpuTarget &Target) {
  // The back end may lay blocks out in any order, and a variant may lose some.
  for (const BasicBlock &Block : Copy)
    if (sum_of(map_range(Block, [&](const Instruction &Inst) {
          return Target.scopesOpenedBy(Inst);
        })) != 0)
      return decline("its inline assembly opens a scope around a branch");
  if (Cooperation::of(Copy, Target).CalleeHidesAccess)
    return decline("a function that it calls accesses memory in inline "
                   "assembly that is not volatile");
  return Error::success();
}

void finishVariants(Module &M, const GpuTarget &Target) {
  lowerPins(M, Target);
  const bool MayBeNarrowed = M.getTargetTriple().isNVPTX() &&
                             GpuTarget::modelOf(M).mayKeepAddressesGeneric();
  FunctionAnalysisManager Unused;
  for (Function &F : M) {
    if (MayBeNarrowed && F.hasFnAttribute(CopyAttribute))
      KeepAddressesGeneric::run(F, Unused);
    F.removeFnAttr(CopyAttribute);
  }
}

} // namespace warpheat

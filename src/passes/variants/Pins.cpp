// A variant has constants where the generic kernel has none, and compilers do
// not fold all operations to the GPU's result:
//
//   1 << 32, x / 0   LLVM deletes the code around them; a GPU gives a number
//   unsigned(-2.0f)  the same, where a GPU gives 0
//   rsqrtf(3.0f)     ptxas rounds a constant's root better than the GPU does
//   x * 1.0f         the GPU flushes denormals, and makes every NaN the same
//   0.0f / 0.0f      they pick different NaNs
//
// Nobody can tell beforehand which operands will become constants, since
// unrolling, known bits and reshaping all make new ones. So before anything is
// assumed, each such operand goes through a *pin*: a call that returns its
// argument, though LLVM does not know that.
//
//   shl i32 %x, %n    ->    shl i32 (pin %x), (pin %n)
//
// LLVM learns nothing of the operation, whatever it learns of %n. It is still
// the generic kernel's operation, and gets the same machine instruction. So no
// model of any GPU is needed: NVIDIA's shifts go on clamping, and AMD's
// masking.
//
// Between LLVM's passes, an operation that has become provably safe loses its
// pins, and is then optimized like any other. LowerPins.cpp compiles the rest.

#include "passes/variants/Pins.h"

#include "passes/variants/Cooperation.h"
#include "passes/variants/PinHazards.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/KnownBits.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace warpheat::pins;

namespace warpheat {

/// With the "llvm." prefix, LLVM's cost models count a pin as one instruction,
/// and not as a call.
static constexpr StringLiteral PinNames[] = {
    "llvm.warpheat.pin.undefined.", "llvm.warpheat.pin.approximate.",
    "llvm.warpheat.pin.special.", "llvm.warpheat.pin.copied."};

std::optional<Hazard> pins::hazardOfPin(const Function &Callee) {
  for (const auto [Index, Name] : enumerate(PinNames))
    if (Callee.getName().starts_with(Name))
      return static_cast<Hazard>(Index);
  return std::nullopt;
}

std::optional<Hazard> pins::hazardOf(const Value &Pin) {
  const auto *Call = dyn_cast<CallInst>(&Pin);
  const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  return Callee ? hazardOfPin(*Callee) : std::nullopt;
}

bool isPin(const Value &Value) { return hazardOf(Value).has_value(); }

unsigned sizeWithoutPins(const BasicBlock &Block) {
  return count_if(Block, std::not_fn(isPin));
}

Value *unpinned(Value *Operand) {
  while (isPin(*Operand))
    Operand = cast<CallInst>(Operand)->getArgOperand(0);
  return Operand;
}

static void pin(Use &Operand, Hazard Reason) {
  Type *Ty = Operand->getType();
  if (hazardOf(*Operand) == Reason ||
      !(Ty->isIntOrIntVectorTy() || Ty->isFPOrFPVectorTy()))
    return;
  IRBuilder<> B(cast<Instruction>(Operand.getUser()));
  std::string Name = PinNames[static_cast<unsigned>(Reason)].str();
  raw_string_ostream(Name) << *Ty;
  erase_if(Name, [](char Letter) { return is_contained("< >", Letter); });
  auto *Pin = cast<Function>(B.GetInsertBlock()
                                 ->getModule()
                                 ->getOrInsertFunction(Name, Ty, Ty)
                                 .getCallee());
  Pin->setDoesNotAccessMemory();
  for (const Attribute::AttrKind Harmless :
       {Attribute::NoUnwind, Attribute::WillReturn, Attribute::NoSync,
        Attribute::NoFree, Attribute::NoCallback, Attribute::Speculatable})
    Pin->addFnAttr(Harmless);
  Operand.set(B.CreateCall(Pin, Operand.get()));
}

void pinStoredValue(StoreInst &Store) {
  pin(Store.getOperandUse(0), Hazard::Copied);
}

static User::op_range inputsOf(Instruction &Operation) {
  auto *Call = dyn_cast<CallBase>(&Operation);
  return Call ? Call->args() : Operation.operands();
}

static bool isCastInRange(const Instruction &Cast, Value *Float) {
  auto *Known = dyn_cast<Constant>(Float);
  const Constant *Result =
      Known ? ConstantFoldCastOperand(Cast.getOpcode(), Known, Cast.getType(),
                                      Cast.getDataLayout())
            : nullptr;
  return Result && isGuaranteedNotToBeUndefOrPoison(Result);
}

/// Returns true if \p Operation is defined for every value of its operands.
/// What only a branch proves does not count, since LLVM may move the operation
/// above it.
static bool isDefined(Instruction &Operation) {
  const DataLayout &Layout = Operation.getDataLayout();
  auto Input = [&](unsigned Index) {
    return unpinned(Operation.getOperand(Index));
  };
  if (Operation.isShift())
    return computeKnownBits(Input(1), Layout)
        .getMaxValue()
        .ult(Operation.getType()->getScalarSizeInBits());
  if (isa<FPToSIInst, FPToUIInst>(Operation))
    return isCastInRange(Operation, Input(0));
  if (match(&Operation, m_Intrinsic<Intrinsic::ctlz>(m_Value(), m_One())) ||
      match(&Operation, m_Intrinsic<Intrinsic::cttz>(m_Value(), m_One())))
    return isKnownNonZero(Input(0), Layout);
  if (!Operation.isIntDivRem())
    return true;
  // The most negative integer divided by -1 overflows.
  const bool MayOverflow =
      is_contained({Instruction::SDiv, Instruction::SRem},
                   Operation.getOpcode()) &&
      computeKnownBits(Input(1), Layout).Zero.isZero() &&
      computeKnownBits(Input(0), Layout).getSignedMinValue().isMinSignedValue();
  return !MayOverflow && isKnownNonZero(Input(1), Layout);
}

/// Returns the operand that picks a vector's element, or null.
static Use *elementIndexOf(Instruction &Operation) {
  return isa<ExtractElementInst, InsertElementInst>(Operation) &&
                 !isa<Constant>(Operation.operands().end()[-1])
             ? Operation.op_end() - 1
             : nullptr;
}

/// LLVM infers a range for a function's result from the promises in its body.
static void hideInferredRange(CallInst &Call) {
  const Function *Callee = Call.getCalledFunction();
  if (!Callee || Callee->isDeclaration() ||
      !(Callee->hasRetAttribute(Attribute::Range) ||
        Callee->hasRetAttribute(Attribute::NoFPClass)))
    return;
  auto *Hidden = new FreezeInst(&Call, "", std::next(Call.getIterator()));
  Call.replaceUsesWithIf(
      Hidden, [&](const Use &Used) { return Used.getUser() != Hidden; });
  pin(Hidden->getOperandUse(0), Hazard::Undefined);
}

void pinUndefinedOperations(Function &F) {
  for (Instruction &Operation : instructions(F)) {
    if (Use *Index = elementIndexOf(Operation))
      pin(*Index, Hazard::Undefined);
    if (auto *Call = dyn_cast<CallInst>(&Operation))
      hideInferredRange(*Call);
    if (!isDefined(Operation))
      for (Use &Operand : inputsOf(Operation))
        // A flag of an intrinsic must stay a literal.
        if (!isa<CallBase>(Operation) || Operand.getOperandNo() == 0)
          pin(Operand, Hazard::Undefined);
  }
}

bool pins::mayBeConstant(const Value *Operand, const Values &MayBeConstant) {
  return isa<Constant>(Operand) || MayBeConstant.contains(Operand);
}

/// Returns true if \p Arg, or what it points to, may still become a constant.
static bool mayBeReplaced(const Argument &Arg, Stage Now) {
  return Now == Stage::BeforeAssuming ||
         (Now == Stage::Optimizing && !Arg.getParent()->hasKernelCallingConv());
}

static bool mayGiveConstant(const Instruction &Inst,
                            const Values &MayBeConstant, Stage Now) {
  auto May = [&](const Value *Operand) {
    return isa<InlineAsm>(Operand) || mayBeConstant(Operand, MayBeConstant);
  };
  // Folding a branch or unrolling a loop can pick one operand of a phi or
  // select.
  if (isa<PHINode, SelectInst>(Inst))
    return any_of(drop_begin(Inst.operands(), isa<SelectInst>(Inst)), May);
  // Ranges and known bits can make a constant of any integer.
  if (isa<SIToFPInst, UIToFPInst>(Inst) && Now != Stage::Finished)
    return true;
  if (const auto *Load = dyn_cast<LoadInst>(&Inst)) {
    // A local array may become registers, and a table may be read early.
    const Value *Object = getUnderlyingObject(Load->getPointerOperand(), 0);
    if (const auto *Table = dyn_cast<GlobalVariable>(Object))
      return Table->isConstant() &&
             (Now != Stage::Finished || May(Load->getPointerOperand()));
    if (const auto *Arg = dyn_cast<Argument>(Object))
      return mayBeReplaced(*Arg, Now) &&
             (Arg->hasPointeeInMemoryValueAttr() ||
              !Arg->getParent()->hasKernelCallingConv());
    return isa<AllocaInst>(Object);
  }
  // A call without arguments reads an index, which may be assumed.
  if (const auto *Call = dyn_cast<CallBase>(&Inst); Call && Call->arg_empty())
    return Now != Stage::Finished;
  return all_of(Inst.operands(), May);
}

Values pins::findMayBeConstant(Function &F, Stage Now) {
  Values MayBeConstant;
  for (const Argument &Arg : F.args())
    if (mayBeReplaced(Arg, Now))
      MayBeConstant.insert(&Arg);
  for (bool Grew = true; std::exchange(Grew, false);)
    for (const Instruction &Inst : instructions(F))
      if (!MayBeConstant.contains(&Inst) &&
          mayGiveConstant(Inst, MayBeConstant, Now))
        Grew = MayBeConstant.insert(&Inst).second;
  return MayBeConstant;
}

static bool isApproximate(const Instruction &Operation,
                          const GpuTarget &Target) {
  const auto *Call = dyn_cast<CallBase>(&Operation);
  if (isa<FPMathOperator>(Operation) && Operation.hasApproxFunc() &&
      (Call || Operation.getOpcode() == Instruction::FDiv))
    return true;
  if (Operation.hasMetadata(LLVMContext::MD_fpmath))
    return true;
  // ptxas or the link may inline a callee.
  return Call && (!(isGpuOperation(*Call) || isa<IntrinsicInst>(Call)) ||
                  Target.isApproximate(*Call));
}

static bool isAssembly(const Instruction &Operation) {
  const auto *Call = dyn_cast<CallBase>(&Operation);
  return Call && Call->isInlineAsm();
}

/// Lifted code has inline PTX for arithmetic that flushes denormals, or has
/// another rounding mode.
static bool isFloatArithmetic(const Instruction &Operation) {
  return Operation.getType()->isFPOrFPVectorTy() &&
         !Operation.mayReadOrWriteMemory() && !isPin(Operation) &&
         (isAssembly(Operation) || isa<BinaryOperator, UnaryOperator, FPExtInst,
                                       FPTruncInst, IntrinsicInst>(Operation));
}

static bool hasElement(const Constant &Numbers,
                       function_ref<bool(const APFloat &)> Matches) {
  if (const auto *Number = dyn_cast<ConstantFP>(&Numbers))
    return Matches(Number->getValue());
  if (const auto *Vector = dyn_cast<FixedVectorType>(Numbers.getType()))
    return any_of(seq(Vector->getNumElements()), [&](unsigned Index) {
      const Constant *Element = Numbers.getAggregateElement(Index);
      return !Element || hasElement(*Element, Matches);
    });
  return isa<UndefValue>(Numbers);
}

/// With -ffast-math, LLVM treats an infinity as undefined.
static bool isSpecial(const Constant &Numbers, const Instruction &Operation) {
  return hasElement(Numbers, [&](const APFloat &Number) {
    return Number.isNaN() || Number.isDenormal() ||
           (Number.isInfinity() && isa<FPMathOperator>(Operation) &&
            Operation.hasNoInfs());
  });
}

/// Returns true if \p Known is special, or would let LLVM drop the operation.
static bool isHarmful(const Constant &Known, const Use &Operand) {
  const auto &Operation = *cast<Instruction>(Operand.getUser());
  return isSpecial(Known, Operation) ||
         hasElement(Known, [&](const APFloat &Number) {
           const bool IsRight = Operand.getOperandNo() == 1;
           const bool IsOne = abs(Number).isExactlyValue(1);
           switch (Operation.getOpcode()) {
           case Instruction::FAdd:
             return Number.isNegZero();
           case Instruction::FSub:
             return IsRight ? Number.isPosZero() : Number.isNegZero();
           case Instruction::FMul:
             return IsOne;
           case Instruction::FDiv:
             return IsRight && IsOne;
           default:
             return IsOne && isAssembly(Operation);
           }
         });
}

/// Returns true if each constant that \p Operand can become is known, and is
/// harmless beside an operand that varies. A sum that starts at zero is an
/// example.
static bool staysHarmless(const Use &Operand, const Values &MayBeConstant) {
  SmallSetVector<Value *, 8> Choices;
  Choices.insert(unpinned(Operand));
  for (size_t I = 0; I < Choices.size(); ++I) {
    Value *Choice = Choices[I];
    if (!mayBeConstant(Choice, MayBeConstant))
      continue;
    if (isa<PHINode, SelectInst>(Choice))
      Choices.insert_range(drop_begin(cast<User>(Choice)->operand_values(),
                                      isa<SelectInst>(Choice)));
    else if (!isa<Constant>(Choice) ||
             isHarmful(*cast<Constant>(Choice), Operand))
      return false;
  }
  return true;
}

/// Returns true if all operands are constants, and folding gives the GPU's
/// result.
static bool foldsExactly(Instruction &Operation) {
  // ptxas folds inline PTX, and only a zero or an infinity can give a NaN.
  if (isAssembly(Operation))
    return all_of(inputsOf(Operation), [](Value *Input) {
      const auto *Known = dyn_cast<Constant>(unpinned(Input));
      return Known && !hasElement(*Known, std::not_fn(&APFloat::isNormal));
    });
  SmallVector<Constant *> Operands;
  for (Value *Operand : Operation.operands()) {
    auto *Known = dyn_cast<Constant>(unpinned(Operand));
    if (!Known || isSpecial(*Known, Operation))
      return false;
    Operands.push_back(Known);
  }
  const Constant *Result =
      ConstantFoldInstOperands(&Operation, Operands, Operation.getDataLayout());
  return !Result || !isSpecial(*Result, Operation);
}

/// Returns true if this operand of exact floating-point arithmetic needs a pin.
static bool needsPin(const Use &Operand, const Values &MayBeConstant) {
  auto &Operation = *cast<Instruction>(Operand.getUser());
  if (any_of(inputsOf(Operation), [&](Value *Input) {
        return !mayBeConstant(unpinned(Input), MayBeConstant);
      }))
    return !staysHarmless(Operand, MayBeConstant);
  // The pin of an operand that is not yet known is enough to stop the folding.
  const auto *Known = dyn_cast<Constant>(unpinned(Operand));
  if (Known && !isHarmful(*Known, Operand) &&
      any_of(inputsOf(Operation), [](Value *Input) {
        return isPin(*Input) && !isa<Constant>(unpinned(Input));
      }))
    return false;
  return !foldsExactly(Operation);
}

/// Returns the values that are computed from literals alone, such as
/// `__expf(rsqrtf(0.5f))`. LLVM may not fold them, but ptxas then does, for the
/// generic kernel too.
static Values findLiteralResults(Function &F) {
  Values FromLiterals;
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F))
    for (Instruction &Inst : *Block)
      if (!isa<PHINode, AllocaInst>(Inst) && !Inst.mayReadOrWriteMemory() &&
          !isPin(Inst) && !inputsOf(Inst).empty() &&
          all_of(inputsOf(Inst), [&](const Value *Input) {
            return mayBeConstant(Input, FromLiterals);
          }))
        FromLiterals.insert(&Inst);
  return FromLiterals;
}

void pinFloatOperations(Function &F, const GpuTarget &Target) {
  const Values FromLiterals = findLiteralResults(F);
  const Values MayBeConstant = findMayBeConstant(F, Stage::BeforeAssuming);
  SmallVector<std::pair<Use *, Hazard>> ToPin;
  for (Instruction &Operation : instructions(F)) {
    const bool Approximate = isApproximate(Operation, Target);
    if (isPin(Operation) || !(Approximate || isFloatArithmetic(Operation)))
      continue;
    for (Use &Operand : inputsOf(Operation)) {
      // The generic kernel has its literals folded too.
      if (mayBeConstant(Operand, FromLiterals) ||
          (!Operand->getType()->isFPOrFPVectorTy() &&
           (!Approximate || isa<IntrinsicInst>(Operation))))
        continue;
      if (Approximate)
        ToPin.emplace_back(&Operand, Hazard::Approximate);
      else if (needsPin(Operand, MayBeConstant))
        ToPin.emplace_back(&Operand, Hazard::SpecialFloat);
    }
  }
  for (const auto [Operand, Reason] : ToPin)
    pin(*Operand, Reason);
}

static bool canRelease(const Use &Operand, const Values &MayBeConstant) {
  auto &Operation = *cast<Instruction>(Operand.getUser());
  // LLVM tests a sum for NaN by testing its terms, which no pin need prevent.
  if (hazardOf(*Operand) == Hazard::SpecialFloat)
    return isa<FCmpInst>(Operation) ||
           (isFloatArithmetic(Operation) && !needsPin(Operand, MayBeConstant));
  // LLVM may have put a phi or select between a pin and its operation.
  return hazardOf(*Operand) == Hazard::Undefined &&
         (Operation.isShift() || Operation.isIntDivRem() ||
          isa<FPToSIInst, FPToUIInst, IntrinsicInst>(Operation)) &&
         isDefined(Operation);
}

void pins::release(Function &F, const Values &MayBeConstant) {
  SmallVector<WeakTrackingVH> Replaced;
  // In this order, one run follows a constant through a chain of operations.
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F))
    for (Instruction &Operation : *Block) {
      for (Use &Operand : Operation.operands())
        if (canRelease(Operand, MayBeConstant)) {
          Replaced.emplace_back(Operand.get());
          Operand.set(cast<CallInst>(Operand)->getArgOperand(0));
        }
      if (Constant *Result =
              ConstantFoldInstruction(&Operation, F.getDataLayout())) {
        Replaced.emplace_back(&Operation);
        Operation.replaceAllUsesWith(Result);
      }
    }
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Replaced);
}

PreservedAnalyses ReleasePins::run(Function &F,
                                   FunctionAnalysisManager & /*FAM*/) {
  if (none_of(instructions(F), isPin))
    return PreservedAnalyses::all();
  release(F, findMayBeConstant(F, Stage::Optimizing));
  return PreservedAnalyses::allInSet<CFGAnalyses>();
}

} // namespace warpheat

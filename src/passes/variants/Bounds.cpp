// The pieces of a pool lie in one allocation, so the driver cannot say where
// one ends. But most kernels show how far they go:
//
//   int i = blockIdx.x * blockDim.x + threadIdx.x;
//   if (i < n) out[i] = in[i] + in[i + 1];
//
// Here `out` is touched at the bytes from 0 to 4 * n - 1, and `in` to 4 * n
// + 3. Each address is followed back to fields and indices, and the arithmetic
// on the way becomes steps in interval arithmetic, which the guard runs for
// each launch. A number is narrowed by the branches that must have been taken
// to reach the access (see BranchFacts.cpp). Nothing is taken on trust: a
// number from memory may be any number, and sums may wrap.
//
// A loop's variable is bounded in one of two ways. If the loop compares it with
// a limit, the guess is that it lies between its start and that limit, and the
// guard checks that one more iteration keeps it there. Otherwise it must grow
// by equal steps, in a loop whose trip count is known.

#include "passes/variants/Bounds.h"

#include "passes/target/PtxDivisions.h"
#include "passes/variants/BoundsProgram.h"
#include "passes/variants/BranchFacts.h"
#include "passes/variants/Pins.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/MemoryLocation.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using warpheat::abi::BoundOp;

namespace warpheat {

namespace {

using Bound = BoundsProgram::Bound;

class Bounder {
public:
  Bounder(const Draft &Variant, const KernelFields &Fields,
          FunctionAnalysisManager &FAM);

  /// Bounds an integer, or a pointer's distance from its origin.
  Bound bound(Value *Number, const BranchFact *Known);

  BoundsProgram Program;
  SearchBudget Budget;
  BranchFacts Facts;

private:
  Bound narrow(Bound Values, CmpInst::Predicate Holds, Bound Other);
  Bound narrowBy(const BranchFact &Known, Value *Number, Bound Values);
  Bound compute(Value *Number, const BranchFact *Known);
  Bound boundField(Field Of, const Value &Read);
  Bound boundIndex(Index Read);
  Bound boundAddress(GEPOperator &Address, const BranchFact *Known);
  Bound boundArithmetic(Instruction &Inst, const BranchFact *Known);
  Bound boundSelect(Instruction &Inst, const BranchFact *Known);
  Bound boundPhi(PHINode &Phi);
  std::optional<Bound> boundByLimit(PHINode &Phi, Bound Start,
                                    const BasicBlock *Latch);
  Bound boundByTripCount(PHINode &Phi, Bound Start, const Loop &Enclosing);
  Bound boundEvolution(const SCEV *Number, const BranchFact *Known);
  Bound widenWithZeros(Bound Values, unsigned Bits);

  const Draft &Variant;
  LoopInfo &Loops;
  ScalarEvolution &Evolution;
  const FieldsByRead FieldOf;
  /// The bounds found so far. They hold only under the guesses in Assumed, and
  /// are dropped with them.
  DenseMap<std::pair<const Value *, const BranchFact *>, Bound> Bounds;
  /// The current guess for each phi that is being bounded.
  DenseMap<const Value *, Bound> Assumed;
};

} // namespace

Bounder::Bounder(const Draft &Variant, const KernelFields &Fields,
                 FunctionAnalysisManager &FAM)
    : Facts(FAM.getResult<DominatorTreeAnalysis>(Variant.Body), Budget),
      Variant(Variant), Loops(FAM.getResult<LoopAnalysis>(Variant.Body)),
      Evolution(FAM.getResult<ScalarEvolutionAnalysis>(Variant.Body)),
      FieldOf(fieldsByRead(Fields)) {}

Bound Bounder::narrow(Bound Values, CmpInst::Predicate Holds, Bound Other) {
  if (Holds == CmpInst::ICMP_NE)
    return Program.apply(BoundOp::NotEqual, Values, Other);
  if (Holds == CmpInst::ICMP_EQ)
    return narrow(narrow(Values, CmpInst::ICMP_SLE, Other), CmpInst::ICMP_SGE,
                  Other);
  const bool IsBelow = ICmpInst::isLT(Holds) || ICmpInst::isLE(Holds);
  if (CmpInst::isStrictPredicate(Holds))
    Other =
        Program.apply(BoundOp::Add, Other, Program.number(IsBelow ? -1 : 1));
  if (CmpInst::isSigned(Holds))
    return Program.apply(IsBelow ? BoundOp::AtMost : BoundOp::AtLeast, Values,
                         Other);
  return Program.apply(IsBelow ? BoundOp::AtMostUnsigned
                               : BoundOp::AtLeastUnsigned,
                       Values, Other);
}

Bound Bounder::narrowBy(const BranchFact &Known, Value *Number, Bound Values) {
  if (const auto Compared = comparisonOf(Number, Known))
    return narrow(Values, Compared->first,
                  bound(Compared->second, Known.Earlier));
  // LLVM writes `x > 0 && x < 19` as one comparison, of `x - 1`.
  const APInt *Added = nullptr;
  if (!match(Known.Left, m_Add(m_Specific(Number), m_APInt(Added))))
    return Values;
  const unsigned Bits = Added->getBitWidth();
  const Bound Sum = narrow(Program.unknown(Bits), Known.Holds,
                           bound(Known.Right, Known.Earlier));
  const Bound Allowed = Program.apply(
      BoundOp::Subtract, Sum, Program.number(Added->getSExtValue()), Bits);
  return narrow(Values, CmpInst::ICMP_EQ, Allowed);
}

Bound Bounder::bound(Value *Number, const BranchFact *Known) {
  const unsigned Bits = intervalWidthOf(Number->getType());
  if (const auto *Literal = dyn_cast<ConstantInt>(Number); Literal && Bits != 0)
    return Program.number(Literal->getSExtValue());
  if (const auto Cached = Bounds.find({Number, Known}); Cached != Bounds.end())
    return Cached->second;
  if (Bits == 0 || Budget.isExhausted())
    return Program.unknown(Bits == 0 ? 64 : Bits);
  const SaveAndRestore Deeper(Budget.Depth, Budget.Depth + 1);
  Bound Values = compute(Number, Known);
  // A field has one value, which the guard knows.
  for (const BranchFact *Condition = Known;
       Condition && !FieldOf.contains(Number); Condition = Condition->Earlier)
    Values = narrowBy(*Condition, Number, Values);
  return Bounds[{Number, Known}] = Values;
}

Bound Bounder::boundField(Field Of, const Value &Read) {
  const unsigned Bits = intervalWidthOf(Read.getType());
  // A bool has one bit of its byte, so that true is -1 when read as signed.
  return Bits == 8U * Of.Size ? Program.field(Of)
                              : Program.apply(BoundOp::Add, Program.field(Of),
                                              Program.number(0), Bits);
}

Bound Bounder::boundIndex(Index Read) {
  const int64_t Threads = Variant.Block[Read.Axis];
  if (Read.Of == Index::Thread)
    return Program.constant({0, Threads - 1});
  if (Read.Of == Index::BlockSize)
    return Program.number(Threads);
  const auto Fixed = Variant.Request.Values.find(ShapeFields[Read.Axis]);
  const Bound Blocks =
      Fixed != Variant.Request.Values.end() && Fixed->second.isExact()
          ? Program.number(Fixed->second.Min)
          : Program.field(abi::shapeField(Read.Axis));
  if (Read.Of == Index::GridSize)
    return Blocks;
  return Program.apply(BoundOp::Either, Program.number(0),
                       Program.apply(BoundOp::Add, Blocks, Program.number(-1)));
}

Bound Bounder::widenWithZeros(Bound Values, unsigned Bits) {
  return Bits >= 64 ? Values
                    : Program.apply(BoundOp::And, Values,
                                    Program.number(maxIntN(Bits + 1)));
}

Bound Bounder::boundAddress(GEPOperator &Address, const BranchFact *Known) {
  SmallMapVector<Value *, APInt, 4> Indices;
  APInt Offset(64, 0);
  const DataLayout &Layout = Variant.Body.getDataLayout();
  if (Layout.getIndexTypeSizeInBits(Address.getType()) != 64 ||
      !Address.collectOffset(Layout, 64, Indices, Offset))
    return Program.unknown(64);
  Bound Sum = bound(Address.getPointerOperand(), Known);
  for (const auto &[Number, Scale] : Indices)
    Sum = Program.apply(BoundOp::Add, Sum,
                        Program.apply(BoundOp::Multiply, bound(Number, Known),
                                      Program.number(Scale.getSExtValue())));
  return Offset.isZero() ? Sum
                         : Program.apply(BoundOp::Add, Sum,
                                         Program.number(Offset.getSExtValue()));
}

/// Matches a division or a remainder. That includes `a - a / b * b`, whose two
/// terms must not be bounded separately.
static std::optional<IntegerDivision> divisionOrRemainder(Instruction &Inst) {
  Value *Dividend = nullptr;
  Value *Left = nullptr;
  Value *Right = nullptr;
  auto Multiplies = [&](Value *Quotient, Value *Divisor) {
    const std::optional<IntegerDivision> Inner = integerDivision(*Quotient);
    return Inner && !Inner->IsRemainder &&
           unpinned(Inner->Dividend) == unpinned(Dividend) &&
           unpinned(Inner->Divisor) == unpinned(Divisor);
  };
  if (match(&Inst,
            m_Sub(m_Value(Dividend), m_Mul(m_Value(Left), m_Value(Right)))))
    for (const auto &[Quotient, Divisor] :
         {std::pair(Left, Right), std::pair(Right, Left)})
      if (Multiplies(Quotient, Divisor))
        return IntegerDivision{Dividend, Divisor, /*IsRemainder=*/true};
  const APInt *Negated = nullptr;
  if (!match(&Inst, m_c_Add(m_Mul(m_Value(Left), m_APInt(Negated)),
                            m_Value(Dividend))))
    return integerDivision(Inst);
  Value *Divisor = ConstantInt::get(Inst.getType(), -*Negated);
  // LLVM divides in fewer bits where the dividend fits in them.
  if (Multiplies(Left, Divisor) ||
      match(Left, m_ZExt(m_UDiv(m_NUWTrunc(m_Specific(Dividend)),
                                m_SpecificInt(-*Negated)))))
    return IntegerDivision{Dividend, Divisor, /*IsRemainder=*/true};
  return std::nullopt;
}

Bound Bounder::boundArithmetic(Instruction &Inst, const BranchFact *Known) {
  const unsigned Bits = intervalWidthOf(Inst.getType());
  auto Apply = [&](BoundOp Op, Value *Left, Value *Right) {
    const Bound First = bound(Left, Known);
    return Program.apply(Op, First, bound(Right, Known), Bits);
  };
  auto WithNumber = [&](BoundOp Op, Value *Left, int64_t Right) {
    const Bound First = bound(Left, Known);
    return Program.apply(Op, First, Program.number(Right), Bits);
  };
  Value *Left = nullptr;
  Value *Right = nullptr;
  uint64_t Shift = 0;
  if (const auto Division = divisionOrRemainder(Inst))
    return Apply(Division->IsRemainder ? BoundOp::Remainder : BoundOp::Divide,
                 Division->Dividend, Division->Divisor);
  if (match(&Inst, m_AddLike(m_Value(Left), m_Value(Right))))
    return Apply(BoundOp::Add, Left, Right);
  if (match(&Inst, m_Sub(m_Value(Left), m_Value(Right))))
    return Apply(BoundOp::Subtract, Left, Right);
  if (match(&Inst, m_Not(m_Value(Left))))
    return Apply(BoundOp::Subtract, Constant::getAllOnesValue(Inst.getType()),
                 Left);
  if (match(&Inst, m_Mul(m_Value(Left), m_Value(Right))))
    return Apply(BoundOp::Multiply, Left, Right);
  if (match(&Inst, m_And(m_Value(Left), m_Value(Right))))
    return Apply(BoundOp::And, Left, Right);
  if (match(&Inst, m_Shift(m_Value(Left), m_ConstantInt(Shift))) &&
      Shift < std::min(Bits, 63U)) {
    if (Inst.getOpcode() == Instruction::AShr)
      return WithNumber(BoundOp::ShiftRight, Left, static_cast<int64_t>(Shift));
    return WithNumber(Inst.getOpcode() == Instruction::Shl ? BoundOp::Multiply
                                                           : BoundOp::Divide,
                      Left, int64_t{1} << Shift);
  }
  if (match(&Inst, m_Trunc(m_Value(Left))))
    return WithNumber(BoundOp::Add, Left, 0);
  if (match(&Inst, m_SExt(m_Value(Left))))
    return bound(Left, Known);
  if (match(&Inst, m_ZExt(m_Value(Left))))
    return widenWithZeros(bound(Left, Known), intervalWidthOf(Left->getType()));
  return Program.unknown(Bits);
}

/// Bounds a select, a minimum or a maximum.
Bound Bounder::boundSelect(Instruction &Inst, const BranchFact *Known) {
  if (auto *Select = dyn_cast<SelectInst>(&Inst)) {
    Value *Condition = Select->getCondition();
    const Bound IfTrue =
        bound(Select->getTrueValue(), Facts.assume(Condition, true, Known));
    return Program.apply(
        BoundOp::Either, IfTrue,
        bound(Select->getFalseValue(), Facts.assume(Condition, false, Known)));
  }
  const auto &Extreme = cast<MinMaxIntrinsic>(Inst);
  const CmpInst::Predicate Holds =
      CmpInst::getNonStrictPredicate(Extreme.getPredicate());
  const Bound Left = bound(Extreme.getLHS(), Known);
  const Bound Right = bound(Extreme.getRHS(), Known);
  return narrow(
      narrow(Program.apply(BoundOp::Either, Left, Right), Holds, Left), Holds,
      Right);
}

Bound Bounder::compute(Value *Number, const BranchFact *Known) {
  if (const auto Guess = Assumed.find(Number); Guess != Assumed.end())
    return Guess->second;
  auto *Inst = dyn_cast<Instruction>(Number);
  if (const auto Read = Inst ? Variant.Target.indexIn(*Inst) : std::nullopt)
    return boundIndex(*Read);
  const bool IsPointer = Number->getType()->isPointerTy();
  if (const auto AsField = FieldOf.find(Number); AsField != FieldOf.end())
    return IsPointer ? Program.number(0) : boundField(AsField->second, *Number);
  if (auto *Address = dyn_cast<GEPOperator>(Number))
    return boundAddress(*Address, Known);
  if (!Inst)
    return Program.unknown(intervalWidthOf(Number->getType()));
  if (isa<AddrSpaceCastInst, FreezeInst>(Inst) || isPin(*Inst))
    return bound(Inst->getOperand(0), Known);
  if (auto *Phi = dyn_cast<PHINode>(Inst))
    return boundPhi(*Phi);
  if (isa<SelectInst, MinMaxIntrinsic>(Inst))
    return boundSelect(*Inst, Known);
  return IsPointer ? Program.unknown(64) : boundArithmetic(*Inst, Known);
}

Bound Bounder::boundEvolution(const SCEV *Number, const BranchFact *Known) {
  const unsigned Bits = intervalWidthOf(Number->getType());
  if (Bits == 0 || Number->getType()->isPointerTy() || Budget.isExhausted())
    return Program.unknown(Bits == 0 ? 64 : Bits);
  const SaveAndRestore Deeper(Budget.Depth, Budget.Depth + 1);
  if (const auto *Literal = dyn_cast<SCEVConstant>(Number))
    return bound(Literal->getValue(), Known);
  if (const auto *Opaque = dyn_cast<SCEVUnknown>(Number))
    return bound(Opaque->getValue(), Known);
  auto Fold = [&](BoundOp Op) {
    Bound Result = boundEvolution(Number->operands().front(), Known);
    for (const SCEV *Operand : Number->operands().drop_front())
      Result = Program.apply(Op, Result, boundEvolution(Operand, Known), Bits);
    return Result;
  };
  switch (Number->getSCEVType()) {
  case scAddExpr:
  case scSignExtend:
    return Fold(BoundOp::Add);
  case scMulExpr:
    return Fold(BoundOp::Multiply);
  case scUDivExpr:
    return Fold(BoundOp::Divide);
  case scSMaxExpr:
  case scSMinExpr:
  case scUMaxExpr:
  case scUMinExpr:
  case scSequentialUMinExpr:
    return Fold(BoundOp::Either);
  case scTruncate:
    return Program.apply(BoundOp::Add, Fold(BoundOp::Add), Program.number(0),
                         Bits);
  case scZeroExtend:
    return widenWithZeros(
        Fold(BoundOp::Add),
        intervalWidthOf(Number->operands().front()->getType()));
  default:
    return Program.unknown(Bits);
  }
}

Bound Bounder::boundByTripCount(PHINode &Phi, Bound Start,
                                const Loop &Enclosing) {
  const unsigned Bits = intervalWidthOf(Phi.getType());
  const auto *Recurrence = dyn_cast<SCEVAddRecExpr>(Evolution.getSCEV(&Phi));
  const SCEV *BackEdges =
      Evolution.getSymbolicMaxBackedgeTakenCount(&Enclosing);
  if (!Recurrence || Recurrence->getLoop() != &Enclosing ||
      !Recurrence->isAffine() || isa<SCEVCouldNotCompute>(BackEdges) ||
      intervalWidthOf(BackEdges->getType()) == 0)
    return Program.unknown(Bits);
  const BranchFact *Known = Facts.atBlock(Enclosing.getHeader());
  // The count is unsigned, and the division makes a negative one unknown.
  const Bound MaxBackEdges =
      Program.apply(BoundOp::Divide,
                    widenWithZeros(boundEvolution(BackEdges, Known),
                                   intervalWidthOf(BackEdges->getType())),
                    Program.number(1));
  const Bound Iterations =
      Program.apply(BoundOp::Either, Program.number(0), MaxBackEdges);
  const Bound Stride = boundEvolution(Recurrence->getOperand(1), Known);
  return Program.apply(BoundOp::Add, Start,
                       Program.apply(BoundOp::Multiply, Iterations, Stride),
                       Bits);
}

std::optional<Bound> Bounder::boundByLimit(PHINode &Phi, Bound Start,
                                           const BasicBlock *Latch) {
  Value *NextValue = Phi.getIncomingValueForBlock(Latch);
  const BranchFact *OnBackEdge = Facts.onEdge(Latch, Phi.getParent());
  auto Iterate = [&](Bound Guess) {
    Assumed[&Phi] = Guess;
    Bounds.clear();
    return bound(NextValue, OnBackEdge);
  };
  for (const BranchFact *Condition = OnBackEdge; Condition;
       Condition = Condition->Earlier) {
    const auto OfCurrent = comparisonOf(&Phi, *Condition);
    const auto Compared =
        OfCurrent ? OfCurrent : comparisonOf(NextValue, *Condition);
    if (!Compared || CmpInst::isEquality(Compared->first))
      continue;
    // The guess ends at the last value that passes the comparison.
    const auto [Holds, Other] = *Compared;
    const int64_t Inward = ICmpInst::isLT(Holds) ? -1 : ICmpInst::isGT(Holds);
    const Bound Limit = bound(Other, Condition->Earlier);
    Bound Guess = Program.apply(
        BoundOp::Either, Start,
        Program.apply(BoundOp::Add, Limit, Program.number(Inward)));
    if (OfCurrent)
      Guess = Program.apply(BoundOp::Either, Start, Iterate(Guess));
    return Program.apply(BoundOp::Invariant, Guess, Iterate(Guess),
                         intervalWidthOf(Phi.getType()));
  }
  return std::nullopt;
}

Bound Bounder::boundPhi(PHINode &Phi) {
  const Loop *Enclosing = Loops.getLoopFor(Phi.getParent());
  const BasicBlock *Latch =
      Enclosing && Enclosing->getHeader() == Phi.getParent()
          ? Enclosing->getLoopLatch()
          : nullptr;
  // Bounds that are found under a guess must not outlast it.
  decltype(Bounds) Outside;
  if (Latch)
    Bounds.swap(Outside);
  Bound Values = Assumed[&Phi] =
      Program.unknown(intervalWidthOf(Phi.getType()));
  bool IsFirst = true;
  for (const auto [From, Incoming] : zip(Phi.blocks(), Phi.incoming_values()))
    if (From != Latch) {
      const Bound IncomingValues =
          bound(Incoming, Facts.onEdge(From, Phi.getParent()));
      Values = std::exchange(IsFirst, false)
                   ? IncomingValues
                   : Program.apply(BoundOp::Either, Values, IncomingValues);
    }
  if (Latch) {
    const std::optional<Bound> Limited = boundByLimit(Phi, Values, Latch);
    Values = Limited ? *Limited : boundByTripCount(Phi, Values, *Enclosing);
    Bounds.swap(Outside);
  }
  Assumed.erase(&Phi);
  return Values;
}

/// Returns the addresses through which \p Access may touch memory, each with
/// the bytes that it touches there, or zero if that is not known.
static SmallVector<std::pair<Value *, int64_t>, 2>
locationsOf(Instruction &Access) {
  SmallVector<std::pair<Value *, int64_t>, 2> Locations;
  if (!Access.mayReadOrWriteMemory())
    return Locations;
  if (const auto Plain = MemoryLocation::getOrNone(&Access))
    Locations.emplace_back(
        const_cast<Value *>(Plain->Ptr),
        Plain->Size.hasValue() ? Plain->Size.getValue().getFixedValue() : 0);
  else
    for (Value *Operand : Access.operands())
      if (Operand->getType()->isPtrOrPtrVectorTy())
        Locations.emplace_back(Operand, 0);
  return Locations;
}

TouchedRanges findTouchedRanges(const Draft &Variant,
                                FunctionAnalysisManager &FAM) {
  const KernelFields Fields = Variant.fields();
  const FieldsByRead PointerOf = fieldsByRead(Fields, [&](Field Of) {
    return Variant.Request.Buffers.contains(abi::FieldName(Of).Text);
  });

  Bounder Offsets(Variant, Fields, FAM);
  BoundsProgram &Program = Offsets.Program;
  std::map<std::string, Bound> Ranges;
  for (Instruction &Access : instructions(Variant.Body))
    for (const auto &[Address, Bytes] : locationsOf(Access)) {
      SmallVector<const Value *> Origins;
      getUnderlyingObjects(Address, Origins, nullptr, /*MaxLookup=*/0);
      erase_if(Origins, [&](const Value *Origin) {
        return !PointerOf.contains(Origin);
      });
      if (Origins.empty())
        continue;
      const Bound First =
          Bytes == 0 ? Program.unknown(64)
                     : Offsets.bound(Address,
                                     Offsets.Facts.atBlock(Access.getParent()));
      const Bound Touched =
          Program.apply(BoundOp::Add, First,
                        Program.constant({0, std::max<int64_t>(Bytes, 1) - 1}));
      for (const Value *Origin : Origins) {
        const std::string Name = abi::FieldName(PointerOf.at(Origin)).Text;
        Bound &Total = Ranges.try_emplace(Name, Touched).first->second;
        Total = Program.apply(BoundOp::Either, Total, Touched);
      }
    }

  std::erase_if(Ranges, [&](const auto &Range) {
    return Program.isHopeless(Range.second);
  });
  auto Positions = to_vector(make_second_range(Ranges));
  TouchedRanges Result = {.Steps = Program.extract(Positions)};
  if (Result.Steps.size() <= abi::MaxBoundSteps)
    for (const auto &[Name, Position] :
         zip(make_first_range(Ranges), Positions))
      Result.ByPointer[Name] = Position;
  return Result;
}

} // namespace warpheat

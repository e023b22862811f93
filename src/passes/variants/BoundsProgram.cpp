#include "passes/variants/BoundsProgram.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;
using warpheat::abi::BoundOp;

namespace warpheat {

BoundsProgram::Bound BoundsProgram::add(const Step &Added) {
  const abi::BoundStep &Record = Added.Record;
  std::array<int64_t, 4> Key = {static_cast<int64_t>(Record.Op), Record.Bits,
                                Added.Left, Added.Right};
  if (Added.isConstant())
    Key = {Key[0], 0, Record.Constant.Low, Record.Constant.High};
  else if (!Added.hasOperands())
    Key = {Key[0], Record.Of.Argument, Record.Of.Offset, Record.Of.Size};
  const auto [Entry, IsNew] = Known.try_emplace(Key, Steps.size());
  if (IsNew)
    Steps.push_back(Added);
  return Entry->second;
}

BoundsProgram::Bound BoundsProgram::constant(abi::Interval Values) {
  const bool IsAnyInt =
      Values == abi::Interval::all(32) || Values == abi::Interval::all(64);
  return add({.Record = {.Constant = Values, .Op = BoundOp::Constant},
              .IsHopeless = IsAnyInt});
}

BoundsProgram::Bound BoundsProgram::field(abi::Field Of) {
  return add({.Record = {.Of = Of, .Op = BoundOp::Field}});
}

BoundsProgram::Bound BoundsProgram::apply(BoundOp Op, Bound Left, Bound Right,
                                          unsigned Bits) {
  const Step &A = Steps[Left];
  const Step &B = Steps[Right];
  if (Op == BoundOp::Either && Left == Right)
    return Left;
  Step Result = {.Record = {.Op = Op, .Bits = static_cast<uint8_t>(Bits)},
                 .Left = Left,
                 .Right = Right,
                 .IsHopeless = A.IsHopeless || B.IsHopeless};
  const bool IsNarrowMask =
      Op == BoundOp::And && B.isConstant() &&
      abi::Interval{0, INT32_MAX}.contains(B.Record.Constant);
  if (IsNarrowMask || Op == BoundOp::AtMost || Op == BoundOp::AtMostUnsigned)
    Result.IsHopeless = A.IsHopeless && B.IsHopeless;
  else if (Op >= BoundOp::AtLeast && Op <= BoundOp::NotEqual)
    Result.IsHopeless = A.IsHopeless;
  if (!A.isConstant() || !B.isConstant())
    return add(Result);

  const bool WasHopeless = Result.IsHopeless;
  const abi::Interval Values =
      abi::apply(Result.Record, A.Record.Constant, B.Record.Constant);
  const Bound Folded = constant(Values);
  // An unknown number stays hopeless when it is zero-extended, for example.
  Steps[Folded].IsHopeless |= WasHopeless && Values.High >= INT32_MAX;
  return Folded;
}

std::vector<BoundStep>
BoundsProgram::extract(MutableArrayRef<Bound> Results) const {
  BitVector Needed(Steps.size());
  for (const Bound Result : Results)
    Needed.set(Result);
  for (const size_t I : reverse(seq(Steps.size())))
    if (Needed[I] && Steps[I].hasOperands())
      Needed.set(Steps[I].Left).set(Steps[I].Right);

  std::vector<BoundStep> Kept;
  std::vector<Bound> Position(Steps.size());
  for (const unsigned I : Needed.set_bits()) {
    Position[I] = Kept.size();
    BoundStep &Copy = Kept.emplace_back(Steps[I].Record);
    Copy.Left = Position[Steps[I].Left];
    Copy.Right = Position[Steps[I].Right];
  }
  for (Bound &Result : Results)
    Result = Position[Result];
  return Kept;
}

} // namespace warpheat

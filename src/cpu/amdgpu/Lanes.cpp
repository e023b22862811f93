// What the lanes of a wave do together. No operation names its lanes: each
// takes those that are active, which here are those that come to it together.

#include "cpu/amdgpu/Amdgpu.h"
#include "cpu/lower/Emit.h"

#include "llvm/IR/IntrinsicsAMDGPU.h"

using namespace llvm;

namespace warpheat::cpu::amdgpu {
namespace {

class Lanes {
public:
  Lanes(IRBuilderBase &B, CallInst &Call, unsigned WaveSize)
      : B(B), Call(Call), WaveSize(WaveSize) {}

  Value *lower();

private:
  Value *operand(unsigned I) const { return Call.getArgOperand(I); }
  unsigned constant(unsigned I) const {
    return cast<ConstantInt>(operand(I))->getZExtValue();
  }
  Value *lane() const {
    return threadField(B, B.getInt32Ty(), offsetof(Thread, Lane));
  }
  const char *here() const {
    return where(B, Call.getCalledFunction()->getName());
  }
  Value *vote(Value *Holds) const {
    return callHost(B, calls::converge, self(B), here(), Holds);
  }
  Value *ballot(Value *Holds) const {
    return B.CreateZExtOrTrunc(vote(Holds), Call.getType());
  }
  Value *meet(WarpOp Op, Value *Active, Value *Own, Value *Source) const;
  Value *shuffle(Value *Own, Value *Source) const {
    return meet(WarpOp::Shuffle, vote(B.getTrue()), Own,
                B.CreateAnd(Source, WaveSize - 1));
  }
  Value *hasBit(Value *Mask, Value *Index) const {
    return B.CreateTrunc(
        B.CreateLShr(Mask, B.CreateZExt(Index, Mask->getType())),
        B.getInt1Ty());
  }
  Value *countBelow(unsigned Shift) const;
  Value *swizzle() const;
  std::pair<Value *, Value *> sourceOfMove(unsigned Control) const;
  Value *moveAcrossLanes(Value *Old, unsigned First) const;
  Value *acrossRows(bool Crosses) const;

  IRBuilderBase &B;
  CallInst &Call;
  const unsigned WaveSize;
};

} // namespace

Value *Lanes::meet(WarpOp Op, Value *Active, Value *Own, Value *Source) const {
  Type *Of = Own->getType();
  const uint64_t Size = Call.getDataLayout().getTypeSizeInBits(Of);
  if (Size > 64 || Of->isAggregateType())
    return nullptr;
  Type *Bits = B.getIntNTy(Size);
  Value *Met = callHost(B, calls::meet, self(B), here(), Op, Active,
                        B.CreateBitOrPointerCast(Own, Bits), Source);
  return B.CreateBitOrPointerCast(B.CreateTrunc(Met, Bits), Of);
}

/// Adds the bits of a 32-bit part of a mask that are below this lane.
Value *Lanes::countBelow(unsigned Shift) const {
  Value *Below = B.CreateSub(
      B.CreateShl(B.getInt64(1), B.CreateZExt(lane(), B.getInt64Ty())),
      B.getInt64(1));
  Value *Part = B.CreateTrunc(B.CreateLShr(Below, Shift), B.getInt32Ty());
  return B.CreateAdd(
      B.CreateUnaryIntrinsic(Intrinsic::ctpop, B.CreateAnd(Part, operand(0))),
      operand(1));
}

/// Each lane of a four takes the one that two bits of \p Choices name.
static Value *inQuad(IRBuilderBase &B, Value *Lane, unsigned Choices) {
  Value *Chosen =
      B.CreateLShr(B.getInt32(Choices), B.CreateShl(B.CreateAnd(Lane, 3), 1));
  return B.CreateOr(B.CreateAnd(Lane, ~3U), B.CreateAnd(Chosen, 3));
}

Value *Lanes::swizzle() const {
  const unsigned Pattern = constant(1);
  if (Pattern >= 0xc000)
    return nullptr;
  if (Pattern >= 0x8000)
    return shuffle(operand(0), inQuad(B, lane(), Pattern));
  // Masks for AND, OR and XOR, within 32 lanes.
  return shuffle(operand(0),
                 B.CreateXor(B.CreateOr(B.CreateAnd(lane(), Pattern | 32),
                                        (Pattern >> 5) & 31),
                             (Pattern >> 10) & 31));
}

/// The lane that a DPP move reads, and whether there is one. A row is 16 lanes.
std::pair<Value *, Value *> Lanes::sourceOfMove(unsigned Control) const {
  Value *Own = lane();
  Value *Column = B.CreateAnd(Own, 15);
  Value *Step = B.getInt32(Control % 16);
  auto InRow = [&](Value *Wanted) {
    return B.CreateOr(B.CreateAnd(Own, ~15U), B.CreateAnd(Wanted, 15));
  };
  auto IfIn = [&](Value *Wanted, unsigned Size) {
    return B.CreateICmpULT(Wanted, B.getInt32(Size));
  };
  auto InWave = [&](Value *Wanted) {
    return std::pair(Wanted, IfIn(Wanted, WaveSize));
  };
  Value *Always = B.getTrue();
  if (Control < 0x100)
    return {inQuad(B, Own, Control), Always};
  switch (Control / 16) {
  case 0x10:
    return {B.CreateAdd(Own, Step), IfIn(B.CreateAdd(Column, Step), 16)};
  case 0x11:
    return {B.CreateSub(Own, Step), IfIn(B.CreateSub(Column, Step), 16)};
  case 0x12:
    return {InRow(B.CreateSub(Own, Step)), Always};
  case 0x15:
    return {InRow(Step), Always};
  case 0x16:
    return {B.CreateXor(Own, Step), Always};
  default:
    break;
  }
  switch (Control) {
  case 0x130:
    return InWave(B.CreateAdd(Own, B.getInt32(1)));
  case 0x134:
    return {B.CreateAdd(Own, B.getInt32(1)), Always};
  case 0x138:
    return InWave(B.CreateSub(Own, B.getInt32(1)));
  case 0x13c:
    return {B.CreateSub(Own, B.getInt32(1)), Always};
  case 0x140:
    return {B.CreateXor(Own, 15), Always};
  case 0x141:
    return {B.CreateXor(Own, 7), Always};
  case 0x142:
    return InWave(B.CreateSub(B.CreateAnd(Own, ~15U), B.getInt32(1)));
  case 0x143:
    return InWave(B.CreateSub(B.CreateAnd(Own, ~31U), B.getInt32(1)));
  default:
    return {};
  }
}

/// From \p First on, the operands are the value, the control, masks of the rows
/// and the fours that are written, and whether a missing source gives zero.
Value *Lanes::moveAcrossLanes(Value *Old, unsigned First) const {
  const auto [Source, Exists] = sourceOfMove(constant(First + 1));
  Value *Moved = Source ? shuffle(operand(First), Source) : nullptr;
  if (!Moved)
    return nullptr;
  Value *Found = B.CreateAnd(
      Exists, hasBit(lanesMet(B), B.CreateAnd(Source, WaveSize - 1)));
  Value *Missing =
      constant(First + 4) ? Constant::getNullValue(Old->getType()) : Old;
  Value *Written = B.CreateAnd(
      hasBit(operand(First + 2), B.CreateLShr(lane(), 4)),
      hasBit(operand(First + 3), B.CreateAnd(B.CreateLShr(lane(), 2), 3)));
  return B.CreateSelect(Written, B.CreateSelect(Found, Moved, Missing), Old);
}

/// Four bits for each column name its source, in this row or its neighbour.
Value *Lanes::acrossRows(bool Crosses) const {
  Value *Choices =
      B.CreateSelect(hasBit(lane(), B.getInt32(3)), operand(3), operand(2));
  Value *Column = B.CreateAnd(
      B.CreateLShr(Choices, B.CreateShl(B.CreateAnd(lane(), 7), 2)), 15);
  Value *Row = B.CreateXor(B.CreateAnd(lane(), ~15U), Crosses ? 16 : 0);
  Value *Source = B.CreateOr(Row, Column);
  Value *Moved = shuffle(operand(1), Source);
  // An inactive source leaves the old value, unless the last flag asks for
  // zero.
  return !Moved || constant(5) != 0
             ? Moved
             : B.CreateSelect(hasBit(lanesMet(B), Source), Moved, operand(0));
}

Value *Lanes::lower() {
  switch (Call.getIntrinsicID()) {
  case Intrinsic::amdgcn_wavefrontsize:
    return B.getInt32(WaveSize);
  case Intrinsic::amdgcn_mbcnt_lo:
    return countBelow(0);
  case Intrinsic::amdgcn_mbcnt_hi:
    return countBelow(32);
  case Intrinsic::amdgcn_ballot:
    return ballot(operand(0));
  case Intrinsic::amdgcn_icmp:
  case Intrinsic::amdgcn_fcmp:
    return ballot(B.CreateCmp(static_cast<CmpInst::Predicate>(constant(2)),
                              operand(0), operand(1)));
  case Intrinsic::read_register: {
    const Metadata *Name = cast<MetadataAsValue>(operand(0))->getMetadata();
    const StringRef Text =
        cast<MDString>(cast<MDNode>(Name)->getOperand(0))->getString();
    if (Text == "exec_hi")
      return B.CreateTrunc(B.CreateLShr(vote(B.getTrue()), 32), Call.getType());
    return Text == "exec" || Text == "exec_lo" ? ballot(B.getTrue()) : nullptr;
  }
  case Intrinsic::amdgcn_readfirstlane: {
    Value *Active = vote(B.getTrue());
    return meet(WarpOp::Shuffle, Active, operand(0),
                B.CreateBinaryIntrinsic(Intrinsic::cttz, Active, B.getTrue()));
  }
  case Intrinsic::amdgcn_readlane:
    return shuffle(operand(0), operand(1));
  case Intrinsic::amdgcn_ds_bpermute:
    return shuffle(operand(1), B.CreateLShr(operand(0), 2));
  case Intrinsic::amdgcn_ds_swizzle:
    return swizzle();
  case Intrinsic::amdgcn_mov_dpp:
    return moveAcrossLanes(Constant::getNullValue(Call.getType()), 0);
  case Intrinsic::amdgcn_update_dpp:
    return moveAcrossLanes(operand(0), 1);
  case Intrinsic::amdgcn_permlane16:
    return acrossRows(false);
  case Intrinsic::amdgcn_permlanex16:
    return acrossRows(true);
  case Intrinsic::amdgcn_wave_reduce_add:
    return meet(WarpOp::Add, vote(B.getTrue()), operand(0), B.getInt32(0));
  default:
    return nullptr;
  }
}

Value *lowerLanes(IRBuilderBase &B, CallInst &Call, unsigned WaveSize) {
  return Lanes(B, Call, WaveSize).lower();
}

} // namespace warpheat::cpu::amdgpu

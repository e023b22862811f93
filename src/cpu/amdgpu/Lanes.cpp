// Lowers cross-lane intrinsics. None has a lane mask: each uses the active
// lanes, which here are the lanes that reach it together.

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
  Value *vote(Value *Predicate) const {
    return callHost(B, calls::converge, self(B), here(), Predicate);
  }
  Value *ballot(Value *Predicate) const {
    return B.CreateZExtOrTrunc(vote(Predicate), Call.getType());
  }
  Value *collective(WarpOp Op, Value *Active, Value *Operand,
                    Value *Source) const;
  Value *shuffle(Value *Operand, Value *Source) const {
    return collective(WarpOp::Shuffle, vote(B.getTrue()), Operand,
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

Value *Lanes::collective(WarpOp Op, Value *Active, Value *Operand,
                         Value *Source) const {
  Type *Ty = Operand->getType();
  const uint64_t Size = Call.getDataLayout().getTypeSizeInBits(Ty);
  if (Size > 64 || Ty->isAggregateType())
    return nullptr;
  Type *Bits = B.getIntNTy(Size);
  Value *Result = callHost(B, calls::collective, self(B), here(), Op, Active,
                           B.CreateBitOrPointerCast(Operand, Bits), Source);
  return B.CreateBitOrPointerCast(B.CreateTrunc(Result, Bits), Ty);
}

/// Lowers mbcnt, which counts the bits below this lane in one half of a mask
/// and adds its second operand.
Value *Lanes::countBelow(unsigned Shift) const {
  Value *Below = B.CreateSub(
      B.CreateShl(B.getInt64(1), B.CreateZExt(lane(), B.getInt64Ty())),
      B.getInt64(1));
  Value *Part = B.CreateTrunc(B.CreateLShr(Below, Shift), B.getInt32Ty());
  return B.CreateAdd(
      B.CreateUnaryIntrinsic(Intrinsic::ctpop, B.CreateAnd(Part, operand(0))),
      operand(1));
}

/// Returns the source lane within a quad. \p Selectors has two bits for each
/// lane of the quad.
static Value *inQuad(IRBuilderBase &B, Value *Lane, unsigned Selectors) {
  Value *Chosen =
      B.CreateLShr(B.getInt32(Selectors), B.CreateShl(B.CreateAnd(Lane, 3), 1));
  return B.CreateOr(B.CreateAnd(Lane, ~3U), B.CreateAnd(Chosen, 3));
}

Value *Lanes::swizzle() const {
  const unsigned Pattern = constant(1);
  if (Pattern >= 0xc000)
    return nullptr;
  if (Pattern >= 0x8000)
    return shuffle(operand(0), inQuad(B, lane(), Pattern));
  // The pattern holds masks for AND, OR and XOR, which apply within 32 lanes.
  return shuffle(operand(0),
                 B.CreateXor(B.CreateOr(B.CreateAnd(lane(), Pattern | 32),
                                        (Pattern >> 5) & 31),
                             (Pattern >> 10) & 31));
}

/// Returns the lane that a DPP move reads, and whether that lane exists. A row
/// is 16 lanes.
std::pair<Value *, Value *> Lanes::sourceOfMove(unsigned Control) const {
  Value *Lane = lane();
  Value *Column = B.CreateAnd(Lane, 15);
  Value *Amount = B.getInt32(Control % 16);
  auto InRow = [&](Value *Source) {
    return B.CreateOr(B.CreateAnd(Lane, ~15U), B.CreateAnd(Source, 15));
  };
  auto IsBelow = [&](Value *Source, unsigned Size) {
    return B.CreateICmpULT(Source, B.getInt32(Size));
  };
  auto InWave = [&](Value *Source) {
    return std::pair(Source, IsBelow(Source, WaveSize));
  };
  Value *Always = B.getTrue();
  if (Control < 0x100)
    return {inQuad(B, Lane, Control), Always};
  switch (Control / 16) {
  case 0x10:
    return {B.CreateAdd(Lane, Amount),
            IsBelow(B.CreateAdd(Column, Amount), 16)};
  case 0x11:
    return {B.CreateSub(Lane, Amount),
            IsBelow(B.CreateSub(Column, Amount), 16)};
  case 0x12:
    return {InRow(B.CreateSub(Lane, Amount)), Always};
  case 0x15:
    return {InRow(Amount), Always};
  case 0x16:
    return {B.CreateXor(Lane, Amount), Always};
  default:
    break;
  }
  switch (Control) {
  case 0x130:
    return InWave(B.CreateAdd(Lane, B.getInt32(1)));
  case 0x134:
    return {B.CreateAdd(Lane, B.getInt32(1)), Always};
  case 0x138:
    return InWave(B.CreateSub(Lane, B.getInt32(1)));
  case 0x13c:
    return {B.CreateSub(Lane, B.getInt32(1)), Always};
  case 0x140:
    return {B.CreateXor(Lane, 15), Always};
  case 0x141:
    return {B.CreateXor(Lane, 7), Always};
  case 0x142:
    return InWave(B.CreateSub(B.CreateAnd(Lane, ~15U), B.getInt32(1)));
  case 0x143:
    return InWave(B.CreateSub(B.CreateAnd(Lane, ~31U), B.getInt32(1)));
  default:
    return {};
  }
}

/// Lowers a DPP move. From \p First on, the operands are the value, the
/// control, the masks of the rows and banks to write, and whether a missing
/// source gives zero.
Value *Lanes::moveAcrossLanes(Value *Old, unsigned First) const {
  const auto [Source, Exists] = sourceOfMove(constant(First + 1));
  Value *Moved = Source ? shuffle(operand(First), Source) : nullptr;
  if (!Moved)
    return nullptr;
  Value *HasSource = B.CreateAnd(
      Exists, hasBit(participatingLanes(B), B.CreateAnd(Source, WaveSize - 1)));
  Value *Missing =
      constant(First + 4) ? Constant::getNullValue(Old->getType()) : Old;
  Value *Written = B.CreateAnd(
      hasBit(operand(First + 2), B.CreateLShr(lane(), 4)),
      hasBit(operand(First + 3), B.CreateAnd(B.CreateLShr(lane(), 2), 3)));
  return B.CreateSelect(Written, B.CreateSelect(HasSource, Moved, Missing),
                        Old);
}

/// Lowers permlane16 and permlanex16. Four bits for each column select its
/// source, in this row or the neighbouring row.
Value *Lanes::acrossRows(bool Crosses) const {
  Value *Selectors =
      B.CreateSelect(hasBit(lane(), B.getInt32(3)), operand(3), operand(2));
  Value *Column = B.CreateAnd(
      B.CreateLShr(Selectors, B.CreateShl(B.CreateAnd(lane(), 7), 2)), 15);
  Value *Row = B.CreateXor(B.CreateAnd(lane(), ~15U), Crosses ? 16 : 0);
  Value *Source = B.CreateOr(Row, Column);
  Value *Moved = shuffle(operand(1), Source);
  // An inactive source leaves the old value, unless the last flag asks for
  // zero.
  return !Moved || constant(5) != 0
             ? Moved
             : B.CreateSelect(hasBit(participatingLanes(B), Source), Moved,
                              operand(0));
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
    return collective(
        WarpOp::Shuffle, Active, operand(0),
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
    return collective(WarpOp::Add, vote(B.getTrue()), operand(0),
                      B.getInt32(0));
  default:
    return nullptr;
  }
}

Value *lowerLanes(IRBuilderBase &B, CallInst &Call, unsigned WaveSize) {
  return Lanes(B, Call, WaveSize).lower();
}

} // namespace warpheat::cpu::amdgpu

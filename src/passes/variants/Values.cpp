// Each assumption about a field's value is made here, together with the
// condition that the host checks, on the same bytes:
//
//   n is 1000                    n    ->  1000
//   n is in 0..2^30-1, by 4      n    ->  n & 0x3ffffffc
//   p is a multiple of 16        p    ->  p, aligned to 16
//   block.x is 256               tid  ->  tid, known to be below 256
//
// Where the condition holds, each right side equals its left.

#include "passes/variants/Steps.h"

#include "support/InsertionPoint.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace warpheat {

Constant *constantOf(Type *Scalar, int64_t Bits) {
  if (Scalar->isPointerTy())
    return Constant::getNullValue(Scalar);
  return ConstantExpr::getBitCast(
      ConstantInt::get(Scalar->getContext(),
                       APInt(Scalar->getPrimitiveSizeInBits(), Bits,
                             /*isSigned=*/false, /*implicitTrunc=*/true)),
      Scalar);
}

static void assumeAligned(Value &Read, Align Alignment) {
  LLVMContext &Context = Read.getContext();
  if (auto *Arg = dyn_cast<Argument>(&Read)) {
    Arg->addAttr(Attribute::getWithAlignment(
        Context, std::max(Alignment, Arg->getParamAlign().valueOrOne())));
    return;
  }
  auto &Load = cast<LoadInst>(Read);
  Load.setMetadata(LLVMContext::MD_noundef, MDNode::get(Context, {}));
  Load.setMetadata(
      LLVMContext::MD_align,
      MDNode::get(Context, ConstantAsMetadata::get(ConstantInt::get(
                               Type::getInt64Ty(Context), Alignment.value()))));
}

static void assumeRange(Value &Read, const Range &Values, Function &Body) {
  uint64_t Mask = ~uint64_t{Values.Multiple - 1};
  if (Values.Min >= 0)
    Mask &= maskTrailingOnes<uint64_t>(
        bit_width(static_cast<uint64_t>(Values.Max)));
  auto *Masked = BinaryOperator::CreateAnd(
      &Read, constantOf(Read.getType(), static_cast<int64_t>(Mask)), "",
      insertionPointAfter(Read, Body));
  Read.replaceUsesWithIf(Masked,
                         [&](Use &Used) { return Used.getUser() != Masked; });
}

/// Returns what the guard must check, if anything was assumed.
static std::optional<Range> assume(const FieldReads &Entry, const Range &Values,
                                   Function &Body, FixedValues &Fixed) {
  const bool IsPointer = Entry.Of.Kind == abi::FieldKind::Pointer;
  if (Values.isExact() && (!IsPointer || Values.Min == 0)) {
    for (Value *Read : Entry.Reads)
      Fixed[Read] = constantOf(Read->getType(), Values.Min);
    return Values;
  }
  if (IsPointer) {
    for (Value *Read : Entry.Reads)
      assumeAligned(*Read, Align(Values.Multiple));
    return Range{.Multiple = Values.Multiple};
  }
  if (Entry.Of.Kind == abi::FieldKind::Float || Entry.Of.Size < 4)
    return std::nullopt;
  for (Value *Read : Entry.Reads)
    assumeRange(*Read, Values, Body);
  return Values;
}

static Error findBlock(Draft &Variant) {
  for (auto [Size, Name] :
       zip_equal(Variant.Block, ArrayRef(ShapeFields).drop_front(3))) {
    const auto Trained = Variant.Request.Values.find(Name);
    if (Trained == Variant.Request.Values.end() || !Trained->second.isExact() ||
        Trained->second.Min < 1 || Trained->second.Min > MaxBlockThreads)
      return decline("its block size varies");
    Size = Trained->second.Min;
  }
  if (Variant.threadsPerBlock() > MaxBlockThreads)
    return decline("its block is larger than any GPU's");
  return Error::success();
}

/// Returns an exclusive upper bound on a thread or block index, or zero if none
/// is known.
static int64_t limitOf(Index Read, const Draft &Variant) {
  if (Read.Of == Index::Thread)
    return Variant.Block[Read.Axis];
  const auto Grid = Variant.Request.Values.find(ShapeFields[Read.Axis]);
  return Read.Of == Index::Block && Grid != Variant.Request.Values.end() &&
                 Grid->second.Max <= INT32_MAX
             ? std::max<int64_t>(Grid->second.Max, 0)
             : 0;
}

FixedValues assumeFields(Draft &Variant, const KernelFields &Fields) {
  FixedValues Fixed;
  for (const auto &[Name, Entry] : Fields)
    if (const auto Trained = Variant.Request.Values.find(Name);
        Trained != Variant.Request.Values.end())
      if (const std::optional<Range> Checked =
              assume(Entry, Trained->second, Variant.Body, Fixed))
        Variant.Built.Assumed.Conditions.push_back({*Checked, Entry.Of});
  return Fixed;
}

Error assumeValues(Draft &Variant) {
  if (Error Declined = findBlock(Variant))
    return Declined;
  if (const int64_t Width = limitOf({Index::Block, 0}, Variant)) {
    Variant.MaxGridWidth = Width;
    Variant.HasExactGrid = Variant.Request.Values.at(ShapeFields[0]).isExact();
  }

  FixedValues Fixed = assumeFields(Variant, Variant.fields());
  for (Instruction &Inst : instructions(Variant.Body)) {
    const std::optional<Index> Read = Variant.Target.indexIn(Inst);
    const int64_t Limit = Read ? limitOf(*Read, Variant) : 0;
    if (Limit == 1)
      Fixed[&Inst] = ConstantInt::get(Inst.getType(), 0);
    else if (Limit > 1)
      bound(cast<CallInst>(&Inst), Limit);
  }

  for (const auto &[Read, Known] : Fixed)
    Read->replaceAllUsesWith(Known);
  return Error::success();
}

} // namespace warpheat

// A kernel can reach one buffer from the pointer to another, if it is told how
// far apart they are. Interfaces for strided batches invite that:
//
//   scale<<<grid, block>>>(a, /*stride=*/b - a, b);
//   ... a[blockIdx.y * stride + i] ...
//
// Nothing in the kernel tells such a stride from the width of a row. So each
// argument that is a term or a factor of an index is noted, with the bytes that
// one unit of it moves the pointer. The guard then checks that this step stays
// within the pointer's own allocation, as a row's width does. It does the same
// for the product of two arguments. An operation that is not understood passes
// on all of its operands.
//
// No guard can check a number that comes from memory, or from the address of
// another buffer. With 64 bits, it may take a pointer anywhere. With 32 it is
// nearly always a size, but a pointer that gets one is given no alias scope.
// The exception is a number of up to 32 bits that each thread loads from an
// address of its own, which is how a gather's indices are stored.

#include "passes/variants/Distances.h"

#include "passes/variants/Cooperation.h"
#include "passes/variants/Pins.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace warpheat {
namespace {

/// Follows one index back to the numbers that it is made of.
class Tracer {
public:
  Tracer(Function &Body, const KernelFields &Fields, const GpuTarget &Target);

  Distances trace(const GEPOperator &Address, const DataLayout &Layout);

private:
  void follow(Value *Number, int64_t Scale);
  void visit(Instruction &Inst, int64_t Scale);
  bool visitQuotient(Instruction &Inst, int64_t Scale);
  void visitUnmatched(Instruction &Inst, int64_t Scale);
  void visitOtherArithmetic(Instruction &Inst, int64_t Scale);
  void noteProduct(Value *Left, Value *Right, int64_t Scale);
  void noteSource(const Instruction &Source);
  std::optional<Field> fieldIn(Value *Number) const;

  const GpuTarget &Target;
  const FieldsByRead FieldOf;
  /// The values that differ among the threads of a block.
  SetVector<const Value *> PerThread;
  /// Each value, with the bytes that one unit of it moves the pointer, and its
  /// BlockAxis.
  SetVector<std::tuple<Value *, int64_t, unsigned>> Terms;
  /// The abi::Distance::BlockAxis of the term that is being visited.
  unsigned BlockAxis = 0;
  Distances Result;
  bool Subtracts = false;
};

} // namespace

static bool isIntegerArgument(Field Of) {
  return Of.Argument != abi::ShapeArgument &&
         Of.Kind == abi::FieldKind::Integer;
}

Tracer::Tracer(Function &Body, const KernelFields &Fields,
               const GpuTarget &Target)
    : Target(Target), FieldOf(fieldsByRead(Fields, isIntegerArgument)) {
  for (const Instruction &Inst : instructions(Body))
    if (const std::optional<Index> Read = Target.indexIn(Inst);
        (Read && Read->Of == Index::Thread) || Inst.isAtomic() ||
        isa<AllocaInst>(Inst))
      PerThread.insert(&Inst);
  for (size_t I = 0; I < PerThread.size(); ++I)
    PerThread.insert_range(PerThread[I]->users());
}

void Tracer::follow(Value *Number, int64_t Scale) {
  const auto *Known = dyn_cast<ConstantInt>(Number);
  Subtracts |= Scale < 0 || (Known && Known->isNegative());
  // A loop that multiplies its counter has a new scale in each iteration.
  constexpr unsigned MaxScales = 8;
  // Where a division has rounded the scale away, a unit counts as a byte.
  if (Scale == 0 || !isInt<32>(Scale))
    Scale = Scale < 0 ? -1 : 1;
  if (Number->getType()->isIntegerTy() && !isa<Constant>(Number) &&
      (!isa<PHINode>(Number) || count_if(Terms, [&](const auto &Term) {
                                  return std::get<Value *>(Term) == Number;
                                }) < MaxScales))
    Terms.insert({Number, Scale, BlockAxis});
}

static Value *stripIntegerCasts(Value *Number) {
  while (isa<SExtInst, ZExtInst, TruncInst, FreezeInst>(Number) ||
         isPin(*Number))
    Number = cast<Instruction>(Number)->getOperand(0);
  return Number;
}

/// Returns the field that \p Number reads, ignoring changes of width.
std::optional<Field> Tracer::fieldIn(Value *Number) const {
  const auto Entry = FieldOf.find(stripIntegerCasts(Number));
  return Entry == FieldOf.end() ? std::nullopt : std::optional(Entry->second);
}

void Tracer::noteProduct(Value *Left, Value *Right, int64_t Scale) {
  for (Value *Factor : {Left, Right})
    if (const auto *Inst = dyn_cast<Instruction>(stripIntegerCasts(Factor)))
      if (const std::optional<Index> Read = Target.indexIn(*Inst);
          Read && Read->Of == Index::Block)
        BlockAxis = Read->Axis + 1;
  if (const auto First = fieldIn(Left), Second = fieldIn(Right);
      First && Second)
    Result.Checked.push_back({.Of = *First,
                              .Bytes = Scale,
                              .Times = *Second,
                              .BlockAxis = BlockAxis});
}

/// Notes that \p Source produces a number that cannot be traced further.
void Tracer::noteSource(const Instruction &Source) {
  const unsigned Bits = Source.getType()->getScalarSizeInBits();
  Result.Unchecked |= Bits > 32;
  Result.LoadsSetting |= Bits == 32 && !PerThread.contains(&Source);
}

/// Returns the opcode of an instruction, or the one that inline PTX starts
/// with.
static StringRef operationOf(const Instruction &Inst) {
  const auto *Call = dyn_cast<CallBase>(&Inst);
  if (!Call)
    return Inst.getOpcodeName();
  if (const auto *Code = dyn_cast<InlineAsm>(Call->getCalledOperand()))
    return StringRef(Code->getAsmString()).ltrim("{ \t\n").split('.').first;
  StringRef Name = Call->getCalledOperand()->getName();
  Name.consume_front("llvm.");
  return Name.split('.').first;
}

/// Handles arithmetic that is not a sum, a product or a scaling by a constant.
void Tracer::visitOtherArithmetic(Instruction &Inst, int64_t Scale) {
  const auto *Call = dyn_cast<CallBase>(&Inst);
  SmallVector<Value *> Inputs(Call ? Call->args() : Inst.operands());
  const StringRef Name = operationOf(Inst);
  auto KeepOnly = [&](auto Bounds) {
    if (any_of(Inputs, Bounds))
      erase_if(Inputs, std::not_fn(Bounds));
  };
  auto Varies = [&](const Value *Input) { return PerThread.contains(Input); };
  if (Inputs.size() == 2 && Name.ends_with("rem")) {
    Inputs = {Inputs[1]};
  } else if (Inputs.size() == 2 && Name == "shl") {
    // No single field gives the distance that a shifted argument adds.
    Result.Unchecked |= fieldIn(Inputs[0]).has_value();
    Inputs.pop_back();
  } else if (Inputs.size() == 2 &&
             (Name.ends_with("div") || Name.ends_with("shr"))) {
    Inputs.pop_back();
  } else if (Name.ends_with("min")) {
    KeepOnly(Varies);
  } else if (Name == "and") {
    // A mask bounds the result, unless it only aligns or selects.
    KeepOnly([](Value *Input) {
      return !match(Input, m_CombineOr(m_Not(m_Value()), m_Neg(m_Value())));
    });
    KeepOnly(std::not_fn(Varies));
  }
  for (Value *Input : Inputs)
    follow(Input, Scale);
}

/// Handles an instruction that visit has no pattern for. It is either other
/// arithmetic or the source of a number.
void Tracer::visitUnmatched(Instruction &Inst, int64_t Scale) {
  if (const auto *Call = dyn_cast<CallBase>(&Inst);
      Call ? isGpuOperation(*Call) || isa<IntrinsicInst>(Call)
           : isa<BinaryOperator>(Inst)) {
    if (Inst.mayReadFromMemory() && reachOf(Inst, Target) != Reach::Warp)
      noteSource(Inst);
    else
      visitOtherArithmetic(Inst, Scale);
  } else if (isa<LoadInst, CallBase, ExtractElementInst, ExtractValueInst,
                 BitCastInst, AtomicRMWInst>(Inst)) {
    noteSource(Inst);
  }
}

/// A program that divides by an argument often passes a multiplier for it, and
/// shifts the product right by the multiplier's width. The result is no more
/// than the dividend, so the multiplier is no distance. Returns false if
/// \p Inst is no such quotient.
bool Tracer::visitQuotient(Instruction &Inst, int64_t Scale) {
  Value *Dividend = nullptr;
  Value *Multiplier = nullptr;
  uint64_t Shift = Inst.getType()->getScalarSizeInBits();
  if (const auto *Call = dyn_cast<CallBase>(&Inst);
      Call &&
      Call->getCalledOperand()->getName().starts_with("llvm.nvvm.mulhi.")) {
    Dividend = Call->getArgOperand(0);
    Multiplier = Call->getArgOperand(1);
  } else if (!match(&Inst, m_Shr(m_Mul(m_Value(Dividend), m_Value(Multiplier)),
                                 m_ConstantInt(Shift)))) {
    return false;
  }
  if (fieldIn(Dividend))
    std::swap(Dividend, Multiplier);
  const std::optional<Field> MultiplierField = fieldIn(Multiplier);
  if (!MultiplierField || uint64_t{8} * MultiplierField->Size > Shift ||
      fieldIn(Dividend) || isa<Constant>(Dividend))
    return false;
  follow(Dividend, Scale);
  return true;
}

void Tracer::visit(Instruction &Inst, int64_t Scale) {
  if (visitQuotient(Inst, Scale))
    return;
  Value *Left = nullptr;
  Value *Right = nullptr;
  const APInt *Known = nullptr;
  auto Small = [&](unsigned Bits) { return Known->isSignedIntN(Bits); };
  if (match(&Inst, m_Sub(m_Value(Left), m_Value(Right)))) {
    follow(Left, Scale);
    follow(Right, -Scale);
  } else if (match(&Inst, m_Mul(m_Value(Left), m_APInt(Known))) && Small(32)) {
    follow(Left, Scale * Known->getSExtValue());
  } else if (const APInt *Up = nullptr;
             match(&Inst,
                   m_Shr(m_Shl(m_Value(Left), m_APInt(Up)), m_APInt(Known))) &&
             (*Up - *Known).ult(32)) {
    // This extends the low half, and scales it.
    follow(Left, Scale * (int64_t{1} << (*Up - *Known).getZExtValue()));
  } else if (match(&Inst, m_Shl(m_Value(Left), m_APInt(Known))) &&
             Known->ult(32)) {
    follow(Left, Scale * (int64_t{1} << Known->getZExtValue()));
  } else if (match(&Inst, m_Shr(m_Value(Left), m_APInt(Known))) &&
             Known->ult(32)) {
    follow(Left, Scale / (int64_t{1} << Known->getZExtValue()));
  } else if (match(&Inst, m_Not(m_Value(Left)))) {
    follow(Left, -Scale);
  } else if (match(&Inst, m_IDiv(m_Value(Left), m_APInt(Known))) && Small(32) &&
             !Known->isZero()) {
    follow(Left, Scale / Known->getSExtValue());
  } else if (match(&Inst, m_And(m_Value(Left), m_APInt(Known)))) {
    // Such a mask only aligns.
    if (Known->isNegative())
      follow(Left, Scale);
  } else if (is_contained({Instruction::Add, Instruction::Mul, Instruction::Or},
                          Inst.getOpcode()) ||
             isa<SExtInst, ZExtInst, TruncInst, FreezeInst, PHINode,
                 SelectInst>(Inst) ||
             isPin(Inst)) {
    if (match(&Inst, m_Mul(m_Value(Left), m_Value(Right))))
      noteProduct(Left, Right, Scale);
    for (Value *Operand : drop_begin(Inst.operands(), isa<SelectInst>(Inst)))
      follow(Operand, Scale);
  } else if (isa<PtrToIntInst, PtrToAddrInst>(Inst)) {
    Result.Unchecked = true;
  } else {
    visitUnmatched(Inst, Scale);
  }
}

Distances Tracer::trace(const GEPOperator &Address, const DataLayout &Layout) {
  Terms.clear();
  Result = {};
  BlockAxis = 0;
  const unsigned Bits = Layout.getIndexTypeSizeInBits(Address.getType());
  SmallMapVector<Value *, APInt, 4> Indices;
  APInt Offset(Bits, 0);
  for (const GEPOperator *Sum = &Address; Sum;
       Sum = dyn_cast<GEPOperator>(Sum->getPointerOperand()))
    Result.Unchecked |= !Sum->collectOffset(Layout, Bits, Indices, Offset);
  Subtracts = Offset.isNegative();
  for (const auto &[Number, Scale] : Indices)
    follow(Number, Scale.getSExtValue());
  // NOLINTNEXTLINE(modernize-loop-convert): each visit may add terms.
  for (size_t I = 0; I < Terms.size(); ++I) {
    const auto [Number, Scale, Axis] = Terms[I];
    BlockAxis = Axis;
    if (const auto Entry = FieldOf.find(Number); Entry != FieldOf.end())
      Result.Checked.push_back(
          {.Of = Entry->second, .Bytes = Scale, .BlockAxis = Axis});
    else if (auto *Inst = dyn_cast<Instruction>(Number))
      visit(*Inst, Scale);
  }
  for (Distance &Added : Result.Checked)
    Added.CountsBack = Subtracts;
  return Result;
}

static bool areSame(Field A, Field B) {
  return A.Argument == B.Argument && A.Offset == B.Offset && A.Size == B.Size;
}

/// Merges \p More into \p All. The guard checks only a field's shortest step,
/// since an unrolled loop steps by several rows at once, even if the buffer has
/// only one.
static void add(Distances &All, const Distances &More) {
  All.Unchecked |= More.Unchecked;
  All.LoadsSetting |= More.LoadsSetting;
  for (const Distance &Added : More.Checked) {
    const auto Same = find_if(All.Checked, [&](const Distance &Earlier) {
      return areSame(Earlier.Of, Added.Of) &&
             areSame(Earlier.Times, Added.Times);
    });
    if (Same == All.Checked.end()) {
      All.Checked.push_back(Added);
      continue;
    }
    Same->CountsBack &= Added.CountsBack;
    if (Same->BlockAxis != Added.BlockAxis)
      Same->BlockAxis = 0;
    if (std::pair(std::abs(Added.Bytes), -Added.Bytes) <
        std::pair(std::abs(Same->Bytes), -Same->Bytes))
      Same->Bytes = Added.Bytes;
  }
  All.Unchecked |= All.Checked.size() > abi::MaxDistances;
}

DistancesByPointer findDistances(Function &Body, const KernelFields &Fields,
                                 const GpuTarget &Target) {
  const FieldsByRead PointerOf = fieldsByRead(Fields, holdsPointer);
  Tracer Indices(Body, Fields, Target);
  DistancesByPointer ByPointer;
  for (const Instruction &Inst : instructions(Body)) {
    const auto *Address = dyn_cast<GEPOperator>(&Inst);
    if (!Address || all_of(Address->users(), IsaPred<GEPOperator>))
      continue;
    SmallVector<const Value *> Objects;
    getUnderlyingObjects(Address, Objects, nullptr, /*MaxLookup=*/0);
    for (const Value *Object : Objects)
      if (PointerOf.contains(Object))
        add(ByPointer[abi::FieldName(PointerOf.at(Object)).Text],
            Indices.trace(*Address, Body.getDataLayout()));
  }
  return ByPointer;
}

} // namespace warpheat

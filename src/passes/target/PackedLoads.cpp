// nvcc reads a member of a packed struct byte by byte, and puts the bytes
// together with prmt, or with shifts. A variant often knows that the address is
// aligned after all, but LLVM would keep the bytes apart. So they become one
// load again, with the alignment of the first. If nothing proves a better one,
// the back end splits that load as nvcc did.

#include "passes/target/PackedLoads.h"

#include "ptx/Numbers.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace warpheat {

/// This depth is enough to join eight bytes one at a time.
static constexpr unsigned MaxDepth = 12;
/// The loads of one member are close together.
static constexpr unsigned MaxInstructionsBetween = 64;

namespace {

/// The source of one byte of a value. If Load is null, the byte is zero.
struct Byte {
  LoadInst *Load = nullptr;
  unsigned Index = 0;
};

} // namespace

/// Returns the selector of `prmt.b32 $0, $1, $2, CONSTANT`.
static std::optional<uint64_t> selectorOf(const Value &Computed) {
  const auto *Call = dyn_cast<CallInst>(&Computed);
  if (!Call || !Call->isInlineAsm() || Call->arg_size() != 2)
    return std::nullopt;
  StringRef Text = cast<InlineAsm>(Call->getCalledOperand())->getAsmString();
  if (!Text.consume_front("prmt.b32 $0, $1, $2, ") || !Text.consume_back(";"))
    return std::nullopt;
  return ptx::integerIn(Text);
}

static std::optional<Byte> traceByte(Value *Val, unsigned Index,
                                     unsigned Depth = 0) {
  if (Depth > MaxDepth || (Depth != 0 && !Val->hasOneUse()) ||
      !Val->getType()->isIntegerTy() ||
      Val->getType()->getIntegerBitWidth() % 8 != 0)
    return std::nullopt;
  if (Index >= Val->getType()->getIntegerBitWidth() / 8)
    return Byte();
  if (auto *Load = dyn_cast<LoadInst>(Val); Load && Load->isSimple())
    return Byte{Load, Index};
  Value *First = nullptr;
  Value *Second = nullptr;
  uint64_t Bits = 0;
  if (match(Val, m_ZExt(m_Value(First))))
    return traceByte(First, Index, Depth + 1);
  if (match(Val, m_Shl(m_Value(First), m_ConstantInt(Bits))) && Bits % 8 == 0)
    return Index < Bits / 8 ? Byte()
                            : traceByte(First, Index - (Bits / 8), Depth + 1);
  if (match(Val, m_Or(m_Value(First), m_Value(Second)))) {
    const std::optional<Byte> A = traceByte(First, Index, Depth + 1);
    const std::optional<Byte> B = traceByte(Second, Index, Depth + 1);
    if (!A || !B || (A->Load && B->Load))
      return std::nullopt;
    return A->Load ? A : B;
  }
  // Each digit picks one of eight bytes. From 8 on, it picks that byte's sign.
  const uint64_t Digit = selectorOf(*Val).value_or(~0ULL) >> (4 * Index) & 15;
  if (Digit >= 8)
    return std::nullopt;
  return traceByte(cast<CallInst>(Val)->getArgOperand(Digit / 4), Digit % 4,
                   Depth + 1);
}

/// Returns the last of \p Loads, or null if memory may change between them.
static Instruction *lastWithoutWrites(ArrayRef<Value *> Loads) {
  auto Earlier = [](Value *A, Value *B) {
    return cast<LoadInst>(A)->comesBefore(cast<LoadInst>(B));
  };
  auto *Last = cast<LoadInst>(*max_element(Loads, Earlier));
  Instruction *Inst = cast<LoadInst>(*min_element(Loads, Earlier));
  for (unsigned Passed = 0; Inst != Last; Inst = Inst->getNextNode())
    if (Inst->mayHaveSideEffects() || ++Passed > MaxInstructionsBetween)
      return nullptr;
  return Last;
}

static Value *join(Instruction &Combined) {
  const DataLayout &Layout = Combined.getDataLayout();
  SmallVector<Value *, 8> Loads;
  const Value *Base = nullptr;
  int64_t Start = 0;
  for (unsigned I = 0; I < Combined.getType()->getIntegerBitWidth() / 8; ++I) {
    const std::optional<Byte> Source = traceByte(&Combined, I);
    if (!Source || !Source->Load ||
        Source->Load->getParent() != Combined.getParent())
      return nullptr;
    int64_t Offset = 0;
    const Value *Pointer = GetPointerBaseWithConstantOffset(
        Source->Load->getPointerOperand(), Offset, Layout);
    if (I == 0) {
      Base = Pointer;
      Start = Offset;
    }
    if (Pointer != Base || Offset + Source->Index != Start + I)
      return nullptr;
    Loads.push_back(Source->Load);
  }
  Instruction *Last = lastWithoutWrites(Loads);
  if (!Last)
    return nullptr;
  auto *Lowest = cast<LoadInst>(Loads.front());
  LoadInst *Joined = IRBuilder<>(Last).CreateAlignedLoad(
      Combined.getType(), Lowest->getPointerOperand(), Lowest->getAlign());
  return propagateMetadata(Joined, Loads);
}

PreservedAnalyses JoinPackedLoads::run(Function &F,
                                       FunctionAnalysisManager & /*FAM*/) {
  SmallVector<WeakTrackingVH> Replaced;
  for (BasicBlock &Block : F)
    for (Instruction &Inst : Block) {
      const Type *Ty = Inst.getType();
      const bool IsLoadable =
          Ty->isIntegerTy(16) || Ty->isIntegerTy(32) || Ty->isIntegerTy(64);
      if (!IsLoadable ||
          (Inst.getOpcode() != Instruction::Or && !selectorOf(Inst)))
        continue;
      if (Value *Joined = join(Inst)) {
        Inst.replaceAllUsesWith(Joined);
        Replaced.emplace_back(&Inst);
      }
    }
  if (Replaced.empty())
    return PreservedAnalyses::all();
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Replaced);
  return PreservedAnalyses::allInSet<CFGAnalyses>();
}

} // namespace warpheat

// Moves a warp's fields to the table with one atomic instruction for every
// warp's width of slots. The lanes that arrive together add up their words,
// and then each carries one sum to its slot:
//
//   if (any lane has a word that is not zero) {
//     sums = each part of each word, added across the lanes
//     for (slot = rank; slot < slots; slot += lanes)   // once, in a full warp
//       if (sums[slot]) atomicAdd(&shard[slot], sums[slot]);
//   }

#include "passes/count/Flush.h"

#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace warpheat {

/// Returns the sum for \p Slot, an index relative to the first slot of
/// \p Parts.
static Value *pickSum(IRBuilderBase &B, ArrayRef<WordPart> Parts,
                      ArrayRef<Value *> Sums, Value *Slot) {
  auto StartOf = [&](const WordPart &Part) {
    return B.getInt32(Part.FirstSlot - Parts.front().FirstSlot);
  };
  Value *Packed = Sums.front();
  for (auto [Part, Sum] : drop_begin(zip_equal(Parts, Sums)))
    Packed = B.CreateSelect(B.CreateICmpUGE(Slot, StartOf(Part)), Sum, Packed);

  Value *Picked = nullptr;
  unsigned SumBits = 0;
  for (const WordPart &Part : Parts) {
    if (std::exchange(SumBits, Part.SumBits) == Part.SumBits)
      continue;
    Value *Shift = B.CreateAnd(
        B.CreateMul(B.CreateSub(Slot, StartOf(Part)), B.getInt32(SumBits)), 31);
    Value *Sum = B.CreateAnd(B.CreateLShr(Packed, Shift), (1U << SumBits) - 1);
    Picked = Picked ? B.CreateSelect(B.CreateICmpUGE(Slot, StartOf(Part)), Sum,
                                     Picked)
                    : Sum;
  }
  return Picked;
}

static void disableUnrolling(Instruction *Latch) {
  LLVMContext &Context = Latch->getContext();
  MDNode *Loop = MDNode::getDistinct(
      Context,
      {nullptr,
       MDNode::get(Context,
                   MDString::get(Context, "llvm.loop.unroll.disable"))});
  Loop->replaceOperandWith(0, Loop);
  Latch->setMetadata(LLVMContext::MD_loop, Loop);
}

static void flushParts(Instruction *Before, const DeviceLibrary &Library,
                       ArrayRef<WordPart> Parts, ArrayRef<Value *> Words,
                       uint64_t FirstSlot) {
  IRBuilder<> B(Before);
  Value *AllWords = B.getInt32(0);
  for (unsigned Word = Parts.front().Word; Word <= Parts.back().Word; ++Word)
    AllWords = B.CreateOr(Words[Word], AllWords);
  Value *Lanes = Library.activeLanes(B);
  Instruction *FlushEnd = SplitBlockAndInsertIfThen(
      Library.any(B, Lanes, B.CreateIsNotNull(AllWords)), Before, false);

  B.SetInsertPoint(FlushEnd);
  SmallVector<Value *> Sums;
  for (const WordPart &Part : Parts)
    Sums.push_back(Library.sum(
        B, Lanes,
        B.CreateAnd(B.CreateLShr(Words[Part.Word], Part.Shift), Part.Mask)));
  Value *Rank = Library.rank(B, Lanes);
  Value *NumLanes = B.CreateTrunc(
      B.CreateUnaryIntrinsic(Intrinsic::ctpop, Lanes), B.getInt32Ty());
  Value *Slots = Library.slot(B, FirstSlot + Parts.front().FirstSlot);
  ConstantInt *NumSlots = B.getInt32(
      Parts.back().FirstSlot + Parts.back().NumSlots - Parts.front().FirstSlot);

  Instruction *Enter = SplitBlockAndInsertIfThen(
      B.CreateICmpULT(Rank, NumSlots), FlushEnd, false);
  BasicBlock *Preheader = Enter->getParent();
  BasicBlock *Header = Preheader->splitBasicBlock(Enter);
  B.SetInsertPoint(Enter);
  PHINode *Slot = B.CreatePHI(B.getInt32Ty(), 2);
  Value *Sum = pickSum(B, Parts, Sums, Slot);
  B.SetInsertPoint(
      SplitBlockAndInsertIfThen(B.CreateIsNotNull(Sum), Enter, false));
  Library.addForWarp(
      B, B.CreateGEP(B.getInt64Ty(), Slots, B.CreateZExt(Slot, B.getInt64Ty())),
      Sum);

  B.SetInsertPoint(Enter);
  Value *Next = B.CreateAdd(Slot, NumLanes);
  Slot->addIncoming(Rank, Preheader);
  Slot->addIncoming(Next, Enter->getParent());
  Value *More =
      NumSlots->isOne() ? B.getFalse() : B.CreateICmpULT(Next, NumSlots);
  disableUnrolling(B.CreateCondBr(More, Header, Enter->getSuccessor(0)));
  Enter->eraseFromParent();
}

void emitFlush(Instruction *Before, const DeviceLibrary &Library,
               const FieldLayout &Layout, ArrayRef<Value *> Words,
               uint64_t FirstSlot) {
  IRBuilder<> B(Before);
  if (Value *ShouldCount =
          Layout.Parts.empty() ? nullptr : DeviceLibrary::shouldCount(B))
    Before = SplitBlockAndInsertIfThen(ShouldCount, Before, false);
  for (ArrayRef<WordPart> Rest = Layout.Parts; !Rest.empty();) {
    const ArrayRef<WordPart> Parts =
        partsForOneWarp(Rest, Library.target().warpSize());
    flushParts(Before, Library, Parts, Words, FirstSlot);
    Rest = Rest.drop_front(Parts.size());
  }
}

} // namespace warpheat

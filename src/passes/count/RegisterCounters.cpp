// Emits what Placement.cpp and FieldLayout.cpp decided. Words and tight loops'
// counters are written as local variables and promoted at the end.

#include "passes/count/RegisterCounters.h"

#include "passes/count/Flush.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace warpheat {
namespace {

class Emitter {
public:
  Emitter(Function &F, const FieldLayout &Layout, const DeviceLibrary &Library,
          uint64_t FirstSlot)
      : F(F), Layout(Layout), Library(Library), FirstSlot(FirstSlot),
        B(F.getContext()) {}

  void emit(const Placement &Placed);

private:
  /// What a tight loop counted, by slot. The value is null for a slot that is
  /// only checked.
  using Amounts = SmallMapVector<unsigned, Value *, 8>;

  AllocaInst *makeVariable(unsigned Bits);
  Value *load(AllocaInst *Variable);
  void addTo(AllocaInst *Variable, Value *Amount);
  void emitSite(const Site &Update, AllocaInst *Variable, unsigned Shift);
  void emitTightLoop(const TightLoop &Tight);
  void emitCheck(Instruction *Before, const Amounts &Checked);
  void emitSpill(ArrayRef<unsigned> SpilledWords, const Amounts &Checked);

  Function &F;
  const FieldLayout &Layout;
  const DeviceLibrary &Library;
  uint64_t FirstSlot;
  IRBuilder<> B;
  SmallVector<AllocaInst *> Variables;
  SmallVector<AllocaInst *> Words;
};

} // namespace

AllocaInst *Emitter::makeVariable(unsigned Bits) {
  IRBuilder<> AtEntry(&F.getEntryBlock(), F.getEntryBlock().begin());
  AllocaInst *Variable = AtEntry.CreateAlloca(B.getIntNTy(Bits));
  AtEntry.CreateStore(B.getIntN(Bits, 0), Variable);
  return Variables.emplace_back(Variable);
}

Value *Emitter::load(AllocaInst *Variable) {
  return B.CreateLoad(Variable->getAllocatedType(), Variable);
}

void Emitter::addTo(AllocaInst *Variable, Value *Amount) {
  B.CreateStore(B.CreateAdd(load(Variable), Amount), Variable);
}

void Emitter::emitSite(const Site &Update, AllocaInst *Variable,
                       unsigned Shift) {
  B.SetInsertPoint(Update.Before);
  Type *Integer = Variable->getAllocatedType();
  Value *Amount = ConstantInt::get(Integer, uint64_t{Update.Amount} << Shift);
  if (Update.Condition)
    B.CreateStore(Library.addIf(B, load(Variable), Update.Condition, Amount),
                  Variable);
  else
    addTo(Variable, Amount);
}

void Emitter::emitTightLoop(const TightLoop &Tight) {
  SmallMapVector<unsigned, AllocaInst *, 4> VariableOfSlot;
  B.SetInsertPoint(Tight.Entry);
  for (auto [Slot, Counter] : Tight.CounterOfSlot) {
    VariableOfSlot[Slot] = makeVariable(Counter.Bits);
    B.CreateStore(
        ConstantInt::getSigned(B.getIntNTy(Counter.Bits), Counter.Start),
        VariableOfSlot[Slot]);
  }
  for (const Site &Update : Tight.Sites)
    emitSite(Update, VariableOfSlot[Update.Slot], 0);

  for (Instruction *Exit : Tight.Exits) {
    B.SetInsertPoint(Exit);
    Amounts Counted;
    for (auto [Slot, Variable] : VariableOfSlot)
      Counted[Slot] = B.CreateZExt(load(Variable), B.getInt64Ty());
    emitCheck(Exit, Counted);
  }
}

/// Adds the words to the table, and clears them. Spills are rare, so each
/// thread uses its own atomics, without a warp reduction.
void Emitter::emitSpill(ArrayRef<unsigned> SpilledWords,
                        const Amounts &Checked) {
  SmallDenseMap<unsigned, Value *> AmountOfTableSlot;
  for (auto [Slot, Amount] : Checked)
    AmountOfTableSlot[Layout.Fields[Slot].TableSlot] = Amount;

  Value *Slots = Library.slot(B, FirstSlot);
  for (const unsigned Word : SpilledWords) {
    const WordPart &Part = Layout.Parts[Word];
    for (unsigned Half = 0; Half < Part.NumSlots; ++Half) {
      Value *Total = B.CreateZExt(
          B.CreateAnd(B.CreateLShr(load(Words[Word]),
                                   uint64_t{Half} * FieldLayout::WideBits),
                      UINT16_MAX),
          B.getInt64Ty());
      if (Value *Amount = AmountOfTableSlot.lookup(Part.FirstSlot + Half))
        Total = B.CreateAdd(Total, Amount);
      Library.add(
          B, B.CreateConstGEP1_64(B.getInt64Ty(), Slots, Part.FirstSlot + Half),
          Total);
    }
    B.CreateStore(B.getInt32(0), Words[Word]);
  }
}

void Emitter::emitCheck(Instruction *Before, const Amounts &Checked) {
  const uint32_t Limit = FieldLayout::wideLimit(Library.target().warpSize());
  const uint32_t HalfFullBits =
      (Limit / 2) * ((1U << FieldLayout::WideBits) + 1);

  B.SetInsertPoint(Before);
  SmallSetVector<unsigned, 8> CheckedWords;
  Value *AllWords = B.getInt32(0);
  Value *AllAmounts = B.getInt64(0);
  for (auto [Slot, Amount] : Checked) {
    const unsigned Word = Layout.Fields[Slot].Word;
    if (CheckedWords.insert(Word))
      AllWords = B.CreateOr(load(Words[Word]), AllWords);
    if (Amount)
      AllAmounts = B.CreateOr(Amount, AllAmounts);
  }
  Value *MustSpill =
      B.CreateOr(B.CreateIsNotNull(B.CreateAnd(AllWords, HalfFullBits)),
                 B.CreateICmpUGE(AllAmounts, B.getInt64(Limit / 4)));

  Instruction *Spill = nullptr;
  Instruction *Keep = nullptr;
  SplitBlockAndInsertIfThenElse(
      MustSpill, Before, &Spill, &Keep,
      MDBuilder(F.getContext()).createUnlikelyBranchWeights());
  B.SetInsertPoint(Spill);
  emitSpill(CheckedWords.getArrayRef(), Checked);
  B.SetInsertPoint(Keep);
  for (auto [Slot, Amount] : Checked)
    if (Amount)
      addTo(Words[Layout.Fields[Slot].Word],
            B.CreateShl(B.CreateTrunc(Amount, B.getInt32Ty()),
                        Layout.Fields[Slot].Shift));
}

void Emitter::emit(const Placement &Placed) {
  for (unsigned Word = 0; Word < Layout.NumWords; ++Word)
    Words.push_back(makeVariable(32));

  for (const auto &[Before, Slots] : Placed.Checks) {
    Amounts Checked;
    for (const unsigned Slot : Slots)
      Checked[Slot] = nullptr;
    emitCheck(Before, Checked);
  }
  for (const TightLoop &Tight : Placed.TightLoops)
    emitTightLoop(Tight);
  for (const Site &Update : Placed.Sites) {
    const PackedField &To = Layout.Fields[Update.Slot];
    emitSite(Update, Words[To.Word], To.Shift);
  }

  for (Instruction *Return : returnsOf(F)) {
    B.SetInsertPoint(Return);
    emitFlush(
        Return, Library, Layout,
        map_to_vector(Words, [&](AllocaInst *Word) { return load(Word); }),
        FirstSlot);
  }
  DominatorTree Dominators(F);
  PromoteMemToReg(Variables, Dominators);
}

SmallVector<Instruction *> returnsOf(Function &F) {
  SmallVector<Instruction *> Returns;
  for (BasicBlock &Block : F)
    if (isa<ReturnInst>(Block.getTerminator()))
      Returns.push_back(Block.getTerminator());
  return Returns;
}

void emitRegisterCounters(Function &F, const Placement &Placed,
                          const FieldLayout &Layout,
                          const DeviceLibrary &Library, uint64_t FirstSlot) {
  Emitter(F, Layout, Library, FirstSlot).emit(Placed);
}

} // namespace warpheat

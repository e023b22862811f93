// Threads that work together must stay in their blocks, but the blocks of a
// launch are independent. So one block can do the work of several, in lockstep:
// each thread keeps its own index, and has a block index and shared memory for
// each. They meet at one barrier where each had its own.
//
// With a grid of 11 and 4 blocks in one, 5 are launched:
//
//   launched    0        1        2   3   4
//   stands for  0 1 2 3  4 5 6 7  8   9   10
//
// The last three run the kernel as it was. The host multiplies the dynamic
// shared memory, and the kernel cuts it up again.

#include "passes/variants/CopyKernel.h"
#include "passes/variants/Lockstep.h"
#include "passes/variants/Steps.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/ReplaceConstant.h"

using namespace llvm;

namespace warpheat {

/// The most static shared memory that a kernel may have.
static constexpr uint64_t MaxSharedBytes = 48 << 10;

using SharedVariables = SmallSetVector<GlobalVariable *, 4>;

static Expected<SharedVariables> findShared(const Draft &Variant) {
  SharedVariables Found;
  for (const Instruction &Step : instructions(Variant.Body))
    forEachVariable(Step, [&](GlobalVariable &Variable) {
      if (Variable.getAddressSpace() == Variant.Target.sharedAddressSpace())
        Found.insert(&Variable);
    });
  const DataLayout &Layout = Variant.Body.getDataLayout();
  uint64_t Bytes = 0;
  for (const GlobalVariable *Variable : Found) {
    const Align Alignment = Layout.getPreferredAlign(Variable);
    if (Variable->isDeclaration() && Variant.Relocatable)
      return decline("another file may define its shared memory");
    if (Variable->isDeclaration() &&
        Variant.Target.dynamicSharedSize() == Intrinsic::not_intrinsic)
      return decline(
          "this GPU does not say how much dynamic shared memory it has");
    if (Variable->isDeclaration() && Alignment > abi::MergedSharedAlignment)
      return decline("its dynamic shared memory is aligned too strictly");
    Bytes +=
        Layout.getTypeAllocSize(Variable->getValueType()) + Alignment.value();
  }
  if (Bytes * Variant.Wanted.Blocks > MaxSharedBytes)
    return decline("that many blocks' shared memory does not fit in one");
  return Found;
}

/// Makes the body reach \p Variable through one instruction, at the builder.
static Value *readThroughOne(GlobalVariable &Variable, IRBuilderBase &B) {
  Function *Body = B.GetInsertBlock()->getParent();
  convertUsersOfConstantsToInstructions({&Variable}, Body);
  Instruction *Address = B.Insert(GetElementPtrInst::CreateInBounds(
      B.getInt8Ty(), &Variable, B.getInt32(0)));
  Variable.replaceUsesWithIf(Address, [&](const Use &Used) {
    const auto *By = dyn_cast<Instruction>(Used.getUser());
    return By && By != Address && By->getFunction() == Body;
  });
  return Address;
}

static Value *sharedFor(unsigned Turn, GlobalVariable &Variable,
                        const Draft &Variant, IRBuilderBase &B) {
  if (Turn == 0)
    return &Variable;
  if (!Variable.isDeclaration())
    return copyShared(Variable, *Variable.getParent());
  Value *Each = B.CreateAnd(
      B.CreateUDiv(B.CreateIntrinsic(Variant.Target.dynamicSharedSize(), {}),
                   B.getInt32(Variant.Wanted.Blocks)),
      -abi::MergedSharedAlignment);
  return B.CreateInBoundsPtrAdd(&Variable,
                                B.CreateNUWMul(Each, B.getInt32(Turn)));
}

/// The reads of the block's index, or of the grid's size, along its width.
static SmallVector<Instruction *> readsOf(Index::Kind Wanted,
                                          const Draft &Variant) {
  SmallVector<Instruction *> Reads;
  for (Instruction &Step : instructions(Variant.Body))
    if (const std::optional<Index> Read = Variant.Target.indexIn(Step);
        Read && Read->Of == Wanted && Read->Axis == 0)
      Reads.push_back(&Step);
  return Reads;
}

static Error checkMergeable(const Draft &Variant, const Cooperation &Threads) {
  if (!Threads.KeepsGrid.empty())
    return decline(Threads.KeepsGrid);
  if (Threads.KeepsBlocks.empty() && Threads.KeepsWarps.empty())
    return decline("its threads can be dealt into any blocks");
  if (Variant.MaxGridWidth < Variant.Wanted.Blocks)
    return decline("its grid is too narrow");
  return checkRepeatable(Variant.Body);
}

Error mergeBlocks(Draft &Variant, const Cooperation &Threads) {
  if (Error Declined = checkMergeable(Variant, Threads))
    return Declined;
  Expected<SharedVariables> Shared = findShared(Variant);
  if (!Shared)
    return Shared.takeError();
  Function &Body = Variant.Body;
  const GpuTarget &Target = Variant.Target;
  const unsigned Count = Variant.Built.Blocks = Variant.Wanted.Blocks;
  const auto [Start, Exit] = enclose(Body);
  const SmallVector<Instruction *> Reads = readsOf(Index::Block, Variant);
  for (Instruction *Read : readsOf(Index::GridSize, Variant))
    Read->replaceAllUsesWith(&Variant.gridWidth());

  // With an exact grid, the optimizer drops the path that no block takes.
  IRBuilder<> B(&Body.getEntryBlock());
  const int64_t Most = Variant.MaxGridWidth;
  Value *Width = Variant.HasExactGrid ? cast<Value>(B.getInt32(Most))
                                      : &Variant.gridWidth();
  Value *NumFull = B.CreateUDiv(Width, B.getInt32(Count));
  Value *Launched =
      bound(Target.read(B, {Index::Block, 0}),
            (Most / Count) + (Variant.HasExactGrid ? Most % Count : Count - 1));
  auto *Full = BasicBlock::Create(B.getContext(), "", &Body);
  auto *Alone = BasicBlock::Create(B.getContext(), "", &Body);
  B.CreateCondBr(B.CreateICmpULT(Launched, NumFull), Full, Alone);

  B.SetInsertPoint(Alone);
  Value *Own = B.CreateAdd(
      Launched, B.CreateMul(NumFull, B.getInt32(Count - 1)), "", true, true);
  for (Instruction *Read : Reads)
    Read->replaceAllUsesWith(Own);
  Ensemble Blocks = {.Start = Start, .Differences = {{Own, {}}}};
  for (GlobalVariable *Variable : *Shared)
    Blocks.Differences.push_back({readThroughOne(*Variable, B), {}});
  B.CreateBr(&Start);

  B.SetInsertPoint(Full);
  Value *First = B.CreateMul(Launched, B.getInt32(Count), "", true, true);
  for (unsigned Turn = 0; Turn < Count; ++Turn) {
    Blocks.Differences.front().second.push_back(
        B.CreateAdd(First, B.getInt32(Turn), "", true, true));
    for (auto [Variable, Difference] :
         zip_equal(*Shared, drop_begin(Blocks.Differences)))
      Difference.second.push_back(sharedFor(Turn, *Variable, Variant, B));
  }
  BranchInst *Enter = B.CreateBr(&Exit);
  Expected<BasicBlock &> Together = runInLockstep(Blocks, Exit, Target);
  if (!Together)
    return Together.takeError();
  Enter->setSuccessor(0, &*Together);
  return Error::success();
}

} // namespace warpheat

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
  SharedVariables Variables;
  for (const Instruction &Inst : instructions(Variant.Body))
    forEachVariable(Inst, [&](GlobalVariable &Variable) {
      if (Variable.getAddressSpace() == Variant.Target.sharedAddressSpace())
        Variables.insert(&Variable);
    });
  const DataLayout &Layout = Variant.Body.getDataLayout();
  uint64_t Bytes = 0;
  for (const GlobalVariable *Variable : Variables) {
    const Align Alignment = Layout.getPreferredAlign(Variable);
    if (Variable->isDeclaration() && Variant.Relocatable)
      return decline("another file may define its shared memory");
    if (Variable->isDeclaration() &&
        Variant.Target.dynamicSharedSize() == Intrinsic::not_intrinsic)
      return decline(
          "this GPU cannot read the size of its dynamic shared memory");
    if (Variable->isDeclaration() && Alignment > abi::MergedSharedAlignment)
      return decline("its dynamic shared memory is aligned too strictly");
    Bytes +=
        Layout.getTypeAllocSize(Variable->getValueType()) + Alignment.value();
  }
  if (Bytes * Variant.Request.Blocks > MaxSharedBytes)
    return decline("that many blocks' shared memory does not fit in one");
  return Variables;
}

/// Makes the body reach \p Variable through a single instruction, inserted at
/// \p B.
static Value *readThroughOne(GlobalVariable &Variable, IRBuilderBase &B) {
  Function *Body = B.GetInsertBlock()->getParent();
  convertUsersOfConstantsToInstructions({&Variable}, Body);
  Instruction *Address = B.Insert(GetElementPtrInst::CreateInBounds(
      B.getInt8Ty(), &Variable, B.getInt32(0)));
  Variable.replaceUsesWithIf(Address, [&](const Use &Used) {
    const auto *TheUser = dyn_cast<Instruction>(Used.getUser());
    return TheUser && TheUser != Address && TheUser->getFunction() == Body;
  });
  return Address;
}

static Value *sharedFor(unsigned Part, GlobalVariable &Variable,
                        const Draft &Variant, IRBuilderBase &B) {
  if (Part == 0)
    return &Variable;
  if (!Variable.isDeclaration())
    return copyShared(Variable, *Variable.getParent());
  Value *BytesPerBlock = B.CreateAnd(
      B.CreateUDiv(B.CreateIntrinsic(Variant.Target.dynamicSharedSize(), {}),
                   B.getInt32(Variant.Request.Blocks)),
      -abi::MergedSharedAlignment);
  return B.CreateInBoundsPtrAdd(
      &Variable, B.CreateNUWMul(BytesPerBlock, B.getInt32(Part)));
}

/// Returns the reads of blockIdx.x or of gridDim.x, as \p Kind selects.
static SmallVector<Instruction *> readsOf(Index::Kind Kind,
                                          const Draft &Variant) {
  SmallVector<Instruction *> Reads;
  for (Instruction &Inst : instructions(Variant.Body))
    if (const std::optional<Index> Read = Variant.Target.indexIn(Inst);
        Read && Read->Of == Kind && Read->Axis == 0)
      Reads.push_back(&Inst);
  return Reads;
}

static Error checkMergeable(const Draft &Variant, const Cooperation &Threads) {
  if (!Threads.KeepsGrid.empty())
    return decline(Threads.KeepsGrid);
  if (Threads.KeepsBlocks.empty() && Threads.KeepsWarps.empty())
    return decline(NothingToMerge);
  if (Variant.MaxGridWidth < Variant.Request.Blocks)
    return decline("its grid has too few blocks along x");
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
  const unsigned Count = Variant.Built.Blocks = Variant.Request.Blocks;
  const auto [Start, Exit] = enclose(Body);
  const SmallVector<Instruction *> Reads = readsOf(Index::Block, Variant);
  for (Instruction *Read : readsOf(Index::GridSize, Variant))
    Read->replaceAllUsesWith(&Variant.gridWidth());

  // With an exact grid, the optimizer drops the path that no block takes.
  IRBuilder<> B(&Body.getEntryBlock());
  const int64_t MaxWidth = Variant.MaxGridWidth;
  Value *Width = Variant.HasExactGrid ? cast<Value>(B.getInt32(MaxWidth))
                                      : &Variant.gridWidth();
  Value *NumFull = B.CreateUDiv(Width, B.getInt32(Count));
  Value *Launched =
      bound(Target.read(B, {Index::Block, 0}),
            (MaxWidth / Count) +
                (Variant.HasExactGrid ? MaxWidth % Count : Count - 1));
  auto *Full = BasicBlock::Create(B.getContext(), "", &Body);
  auto *Alone = BasicBlock::Create(B.getContext(), "", &Body);
  B.CreateCondBr(B.CreateICmpULT(Launched, NumFull), Full, Alone);

  B.SetInsertPoint(Alone);
  Value *BlockIndex = B.CreateAdd(
      Launched, B.CreateMul(NumFull, B.getInt32(Count - 1)), "", true, true);
  for (Instruction *Read : Reads)
    Read->replaceAllUsesWith(BlockIndex);
  CoarsenedThreads Blocks = {.Start = Start, .Differences = {{BlockIndex, {}}}};
  for (GlobalVariable *Variable : *Shared)
    Blocks.Differences.push_back({readThroughOne(*Variable, B), {}});
  B.CreateBr(&Start);

  B.SetInsertPoint(Full);
  Value *First = B.CreateMul(Launched, B.getInt32(Count), "", true, true);
  for (unsigned Part = 0; Part < Count; ++Part) {
    Blocks.Differences.front().second.push_back(
        B.CreateAdd(First, B.getInt32(Part), "", true, true));
    for (auto [Variable, Difference] :
         zip_equal(*Shared, drop_begin(Blocks.Differences)))
      Difference.second.push_back(sharedFor(Part, *Variable, Variant, B));
  }
  BranchInst *Enter = B.CreateBr(&Exit);
  Expected<BasicBlock &> Lockstep = runInLockstep(Blocks, Exit, Target);
  if (!Lockstep)
    return Lockstep.takeError();
  Enter->setSuccessor(0, &*Lockstep);
  return Error::success();
}

} // namespace warpheat

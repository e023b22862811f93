// If a kernel's threads do not cooperate, its blocks are only a numbering, and
// any launch will do that runs the body once for each number.
//
// Each of the program's blocks is folded along one axis into *lanes*, which
// stand for Work threads each. All lanes of a row of the grid are then dealt
// into blocks of the wanted size:
//
//   lane     = blockIdx.x * Threads + threadIdx.x
//   blockIdx = lane / Lanes, and the lane leaves if that is past the grid
//   threadIdx comes from lane % Lanes, once for each of its Work threads
//
// Every index that the body reads is replaced, so an early return only ends one
// thread's work, and the lanes of a partial warp are like any others. With a
// Work of 1 and whole warps, each warp keeps its lanes in order, and may use
// shuffles and votes.

#include "passes/variants/Lockstep.h"
#include "passes/variants/Steps.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace warpheat {

/// Adjacent threads lie along x. Otherwise the outermost axis that can be
/// folded is, which leaves a warp's accesses as close together as they were.
static Expected<unsigned> chooseAxis(const Draft &Variant) {
  for (unsigned Axis = Variant.Wanted.Adjacent ? 1 : 3; Axis-- > 0;)
    if (Variant.Block[Axis] % Variant.Wanted.Work == 0)
      return Axis;
  return decline("its block does not divide by " + Twine(Variant.Wanted.Work));
}

static Error checkReshapable(const Draft &Variant, const Cooperation &Threads) {
  const Candidate &Wanted = Variant.Wanted;
  const unsigned Warp = Variant.Target.warpSize();
  if (!Threads.KeepsBlocks.empty())
    return decline(Threads.KeepsBlocks);
  if (!Threads.KeepsWarps.empty() &&
      (Wanted.Work != 1 || Variant.threadsPerBlock() % Warp != 0 ||
       Wanted.Threads % Warp != 0))
    return decline(Threads.KeepsWarps);
  if (Variant.MaxGridWidth * Variant.threadsPerBlock() > INT32_MAX)
    return decline("its grid is too wide");
  return Wanted.Work == 1 ? Error::success() : checkRepeatable(Variant.Body);
}

namespace {

using IndexRead = std::pair<Instruction *, Index>;

class Reshaper {
public:
  Reshaper(Draft &Variant, unsigned Axis)
      : Variant(Variant), Body(Variant.Body), Work(Variant.Wanted.Work),
        Axis(Axis), Folded(Variant.Block), B(Body.getContext()) {
    Folded[Axis] /= Work;
  }

  void run();

private:
  BasicBlock *newBlock() {
    return BasicBlock::Create(B.getContext(), "", &Body);
  }
  Value *multiplyAdd(Value *Left, unsigned Factor, Value *Right) {
    return B.CreateAdd(B.CreateMul(Left, B.getInt32(Factor), "", true, true),
                       Right, "", true, true);
  }
  void findPlace(BasicBlock &Done);
  Value *indexOf(Value *Turn);
  void replace(ArrayRef<IndexRead> Reads);
  void repeat(BasicBlock &Start, ArrayRef<IndexRead> Reads, BasicBlock &Exit,
              BasicBlock &Done);

  Draft &Variant;
  Function &Body;
  const unsigned Work;
  const unsigned Axis;
  /// The block, in lanes.
  std::array<unsigned, 3> Folded;
  IRBuilder<> B;
  Value *BlockIndex = nullptr;
  std::array<Value *, 3> ThreadIndex = {};
};

} // namespace

void Reshaper::findPlace(BasicBlock &Done) {
  const unsigned Threads = Variant.Built.Threads = Variant.Wanted.Threads;
  const unsigned Lanes = Variant.Built.Lanes = Variant.threadsPerBlock() / Work;
  const GpuTarget &Target = Variant.Target;
  Value *Block = bound(Target.read(B, {Index::Block, 0}),
                       divideCeil(Variant.MaxGridWidth * Lanes, Threads));
  Value *Lane = multiplyAdd(Block, Threads,
                            bound(Target.read(B, {Index::Thread, 0}), Threads));
  BlockIndex = B.CreateUDiv(Lane, B.getInt32(Lanes));
  Value *Rest = B.CreateURem(Lane, B.getInt32(Lanes));
  for (auto [Own, Size] : zip_equal(ThreadIndex, Folded)) {
    Own = B.CreateURem(Rest, B.getInt32(Size));
    Rest = B.CreateUDiv(Rest, B.getInt32(Size));
  }
  if (Lanes % Threads == 0)
    return;
  BasicBlock *Inside = newBlock();
  B.CreateCondBr(B.CreateICmpULT(BlockIndex, &Variant.gridWidth()), Inside,
                 &Done);
  B.SetInsertPoint(Inside);
}

/// Along the folded axis, for one of a lane's threads.
Value *Reshaper::indexOf(Value *Turn) {
  return Variant.Wanted.Adjacent
             ? multiplyAdd(ThreadIndex[Axis], Work, Turn)
             : multiplyAdd(Turn, Folded[Axis], ThreadIndex[Axis]);
}

/// The grid's other axes are launched as they were, and the block's size is
/// already built in.
void Reshaper::replace(ArrayRef<IndexRead> Reads) {
  for (const auto &[Step, Read] : Reads) {
    if (Read.Of == Index::Thread)
      Step->replaceAllUsesWith(ThreadIndex[Read.Axis]);
    else if (Read.Of == Index::BlockSize)
      Step->replaceAllUsesWith(
          ConstantInt::get(Step->getType(), Variant.Block[Read.Axis]));
    else if (Read.Axis == 0)
      Step->replaceAllUsesWith(Read.Of == Index::Block ? BlockIndex
                                                       : &Variant.gridWidth());
  }
}

void Reshaper::repeat(BasicBlock &Start, ArrayRef<IndexRead> Reads,
                      BasicBlock &Exit, BasicBlock &Done) {
  SmallVector<Value *> Indices;
  for (unsigned Turn = 0; Turn < Work; ++Turn)
    Indices.push_back(indexOf(B.getInt32(Turn)));
  BasicBlock *OneByOne = newBlock();
  BranchInst *Enter = B.CreateBr(OneByOne);

  BasicBlock *Header = newBlock();
  BranchInst::Create(Header, OneByOne);
  B.SetInsertPoint(Header);
  PHINode *Turn = B.CreatePHI(B.getInt32Ty(), 2);
  Value *Own = ThreadIndex[Axis] = indexOf(Turn);
  replace(Reads);
  B.CreateBr(&Start);
  // Without lockstep, a thread still has fewer blocks to start.
  Expected<BasicBlock &> Together =
      runInLockstep({Start, {{Own, Indices}}, OneByOne}, Exit, Variant.Target);

  Exit.getTerminator()->eraseFromParent();
  B.SetInsertPoint(&Exit);
  Value *Next = multiplyAdd(Turn, 1, B.getInt32(1));
  BranchInst *Back =
      B.CreateCondBr(B.CreateICmpULT(Next, B.getInt32(Work)), Header, &Done);
  Turn->addIncoming(B.getInt32(0), OneByOne);
  Turn->addIncoming(Next, &Exit);
  if (!Together)
    return consumeError(Together.takeError());
  Enter->setSuccessor(0, &*Together);
  MDNode *Rare = MDNode::getDistinct(
      B.getContext(),
      {nullptr,
       MDNode::get(B.getContext(),
                   MDString::get(B.getContext(), "llvm.loop.unroll.disable"))});
  Rare->replaceOperandWith(0, Rare);
  Back->setMetadata(LLVMContext::MD_loop, Rare);
}

void Reshaper::run() {
  const auto [Start, Exit] = enclose(Body);
  SmallVector<IndexRead> Reads;
  for (Instruction &Step : instructions(Body))
    if (const std::optional<Index> Read = Variant.Target.indexIn(Step))
      Reads.emplace_back(&Step, *Read);
  BasicBlock *Done = newBlock();
  ReturnInst::Create(B.getContext(), Done);

  B.SetInsertPoint(&Body.getEntryBlock());
  findPlace(*Done);
  if (Work != 1)
    return repeat(Start, Reads, Exit, *Done);
  replace(Reads);
  B.CreateBr(&Start);
}

Error reshape(Draft &Variant, const Cooperation &Threads) {
  if (Error Declined = checkReshapable(Variant, Threads))
    return Declined;
  Expected<unsigned> Axis = chooseAxis(Variant);
  if (!Axis)
    return Axis.takeError();
  Reshaper(Variant, *Axis).run();
  return Error::success();
}

} // namespace warpheat

// If a kernel's threads do not cooperate, its blocks are only a numbering, and
// any launch will do that runs the body once for each number.
//
// Each of the program's blocks is folded along one axis into PerBlock coarsened
// threads, which stand for Work threads each. All coarsened threads of a row of
// the grid are then distributed over blocks of the requested size:
//
//   number   = blockIdx.x * Threads + threadIdx.x
//   blockIdx = number / PerBlock, and the thread exits if that is past the grid
//   threadIdx comes from number % PerBlock, once for each of the Work threads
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

/// Returns the axis to fold, which is x for adjacent threads. Otherwise it is
/// the outermost axis that divides evenly, which leaves a warp's accesses as
/// close together as they were.
static Expected<unsigned> chooseAxis(const Draft &Variant) {
  for (unsigned Axis = Variant.Request.Adjacent ? 1 : 3; Axis-- > 0;)
    if (Variant.Block[Axis] % Variant.Request.Work == 0)
      return Axis;
  return decline("its block does not divide by " + Twine(Variant.Request.Work));
}

static Error checkReshapable(const Draft &Variant, const Cooperation &Threads) {
  const Candidate &Request = Variant.Request;
  const unsigned Warp = Variant.Target.warpSize();
  if (!Threads.KeepsBlocks.empty())
    return decline(Threads.KeepsBlocks);
  if (!Threads.KeepsWarps.empty() &&
      (Request.Work != 1 || Variant.threadsPerBlock() % Warp != 0 ||
       Request.Threads % Warp != 0))
    return decline(Threads.KeepsWarps);
  if (Variant.MaxGridWidth * Variant.threadsPerBlock() > INT32_MAX)
    return decline("its grid is too wide");
  return Request.Work == 1 ? Error::success() : checkRepeatable(Variant.Body);
}

namespace {

using IndexRead = std::pair<Instruction *, Index>;

class Reshaper {
public:
  Reshaper(Draft &Variant, unsigned Axis)
      : Variant(Variant), Body(Variant.Body), Work(Variant.Request.Work),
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
  void computeIndices(BasicBlock &Return);
  Value *indexOf(Value *Part);
  void replace(ArrayRef<IndexRead> Reads);
  void repeat(BasicBlock &Start, ArrayRef<IndexRead> Reads, BasicBlock &Exit,
              BasicBlock &Return);

  Draft &Variant;
  Function &Body;
  const unsigned Work;
  const unsigned Axis;
  /// The size of the program's block, in coarsened threads.
  std::array<unsigned, 3> Folded;
  IRBuilder<> B;
  Value *BlockIndex = nullptr;
  std::array<Value *, 3> ThreadIndex = {};
};

} // namespace

void Reshaper::computeIndices(BasicBlock &Return) {
  const unsigned Threads = Variant.Built.Threads = Variant.Request.Threads;
  const unsigned PerBlock = Variant.Built.ThreadsPerOldBlock =
      Variant.threadsPerBlock() / Work;
  const GpuTarget &Target = Variant.Target;
  Value *Block = bound(Target.read(B, {Index::Block, 0}),
                       divideCeil(Variant.MaxGridWidth * PerBlock, Threads));
  Value *Number = multiplyAdd(
      Block, Threads, bound(Target.read(B, {Index::Thread, 0}), Threads));
  BlockIndex = B.CreateUDiv(Number, B.getInt32(PerBlock));
  Value *Rest = B.CreateURem(Number, B.getInt32(PerBlock));
  for (auto [AlongAxis, Size] : zip_equal(ThreadIndex, Folded)) {
    AlongAxis = B.CreateURem(Rest, B.getInt32(Size));
    Rest = B.CreateUDiv(Rest, B.getInt32(Size));
  }
  if (PerBlock % Threads == 0)
    return;
  BasicBlock *Inside = newBlock();
  B.CreateCondBr(B.CreateICmpULT(BlockIndex, &Variant.gridWidth()), Inside,
                 &Return);
  B.SetInsertPoint(Inside);
}

/// Returns the index along the folded axis of one of the program's threads, the
/// one numbered \p Part within its coarsened thread.
Value *Reshaper::indexOf(Value *Part) {
  return Variant.Request.Adjacent
             ? multiplyAdd(ThreadIndex[Axis], Work, Part)
             : multiplyAdd(Part, Folded[Axis], ThreadIndex[Axis]);
}

/// Replaces the reads of indices and sizes. The grid's y and z axes are
/// launched as they were, and the block's size is already built in.
void Reshaper::replace(ArrayRef<IndexRead> Reads) {
  for (const auto &[Inst, Read] : Reads) {
    if (Read.Of == Index::Thread)
      Inst->replaceAllUsesWith(ThreadIndex[Read.Axis]);
    else if (Read.Of == Index::BlockSize)
      Inst->replaceAllUsesWith(
          ConstantInt::get(Inst->getType(), Variant.Block[Read.Axis]));
    else if (Read.Axis == 0)
      Inst->replaceAllUsesWith(Read.Of == Index::Block ? BlockIndex
                                                       : &Variant.gridWidth());
  }
}

void Reshaper::repeat(BasicBlock &Start, ArrayRef<IndexRead> Reads,
                      BasicBlock &Exit, BasicBlock &Return) {
  SmallVector<Value *> Indices;
  for (unsigned Part = 0; Part < Work; ++Part)
    Indices.push_back(indexOf(B.getInt32(Part)));
  BasicBlock *OneByOne = newBlock();
  BranchInst *Enter = B.CreateBr(OneByOne);

  BasicBlock *Header = newBlock();
  BranchInst::Create(Header, OneByOne);
  B.SetInsertPoint(Header);
  PHINode *Part = B.CreatePHI(B.getInt32Ty(), 2);
  Value *CurrentIndex = ThreadIndex[Axis] = indexOf(Part);
  replace(Reads);
  B.CreateBr(&Start);
  // If lockstep is declined, the variant still gains by starting fewer blocks.
  Expected<BasicBlock &> Lockstep = runInLockstep(
      {Start, {{CurrentIndex, Indices}}, OneByOne}, Exit, Variant.Target);

  Exit.getTerminator()->eraseFromParent();
  B.SetInsertPoint(&Exit);
  Value *Next = multiplyAdd(Part, 1, B.getInt32(1));
  BranchInst *Back =
      B.CreateCondBr(B.CreateICmpULT(Next, B.getInt32(Work)), Header, &Return);
  Part->addIncoming(B.getInt32(0), OneByOne);
  Part->addIncoming(Next, &Exit);
  if (!Lockstep)
    return consumeError(Lockstep.takeError());
  Enter->setSuccessor(0, &*Lockstep);
  MDNode *NoUnroll = MDNode::getDistinct(
      B.getContext(),
      {nullptr,
       MDNode::get(B.getContext(),
                   MDString::get(B.getContext(), "llvm.loop.unroll.disable"))});
  NoUnroll->replaceOperandWith(0, NoUnroll);
  Back->setMetadata(LLVMContext::MD_loop, NoUnroll);
}

void Reshaper::run() {
  const auto [Start, Exit] = enclose(Body);
  SmallVector<IndexRead> Reads;
  for (Instruction &Inst : instructions(Body))
    if (const std::optional<Index> Read = Variant.Target.indexIn(Inst))
      Reads.emplace_back(&Inst, *Read);
  BasicBlock *Return = newBlock();
  ReturnInst::Create(B.getContext(), Return);

  B.SetInsertPoint(&Body.getEntryBlock());
  computeIndices(*Return);
  if (Work != 1)
    return repeat(Start, Reads, Exit, *Return);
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

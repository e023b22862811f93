// Doing several threads' work one after another gains little, since each waits
// for its own loads. The gain comes from having all of their loads in flight:
//
//   if (i < n) {            if ((i0 < n) != (i1 < n)) goto one_by_one;
//     v = x[i];             if (i0 < n) {
//     if (v < 0)      ->      v0 = x[i0]; v1 = x[i1];
//       v = f(v);             if (v0 < 0) v0 = f(v0);
//     y[i] = v;               if (v1 < 0) v1 = f(v1);
//   }                         y[i0] = v0; y[i1] = v1;
//                           }
//
// That needs no proof about addresses. Each thread's own order is kept, and
// this is one of the orders in which the GPU might have run them; it is how a
// warp does. What is the same for all of them, such as a loop's counter or a
// load through it, is done once, and so is a barrier. Atomic additions to one
// integer become one, if their results are unused.

#include "passes/variants/Lockstep.h"

#include "passes/variants/Draft.h"
#include "passes/variants/Partings.h"
#include "passes/variants/Pins.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace warpheat {

/// More would crowd the instruction cache.
static constexpr size_t MaxInstructions = 8000;
/// The driver reserves a frame for every thread that the GPU can hold, and
/// starts with this much.
static constexpr uint64_t MaxFrameBytes = 1024;

Error checkRepeatable(const Function &Body) {
  for (const Argument &Given : Body.args())
    if (Given.hasPointeeInMemoryValueAttr() && mayBeWritten(Given))
      return decline("each thread may change its copy of an argument");
  for (const Instruction &Step : instructions(Body))
    if (isa<AllocaInst>(Step) && !cast<AllocaInst>(Step).isStaticAlloca())
      return decline("it allocates stack as it runs");
  return Error::success();
}

std::pair<BasicBlock &, BasicBlock &> enclose(Function &Body) {
  removeUnreachableBlocks(Body);
  BasicBlock &Start = Body.getEntryBlock();
  auto *Exit = BasicBlock::Create(Body.getContext(), "", &Body);
  for (BasicBlock &Block : Body) {
    if (isa_and_nonnull<ReturnInst>(Block.getTerminator())) {
      Block.getTerminator()->eraseFromParent();
      BranchInst::Create(Exit, &Block);
    }
  }
  ReturnInst::Create(Body.getContext(), Exit);

  auto *Entry = BasicBlock::Create(Body.getContext(), "", &Body, &Start);
  for (Instruction &Step : make_early_inc_range(Start))
    if (isa<AllocaInst>(Step) && isa<Constant>(Step.getOperand(0)))
      Step.moveBefore(*Entry, Entry->end());
  return {Start, *Exit};
}

static bool fits(const Function &Body, size_t NumThreads) {
  uint64_t Frame = 0;
  for (const Instruction &Step : Body.getEntryBlock())
    if (const auto *Local = dyn_cast<AllocaInst>(&Step))
      Frame += Local->getAllocationSize(Body.getDataLayout())
                   .value_or(TypeSize::getZero());
  return sum_of(map_range(Body, sizeWithoutPins)) * NumThreads <=
             MaxInstructions &&
         Frame * NumThreads <= MaxFrameBytes;
}

namespace {

/// What stands for each value of the code, for one thread.
using Names = DenseMap<Value *, Value *>;

class Copier {
public:
  Copier(const Ensemble &Threads, const Partings &Found);

  /// The blocks that the threads run together.
  SetVector<BasicBlock *> sharedBlocks() const;
  BasicBlock &run(ArrayRef<BasicBlock *> Shared);

private:
  BasicBlock *newBlock() const {
    return BasicBlock::Create(Body.getContext(), "", &Body);
  }
  BasicBlock *copyDetour(Instruction &Branch, const Detour &Way,
                         const Names &Own, BasicBlock *Next) const;
  void restartUnlessAgreed(Instruction &Branch, BasicBlock *&Into) const;
  bool addAtOnce(Instruction &Step, BasicBlock *Into) const;
  void copyShared(BasicBlock &Block);

  const Ensemble &Threads;
  const Partings &Found;
  Function &Body;
  SmallVector<Names> ByThread;
};

} // namespace

/// The first of \p Scopes that has an operand decides.
static Instruction *copy(Instruction &Step, BasicBlock *Into,
                         ArrayRef<const Names *> Scopes) {
  Instruction *Made = Step.clone();
  Made->insertInto(Into, Into->end());
  for (Use &Operand : Made->operands()) {
    const auto *Scope = find_if(
        Scopes, [&](const Names *Known) { return Known->contains(Operand); });
    if (Scope != Scopes.end())
      Operand.set((*Scope)->at(Operand));
  }
  return Made;
}

Copier::Copier(const Ensemble &Threads, const Partings &Found)
    : Threads(Threads), Found(Found), Body(*Threads.Start.getParent()),
      ByThread(Threads.Differences.front().second.size()) {
  for (const auto &[InCode, Values] : Threads.Differences)
    for (auto [Own, Value] : zip_equal(ByThread, Values))
      Own[InCode] = Value;
}

SetVector<BasicBlock *> Copier::sharedBlocks() const {
  SetVector<BasicBlock *> Shared;
  Shared.insert(&Threads.Start);
  for (size_t I = 0; I < Shared.size(); ++I) {
    if (const auto Way = Found.Detours.find(Shared[I]);
        Way != Found.Detours.end())
      Shared.insert(Way->second.Join);
    else
      Shared.insert_range(successors(Shared[I]));
  }
  return Shared;
}

/// Returns the start of a copy that goes on to \p Next.
BasicBlock *Copier::copyDetour(Instruction &Branch, const Detour &Way,
                               const Names &Own, BasicBlock *Next) const {
  BasicBlock *First = newBlock();
  Names Local = {{Way.Join, Next}};
  for (BasicBlock *Block : Way.Blocks)
    Local[Block] = newBlock();
  copy(Branch, First, {&Local, &Own});
  for (BasicBlock *Block : Way.Blocks) {
    auto *Into = cast<BasicBlock>(Local[Block]);
    for (Instruction &Step : *Block) {
      Instruction *Made = copy(Step, Into, {&Local, &Own});
      Local[&Step] = Made;
    }
  }
  return First;
}

/// A branch's or a switch's condition is its first operand.
void Copier::restartUnlessAgreed(Instruction &Branch, BasicBlock *&Into) const {
  IRBuilder<> B(Into);
  Value *Condition = Branch.getOperand(0);
  Value *Agreed = B.getTrue();
  for (const Names &Own : drop_begin(ByThread))
    Agreed = B.CreateAnd(
        B.CreateICmpEQ(Own.at(Condition), ByThread[0].at(Condition)), Agreed);
  Into = newBlock();
  B.CreateCondBr(Agreed, Into, Threads.OneByOne,
                 MDBuilder(B.getContext()).createLikelyBranchWeights());
}

bool Copier::addAtOnce(Instruction &Step, BasicBlock *Into) const {
  auto *Update = dyn_cast<AtomicRMWInst>(&Step);
  if (!Update || Update->getOperation() != AtomicRMWInst::Add ||
      Update->isVolatile() || !Update->use_empty() ||
      Found.Varying.contains(Update->getPointerOperand()))
    return false;
  IRBuilder<> B(Into);
  Value *Added = Update->getValOperand();
  Value *Sum = Constant::getNullValue(Added->getType());
  for (const Names &Own : ByThread)
    Sum = B.CreateAdd(Own.lookup_or(Added, Added), Sum);
  copy(Step, Into, ByThread.data())->setOperand(1, Sum);
  return true;
}

void Copier::copyShared(BasicBlock &Block) {
  auto *Into = cast<BasicBlock>(ByThread[0][&Block]);
  for (Instruction &Step : drop_end(Block)) {
    if (addAtOnce(Step, Into))
      continue;
    Instruction *Made = nullptr;
    for (Names &Own : ByThread) {
      if (!Made || Found.Varying.contains(&Step))
        Made = copy(Step, Into, &Own);
      Own[&Step] = Made;
    }
  }

  Instruction &Branch = *Block.getTerminator();
  if (const auto Way = Found.Detours.find(&Block); Way != Found.Detours.end()) {
    auto *Next = cast<BasicBlock>(ByThread[0][Way->second.Join]);
    for (const Names &Own : reverse(ByThread))
      Next = copyDetour(Branch, Way->second, Own, Next);
    BranchInst::Create(Next, Into);
    return;
  }
  if (Found.Varying.contains(&Branch))
    restartUnlessAgreed(Branch, Into);
  copy(Branch, Into, ByThread.data());
}

BasicBlock &Copier::run(ArrayRef<BasicBlock *> Shared) {
  for (Instruction &Step : Body.getEntryBlock()) {
    if (!isa<AllocaInst>(Step) || !Found.Varying.contains(&Step))
      continue;
    for (Names &Own : ByThread) {
      Instruction *Made = Step.clone();
      Made->insertBefore(Step.getIterator());
      Own[&Step] = Made;
    }
  }
  for (BasicBlock *Block : Shared) {
    BasicBlock *Made = newBlock();
    for (Names &Own : ByThread)
      Own[Block] = Made;
  }
  for (BasicBlock *Block : Shared)
    copyShared(*Block);
  return *cast<BasicBlock>(ByThread[0][&Threads.Start]);
}

/// A thread that skips another's barrier or shuffle would meet it in the next
/// copy. A callee may have shuffles.
static bool meetsOthers(const Instruction &Step, const Ensemble &Threads,
                        const GpuTarget &Target) {
  return !Threads.OneByOne && reachOf(Step, Target) != Reach::Thread;
}

Expected<BasicBlock &> runInLockstep(const Ensemble &Threads, BasicBlock &Exit,
                                     const GpuTarget &Target) {
  const size_t NumThreads = Threads.Differences.front().second.size();
  if (!fits(*Exit.getParent(), NumThreads))
    return decline("it is too large to repeat");
  const Partings Found = Partings::of(Threads, Exit, Target);
  Copier Copies(Threads, Found);
  const SetVector<BasicBlock *> Shared = Copies.sharedBlocks();

  // Detours may overlap, and then a block is copied for each.
  DenseSet<BasicBlock *> Seen;
  size_t Again = 0;
  for (BasicBlock *From : Shared) {
    for (BasicBlock *Block : Found.Detours.lookup(From).Blocks) {
      Again += Seen.insert(Block).second ? 0 : Block->size() * NumThreads;
      if (Again > MaxInstructions)
        return decline("it is too large to repeat");
      if (any_of(*Block, [&](const Instruction &Step) {
            return meetsOthers(Step, Threads, Target);
          }))
        return decline("blocks may differ in which barriers, shuffles or calls "
                       "they reach");
    }
  }
  return Copies.run(Shared.getArrayRef());
}

} // namespace warpheat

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
// warp runs its lanes. What is the same for all of the threads, such as a
// loop's counter or a load through it, is done once, and so is a barrier.
// Atomic additions to one integer become one, if their results are unused.

#include "passes/variants/Lockstep.h"

#include "passes/variants/Divergence.h"
#include "passes/variants/Draft.h"
#include "passes/variants/Pins.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace warpheat {

/// More instructions would crowd the instruction cache.
static constexpr size_t MaxInstructions = 8000;
/// The driver's default stack size for each thread. A larger frame makes it
/// reserve more memory for every thread that the GPU can hold.
static constexpr uint64_t MaxFrameBytes = 1024;

Error checkRepeatable(const Function &Body) {
  for (const Argument &Arg : Body.args())
    if (Arg.hasPointeeInMemoryValueAttr() && mayBeWritten(Arg))
      return decline("each thread may change its copy of an argument");
  for (const Instruction &Inst : instructions(Body))
    if (isa<AllocaInst>(Inst) && !cast<AllocaInst>(Inst).isStaticAlloca())
      return decline("it allocates stack memory dynamically");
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
  for (Instruction &Inst : make_early_inc_range(Start))
    if (isa<AllocaInst>(Inst) && isa<Constant>(Inst.getOperand(0)))
      Inst.moveBefore(*Entry, Entry->end());
  return {Start, *Exit};
}

static bool fits(const Function &Body, size_t NumThreads) {
  uint64_t Frame = 0;
  for (const Instruction &Inst : Body.getEntryBlock())
    if (const auto *Local = dyn_cast<AllocaInst>(&Inst))
      Frame += Local->getAllocationSize(Body.getDataLayout())
                   .value_or(TypeSize::getZero());
  return sum_of(map_range(Body, sizeWithoutPins)) * NumThreads <=
             MaxInstructions &&
         Frame * NumThreads <= MaxFrameBytes;
}

namespace {

/// Maps each value of the original code to its copy for one thread.
using ValueMapping = DenseMap<Value *, Value *>;

class Copier {
public:
  Copier(const CoarsenedThreads &Threads, const ThreadDivergence &Divergence);

  /// Returns the blocks that the threads run together.
  SetVector<BasicBlock *> sharedBlocks() const;
  BasicBlock &run(ArrayRef<BasicBlock *> Shared);

private:
  BasicBlock *newBlock() const {
    return BasicBlock::Create(Body.getContext(), "", &Body);
  }
  BasicBlock *copyDivergent(Instruction &Branch, const DivergentRegion &Region,
                            const ValueMapping &ThreadValues,
                            BasicBlock *Next) const;
  void restartIfDivergent(Instruction &Branch, BasicBlock *&Into) const;
  bool combineAtomicAdds(Instruction &Inst, BasicBlock *Into) const;
  void copyShared(BasicBlock &Block);

  const CoarsenedThreads &Threads;
  const ThreadDivergence &Divergence;
  Function &Body;
  SmallVector<ValueMapping> PerThread;
};

} // namespace

/// Appends a copy of \p Inst to \p Into. Each operand is mapped by the first of
/// \p Scopes that contains it.
static Instruction *copy(Instruction &Inst, BasicBlock *Into,
                         ArrayRef<const ValueMapping *> Scopes) {
  Instruction *Clone = Inst.clone();
  Clone->insertInto(Into, Into->end());
  for (Use &Operand : Clone->operands()) {
    const auto *Scope = find_if(Scopes, [&](const ValueMapping *Map) {
      return Map->contains(Operand);
    });
    if (Scope != Scopes.end())
      Operand.set((*Scope)->at(Operand));
  }
  return Clone;
}

Copier::Copier(const CoarsenedThreads &Threads,
               const ThreadDivergence &Divergence)
    : Threads(Threads), Divergence(Divergence),
      Body(*Threads.Start.getParent()),
      PerThread(Threads.Differences.front().second.size()) {
  for (const auto &[Original, Values] : Threads.Differences)
    for (auto [ThreadValues, Value] : zip_equal(PerThread, Values))
      ThreadValues[Original] = Value;
}

SetVector<BasicBlock *> Copier::sharedBlocks() const {
  SetVector<BasicBlock *> Shared;
  Shared.insert(&Threads.Start);
  for (size_t I = 0; I < Shared.size(); ++I) {
    if (const auto Region = Divergence.Regions.find(Shared[I]);
        Region != Divergence.Regions.end())
      Shared.insert(Region->second.Reconvergence);
    else
      Shared.insert_range(successors(Shared[I]));
  }
  return Shared;
}

/// Copies \p Region for one thread, and returns the start of the copy, which
/// continues at \p Next.
BasicBlock *Copier::copyDivergent(Instruction &Branch,
                                  const DivergentRegion &Region,
                                  const ValueMapping &ThreadValues,
                                  BasicBlock *Next) const {
  BasicBlock *First = newBlock();
  ValueMapping Local = {{Region.Reconvergence, Next}};
  for (BasicBlock *Block : Region.Blocks)
    Local[Block] = newBlock();
  copy(Branch, First, {&Local, &ThreadValues});
  for (BasicBlock *Block : Region.Blocks) {
    auto *Into = cast<BasicBlock>(Local[Block]);
    for (Instruction &Inst : *Block) {
      Instruction *Clone = copy(Inst, Into, {&Local, &ThreadValues});
      Local[&Inst] = Clone;
    }
  }
  return First;
}

/// Restarts the threads one by one if they disagree on the condition of
/// \p Branch. For a branch or a switch, that is the first operand.
void Copier::restartIfDivergent(Instruction &Branch, BasicBlock *&Into) const {
  IRBuilder<> B(Into);
  Value *Condition = Branch.getOperand(0);
  Value *IsUniform = B.getTrue();
  for (const ValueMapping &ThreadValues : drop_begin(PerThread))
    IsUniform = B.CreateAnd(
        B.CreateICmpEQ(ThreadValues.at(Condition), PerThread[0].at(Condition)),
        IsUniform);
  Into = newBlock();
  B.CreateCondBr(IsUniform, Into, Threads.OneByOne,
                 MDBuilder(B.getContext()).createLikelyBranchWeights());
}

bool Copier::combineAtomicAdds(Instruction &Inst, BasicBlock *Into) const {
  auto *Update = dyn_cast<AtomicRMWInst>(&Inst);
  if (!Update || Update->getOperation() != AtomicRMWInst::Add ||
      Update->isVolatile() || !Update->use_empty() ||
      Divergence.Varying.contains(Update->getPointerOperand()))
    return false;
  IRBuilder<> B(Into);
  Value *Added = Update->getValOperand();
  Value *Sum = Constant::getNullValue(Added->getType());
  for (const ValueMapping &ThreadValues : PerThread)
    Sum = B.CreateAdd(ThreadValues.lookup_or(Added, Added), Sum);
  copy(Inst, Into, PerThread.data())->setOperand(1, Sum);
  return true;
}

void Copier::copyShared(BasicBlock &Block) {
  auto *Into = cast<BasicBlock>(PerThread[0][&Block]);
  for (Instruction &Inst : drop_end(Block)) {
    if (combineAtomicAdds(Inst, Into))
      continue;
    Instruction *Clone = nullptr;
    for (ValueMapping &ThreadValues : PerThread) {
      if (!Clone || Divergence.Varying.contains(&Inst))
        Clone = copy(Inst, Into, &ThreadValues);
      ThreadValues[&Inst] = Clone;
    }
  }

  Instruction &Branch = *Block.getTerminator();
  if (const auto Region = Divergence.Regions.find(&Block);
      Region != Divergence.Regions.end()) {
    auto *Next = cast<BasicBlock>(PerThread[0][Region->second.Reconvergence]);
    for (const ValueMapping &ThreadValues : reverse(PerThread))
      Next = copyDivergent(Branch, Region->second, ThreadValues, Next);
    BranchInst::Create(Next, Into);
    return;
  }
  if (Divergence.Varying.contains(&Branch))
    restartIfDivergent(Branch, Into);
  copy(Branch, Into, PerThread.data());
}

BasicBlock &Copier::run(ArrayRef<BasicBlock *> Shared) {
  for (Instruction &Inst : Body.getEntryBlock()) {
    if (!isa<AllocaInst>(Inst) || !Divergence.Varying.contains(&Inst))
      continue;
    for (ValueMapping &ThreadValues : PerThread) {
      Instruction *Clone = Inst.clone();
      Clone->insertBefore(Inst.getIterator());
      ThreadValues[&Inst] = Clone;
    }
  }
  for (BasicBlock *Block : Shared) {
    BasicBlock *Clone = newBlock();
    for (ValueMapping &ThreadValues : PerThread)
      ThreadValues[Block] = Clone;
  }
  for (BasicBlock *Block : Shared)
    copyShared(*Block);
  return *cast<BasicBlock>(PerThread[0][&Threads.Start]);
}

/// Returns true if \p Inst cannot be in a divergent region. A thread that skips
/// another's barrier or shuffle would meet it in the next copy. A callee may
/// have shuffles.
static bool involvesOtherThreads(const Instruction &Inst,
                                 const CoarsenedThreads &Threads,
                                 const GpuTarget &Target) {
  return !Threads.OneByOne && reachOf(Inst, Target) != Reach::Thread;
}

Expected<BasicBlock &> runInLockstep(const CoarsenedThreads &Threads,
                                     BasicBlock &Exit,
                                     const GpuTarget &Target) {
  const size_t NumThreads = Threads.Differences.front().second.size();
  if (!fits(*Exit.getParent(), NumThreads))
    return decline("it is too large to coarsen");
  const ThreadDivergence Divergence =
      ThreadDivergence::of(Threads, Exit, Target);
  Copier Copies(Threads, Divergence);
  const SetVector<BasicBlock *> Shared = Copies.sharedBlocks();

  // Divergent regions may overlap, and then a block is copied for each.
  DenseSet<BasicBlock *> Seen;
  size_t NumRecopied = 0;
  for (BasicBlock *From : Shared) {
    for (BasicBlock *Block : Divergence.Regions.lookup(From).Blocks) {
      NumRecopied += Seen.insert(Block).second ? 0 : Block->size() * NumThreads;
      if (NumRecopied > MaxInstructions)
        return decline("it is too large to coarsen");
      if (any_of(*Block, [&](const Instruction &Inst) {
            return involvesOtherThreads(Inst, Threads, Target);
          }))
        return decline("blocks may differ in which barriers, shuffles or calls "
                       "they reach");
    }
  }
  return Copies.run(Shared.getArrayRef());
}

} // namespace warpheat

// On a GPU, lanes that diverge at a branch reconverge where its paths join, and
// stay on the same iteration of a loop. Here lanes run independently, and
// reconverge only where the program can observe it. To show which lanes belong
// together there, each lane records its program point:
//
//   for (...) {         // ordinal 3, iteration 0, 1, 2...
//     if (odd)
//       activemask();   // ordinal 5: the point is [3, iteration, 5]
//     f();              // ordinal 6: [3, iteration, 6], then the point in f
//   }
//   activemask();       // ordinal 8: [8]
//
// Ordinals are assigned in reverse post-order, so program points compare
// lexicographically, and a lane can only move to a later point.

#include "cpu/lower/Emit.h"
#include "cpu/lower/Passes.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"

using namespace llvm;

namespace warpheat::cpu {

static bool needsProgramPoint(const Instruction &I) {
  return callsDeviceCode(I) ||
         (isa<CallBase>(I) && callsHost(cast<CallBase>(I), calls::converge));
}

namespace {

class PointTracker {
public:
  explicit PointTracker(Function &F) : F(F), Loops(DominatorTree(F)) {}
  void run(uint64_t &NextOrdinal);

private:
  Value *iterationOf(const Loop &L);
  SmallVector<Value *> ordinalsOf(const Instruction &Site);

  Function &F;
  LoopInfo Loops;
  DenseMap<const Value *, uint64_t> Ordinals;
  DenseMap<const Loop *, PHINode *> Iterations;
};

} // namespace

Value *PointTracker::iterationOf(const Loop &L) {
  PHINode *&Iteration = Iterations[&L];
  if (Iteration)
    return Iteration;
  BasicBlock *Header = L.getHeader();
  IRBuilder<> B(Header, Header->getFirstNonPHIIt());
  Iteration = B.CreatePHI(B.getInt64Ty(), 2);
  Value *Next = B.CreateAdd(Iteration, B.getInt64(1));
  for (BasicBlock *From : predecessors(Header))
    Iteration->addIncoming(L.contains(From) ? Next : B.getInt64(0), From);
  return Iteration;
}

SmallVector<Value *> PointTracker::ordinalsOf(const Instruction &Site) {
  Type *Word = Type::getInt64Ty(F.getContext());
  SmallVector<Value *> Path = {ConstantInt::get(Word, Ordinals[&Site])};
  for (const Loop *L = Loops.getLoopFor(Site.getParent()); L;
       L = L->getParentLoop())
    Path.append(
        {iterationOf(*L), ConstantInt::get(Word, Ordinals[L->getHeader()])});
  std::reverse(Path.begin(), Path.end());
  return Path;
}

void PointTracker::run(uint64_t &NextOrdinal) {
  SmallVector<Instruction *> Sites;
  size_t Deepest = 0;
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F)) {
    Ordinals[Block] = NextOrdinal++;
    for (Instruction &I : make_filter_range(*Block, needsProgramPoint)) {
      Ordinals[&I] = NextOrdinal++;
      Sites.push_back(&I);
      Deepest = std::max<size_t>(Deepest, Loops.getLoopDepth(Block));
    }
  }
  if (Sites.empty())
    return;

  IRBuilder<> B(&F.getEntryBlock().front());
  auto Field = [&](Value *Object, size_t Offset) {
    return B.CreateInBoundsPtrAdd(Object, B.getInt64(Offset));
  };
  Value *Point = B.CreateAlloca(
      ArrayType::get(B.getInt64Ty(), (sizeof(ProgramPoint) / sizeof(uint64_t)) +
                                         (2 * Deepest) + 1));
  Value *Caller = ConstantPointerNull::get(B.getPtrTy());
  if (auto *Lookup = dyn_cast<Instruction>(self(B))) {
    B.SetInsertPoint(Lookup->getNextNode());
    Caller = B.CreateLoad(B.getPtrTy(), Field(Lookup, offsetof(Thread, At)));
  }

  for (Instruction *Site : Sites) {
    const SmallVector<Value *> Path = ordinalsOf(*Site);
    B.SetInsertPoint(Site);
    B.CreateStore(Caller, Field(Point, offsetof(ProgramPoint, Caller)));
    B.CreateStore(B.getInt64(Path.size()),
                  Field(Point, offsetof(ProgramPoint, NumOrdinals)));
    B.CreateStore(B.getInt64(0),
                  Field(Point, offsetof(ProgramPoint, EndInPath)));
    for (const auto [Index, Ordinal] : enumerate(Path))
      B.CreateStore(Ordinal, Field(Point, sizeof(ProgramPoint) +
                                              (Index * sizeof(uint64_t))));
    B.CreateStore(Point, Field(self(B), offsetof(Thread, At)));
    // The callee reads this frame.
    cast<CallInst>(Site)->setTailCallKind(CallInst::TCK_None);
  }
}

void trackConvergence(Function &F, uint64_t &NextOrdinal) {

  PointTracker(F).run(NextOrdinal);
}

} // namespace warpheat::cpu

// On a GPU, lanes that part at a branch meet again where its paths join, and
// stay on the same trip of a loop. Here lanes run apart, and meet only where it
// can be seen. To tell which lanes belong together there, each says how far it
// has come:
//
//   for (...) {         // step 3, trip 0, 1, 2...
//     if (odd)
//       activemask();   // step 5: the place is [3, trip, 5]
//     f();              // step 6: [3, trip, 6], and then the place within f
//   }
//   activemask();       // step 8: [8]
//
// Steps are numbered in reverse post-order, so places compare like words in a
// dictionary, and a lane can only move to a later one.

#include "cpu/lower/Emit.h"
#include "cpu/lower/Passes.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"

using namespace llvm;

namespace warpheat::cpu {

static bool needsPlace(const Instruction &I) {
  return callsDeviceCode(I) ||
         (isa<CallBase>(I) && callsHost(cast<CallBase>(I), calls::converge));
}

namespace {

class PlaceTracker {
public:
  explicit PlaceTracker(Function &F) : F(F), Loops(DominatorTree(F)) {}
  void run(uint64_t &NextStep);

private:
  Value *tripOf(const Loop &L);
  SmallVector<Value *> stepsTo(const Instruction &Site);

  Function &F;
  LoopInfo Loops;
  DenseMap<const Value *, uint64_t> Steps;
  DenseMap<const Loop *, PHINode *> Trips;
};

} // namespace

Value *PlaceTracker::tripOf(const Loop &L) {
  PHINode *&Trip = Trips[&L];
  if (Trip)
    return Trip;
  BasicBlock *Header = L.getHeader();
  IRBuilder<> B(Header, Header->getFirstNonPHIIt());
  Trip = B.CreatePHI(B.getInt64Ty(), 2);
  Value *Next = B.CreateAdd(Trip, B.getInt64(1));
  for (BasicBlock *From : predecessors(Header))
    Trip->addIncoming(L.contains(From) ? Next : B.getInt64(0), From);
  return Trip;
}

SmallVector<Value *> PlaceTracker::stepsTo(const Instruction &Site) {
  Type *Word = Type::getInt64Ty(F.getContext());
  SmallVector<Value *> Path = {ConstantInt::get(Word, Steps[&Site])};
  for (const Loop *L = Loops.getLoopFor(Site.getParent()); L;
       L = L->getParentLoop())
    Path.append({tripOf(*L), ConstantInt::get(Word, Steps[L->getHeader()])});
  std::reverse(Path.begin(), Path.end());
  return Path;
}

void PlaceTracker::run(uint64_t &NextStep) {
  SmallVector<Instruction *> Sites;
  size_t Deepest = 0;
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F)) {
    Steps[Block] = NextStep++;
    for (Instruction &I : make_filter_range(*Block, needsPlace)) {
      Steps[&I] = NextStep++;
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
  Value *Own = B.CreateAlloca(ArrayType::get(
      B.getInt64Ty(), (sizeof(Place) / sizeof(uint64_t)) + (2 * Deepest) + 1));
  Value *Caller = ConstantPointerNull::get(B.getPtrTy());
  if (auto *Lookup = dyn_cast<Instruction>(self(B))) {
    B.SetInsertPoint(Lookup->getNextNode());
    Caller = B.CreateLoad(B.getPtrTy(), Field(Lookup, offsetof(Thread, At)));
  }

  for (Instruction *Site : Sites) {
    const SmallVector<Value *> Path = stepsTo(*Site);
    B.SetInsertPoint(Site);
    B.CreateStore(Caller, Field(Own, offsetof(Place, Caller)));
    B.CreateStore(B.getInt64(Path.size()),
                  Field(Own, offsetof(Place, NumSteps)));
    B.CreateStore(B.getInt64(0), Field(Own, offsetof(Place, EndInPath)));
    for (const auto [Index, Step] : enumerate(Path))
      B.CreateStore(Step,
                    Field(Own, sizeof(Place) + (Index * sizeof(uint64_t))));
    B.CreateStore(Own, Field(self(B), offsetof(Thread, At)));
    // The callee reads this frame.
    cast<CallInst>(Site)->setTailCallKind(CallInst::TCK_None);
  }
}

void trackConvergence(Function &F, uint64_t &NextStep) {

  PlaceTracker(F).run(NextStep);
}

} // namespace warpheat::cpu

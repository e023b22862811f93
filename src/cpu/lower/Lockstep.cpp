// A GPU runs the lanes of a warp in step. CUDA does not promise it, yet much
// code passes values between them with no __syncwarp:
//
//   if (t < 16) sums[t] = ...;
//   if (t == 0) total = sums[0] + ... + sums[15];
//
// Here lane 0 would run ahead and read too early. So lanes meet before an
// access that may depend on another lane's:
//
// - any volatile access;
// - a read of an object that was written since they last met;
// - a write to shared memory that was read since then.
//
// Meeting on every trip would slow each grid-stride loop, so from one trip to
// the next only shared memory is followed.

#include "cpu/lower/Accesses.h"
#include "cpu/lower/Emit.h"
#include "cpu/lower/Passes.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"

using namespace llvm;

namespace warpheat::cpu {
namespace {

/// Objects, with null for one that may be any.
class Objects {
public:
  void add(const Value *Object) { Members.insert(Object); }
  void add(const Objects &Others, bool OnlyShared) {
    for (const Value *Object : Others.Members)
      if (!OnlyShared || (Object && isShared(*Object)))
        add(Object);
  }
  bool mayHold(const Value *Object) const {
    return Object ? Members.contains(Object) || Members.contains(nullptr)
                  : !Members.empty();
  }

private:
  SmallDenseSet<const Value *> Members;
};

/// What lanes have done since they last met.
struct Pending {
  Objects Written, ReadShared;

  void add(const Pending &Others, bool OnlyShared) {
    Written.add(Others.Written, OnlyShared);
    ReadShared.add(Others.ReadShared, OnlyShared);
  }
  void note(Instruction &I);
  bool conflictsWith(Instruction &I) const;
};

} // namespace

static const Value *objectOf(const Access &Made) {
  SmallVector<const Value *> Found;
  getUnderlyingObjects(*Made.Address, Found, nullptr, /*MaxLookup=*/0);
  const Value *Object = Found.front();
  return Found.size() == 1 &&
                 (isa<GlobalVariable>(Object) || isKernelArgument(*Object))
             ? Object
             : nullptr;
}

static SmallVector<Access, 2> visibleAccessesOf(Instruction &I) {
  SmallVector<Access, 2> All = accessesOf(I);
  erase_if(All, [](const Access &Made) { return isPrivate(**Made.Address); });
  return All;
}

template <typename Signature>
static bool isCallOf(const Instruction &I, Signature *Callee) {
  return isa<CallBase>(I) && callsHost(cast<CallBase>(I), Callee);
}

void Pending::note(Instruction &I) {
  if (isCallOf(I, calls::barrier))
    *this = {};
  if (callsDeviceCode(I))
    Written.add(nullptr);
  for (const Access &Made : visibleAccessesOf(I))
    if (const Value *Object = objectOf(Made); Made.Writes)
      Written.add(Object);
    else if (Object && isShared(*Object))
      ReadShared.add(Object);
}

bool Pending::conflictsWith(Instruction &I) const {
  if (callsDeviceCode(I))
    return Written.mayHold(nullptr);
  return any_of(visibleAccessesOf(I), [&](const Access &Made) {
    return I.isVolatile() ||
           (Made.Writes ? ReadShared : Written).mayHold(objectOf(Made));
  });
}

namespace {

class Lockstep {
public:
  explicit Lockstep(Function &F);
  void run();

private:
  void addPathsTo(const BasicBlock &Join, Pending &Before) const;

  struct Summary {
    /// After its last barrier.
    Pending Done;
    bool HasBarrier = false;
  };
  DominatorTree Dominators;
  DenseMap<const BasicBlock *, Summary> Summaries;
};

} // namespace

Lockstep::Lockstep(Function &F) : Dominators(F) {
  for (BasicBlock &Block : F) {
    Summary &Own = Summaries[&Block];
    for (Instruction &I : Block) {
      Own.Done.note(I);
      Own.HasBarrier |= isCallOf(I, calls::barrier);
    }
  }
}

/// Lanes that took another path missed any meeting on this one, but for a
/// barrier. So all that happens between a block and its dominator is pending.
void Lockstep::addPathsTo(const BasicBlock &Join, Pending &Before) const {
  const DomTreeNode *Fork = Dominators[&Join]->getIDom();
  SetVector<const BasicBlock *> Between(pred_begin(&Join), pred_end(&Join));
  for (size_t I = 0; I < Between.size(); ++I) {
    const BasicBlock *Block = Between[I];
    if (Block == Fork->getBlock() || !Dominators.isReachableFromEntry(Block))
      continue;
    const Summary &Own = Summaries.at(Block);
    Before.add(Own.Done, /*OnlyShared=*/Dominators.dominates(&Join, Block));
    if (!Own.HasBarrier)
      Between.insert_range(predecessors(Block));
  }
}

void Lockstep::run() {
  DenseMap<const DomTreeNode *, Pending> After;
  for (const DomTreeNode *Node : depth_first(Dominators.getRootNode())) {
    Pending Now = After.lookup(Node->getIDom());
    addPathsTo(*Node->getBlock(), Now);
    for (Instruction &I : *Node->getBlock()) {
      if (Now.conflictsWith(I)) {
        IRBuilder<> B(&I);
        callHost(B, calls::converge, self(B), where(B, "an access to memory"),
                 false);
        Now = {};
      }
      Now.note(I);
    }
    After[Node] = std::move(Now);
  }
}

void keepInLockstep(Function &F) { Lockstep(F).run(); }

} // namespace warpheat::cpu

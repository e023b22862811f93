// A GPU runs the lanes of a warp in step. CUDA does not promise it, yet much
// code passes values between them with no __syncwarp:
//
//   if (t < 16) sums[t] = ...;
//   if (t == 0) total = sums[0] + ... + sums[15];
//
// Here lane 0 would run ahead and read too early. So lanes meet before each
// volatile access, and between two accesses to an object if either writes.
//
// A meeting costs as much as many instructions, so three cases that are nearly
// always a lane's own business go without: two writes in a row; an update in
// place outside shared memory; and, outside it too, one trip of a loop and the
// next.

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

/// An access that other lanes can see, or a call that may make any.
struct Touch {
  /// Null if it may be any.
  const Value *Object = nullptr;
  const Value *Address = nullptr;
  bool Reads = true;
  bool Writes = true;
};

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

/// What lanes did in earlier blocks, since they last met.
struct Pending {
  Objects Read, Written;

  void add(const Pending &Others, bool OnlyShared) {
    Read.add(Others.Read, OnlyShared);
    Written.add(Others.Written, OnlyShared);
  }
  void add(ArrayRef<Touch> Touches) {
    for (const Touch &Made : Touches)
      (Made.Writes ? Written : Read).add(Made.Object);
  }
  bool conflictsWith(const Touch &Next) const {
    return Written.mayHold(Next.Object) ||
           (Next.Writes && Read.mayHold(Next.Object));
  }
};

} // namespace

static const Value *objectOf(const Value *Address) {
  SmallVector<const Value *> Found;
  getUnderlyingObjects(Address, Found, nullptr, /*MaxLookup=*/0);
  const Value *Object = Found.front();
  return Found.size() == 1 &&
                 (isa<GlobalVariable>(Object) || isKernelArgument(*Object))
             ? Object
             : nullptr;
}

static SmallVector<Touch, 2> touchesOf(Instruction &I) {
  SmallVector<Touch, 2> Touches(callsDeviceCode(I) ? 1 : 0);
  for (const Access &Made : accessesOf(I))
    if (const Value *Address = *Made.Address; !isPrivate(*Address))
      Touches.push_back(
          {objectOf(Address), Address,
           !Made.Writes || isa<AtomicRMWInst, AtomicCmpXchgInst>(I),
           Made.Writes});
  return Touches;
}

/// For two in one block.
static bool conflict(const Touch &First, const Touch &Second) {
  if (First.Object && Second.Object && First.Object != Second.Object)
    return false;
  const bool InPlace = First.Address == Second.Address &&
                       !(First.Object && isShared(*First.Object));
  return (First.Writes && Second.Reads) ||
         (First.Reads && Second.Writes && !InPlace);
}

static bool isBarrier(const Instruction &I) {
  return isa<CallBase>(I) && callsHost(cast<CallBase>(I), calls::barrier);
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
      if (isBarrier(I))
        Own = {.HasBarrier = true};
      Own.Done.add(touchesOf(I));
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

/// Updates \p Earlier to what is pending at the block's end.
static void addMeetings(BasicBlock &Block, Pending &Earlier) {
  SmallVector<Touch> Recent;
  for (Instruction &I : Block) {
    const SmallVector<Touch, 2> Touches = touchesOf(I);
    const bool Meets = any_of(Touches, [&](const Touch &Next) {
      return I.isVolatile() || Earlier.conflictsWith(Next) ||
             any_of(Recent,
                    [&](const Touch &Last) { return conflict(Last, Next); });
    });
    if (IRBuilder<> B(&I); Meets)
      callHost(B, calls::converge, self(B), where(B, "an access to memory"),
               false);
    if (Meets || isBarrier(I)) {
      Earlier = {};
      Recent.clear();
    }
    append_range(Recent, Touches);
  }
  Earlier.add(Recent);
}

void Lockstep::run() {
  DenseMap<const DomTreeNode *, Pending> After;
  for (const DomTreeNode *Node : depth_first(Dominators.getRootNode())) {
    Pending Now = After.lookup(Node->getIDom());
    addPathsTo(*Node->getBlock(), Now);
    addMeetings(*Node->getBlock(), Now);
    After[Node] = std::move(Now);
  }
}

void keepInLockstep(Function &F) { Lockstep(F).run(); }

} // namespace warpheat::cpu

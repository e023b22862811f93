// A GPU runs the lanes of a warp in lockstep. CUDA does not promise it, yet
// much code passes values between them with no __syncwarp:
//
//   if (t < 16) sums[t] = ...;
//   if (t == 0) total = sums[0] + ... + sums[15];
//
// Here lane 0 would run ahead and read too early. So lanes synchronize before
// each volatile access, and between two accesses to an object if either writes.
//
// Synchronizing costs as much as many instructions, so it is skipped in three
// cases that nearly always involve only one lane's data: two writes in a row;
// an update in place outside shared memory; and, also outside shared memory,
// accesses in different iterations of a loop.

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

/// An access that other lanes can see, or a call that may access anything.
struct VisibleAccess {
  /// Null if the object is unknown.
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

/// The objects accessed in earlier blocks, since the lanes last synchronized.
struct Pending {
  Objects Read, Written;

  void add(const Pending &Others, bool OnlyShared) {
    Read.add(Others.Read, OnlyShared);
    Written.add(Others.Written, OnlyShared);
  }
  void add(ArrayRef<VisibleAccess> Accesses) {
    for (const VisibleAccess &Visible : Accesses)
      (Visible.Writes ? Written : Read).add(Visible.Object);
  }
  bool conflictsWith(const VisibleAccess &Next) const {
    return Written.mayHold(Next.Object) ||
           (Next.Writes && Read.mayHold(Next.Object));
  }
};

} // namespace

static const Value *objectOf(const Value *Address) {
  SmallVector<const Value *> Underlying;
  getUnderlyingObjects(Address, Underlying, nullptr, /*MaxLookup=*/0);
  const Value *Object = Underlying.front();
  return Underlying.size() == 1 &&
                 (isa<GlobalVariable>(Object) || isKernelArgument(*Object))
             ? Object
             : nullptr;
}

static SmallVector<VisibleAccess, 2> visibleAccessesOf(Instruction &I) {
  SmallVector<VisibleAccess, 2> Accesses(callsDeviceCode(I) ? 1 : 0);
  for (const Access &MemAccess : accessesOf(I))
    if (const Value *Address = *MemAccess.Address; !isPrivate(*Address))
      Accesses.push_back(
          {objectOf(Address), Address,
           !MemAccess.Writes || isa<AtomicRMWInst, AtomicCmpXchgInst>(I),
           MemAccess.Writes});
  return Accesses;
}

/// Returns true if lanes must synchronize between two accesses in one block.
static bool conflict(const VisibleAccess &First, const VisibleAccess &Second) {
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
    Pending AfterLastBarrier;
    bool HasBarrier = false;
  };
  DominatorTree Dominators;
  DenseMap<const BasicBlock *, Summary> Summaries;
};

} // namespace

Lockstep::Lockstep(Function &F) : Dominators(F) {
  for (BasicBlock &Block : F) {
    Summary &Info = Summaries[&Block];
    for (Instruction &I : Block) {
      if (isBarrier(I))
        Info = {.HasBarrier = true};
      Info.AfterLastBarrier.add(visibleAccessesOf(I));
    }
  }
}

/// Adds to \p Before the accesses between \p Join and its immediate dominator.
/// The search stops only at barriers, since lanes that took another path missed
/// any other synchronization.
void Lockstep::addPathsTo(const BasicBlock &Join, Pending &Before) const {
  const DomTreeNode *Fork = Dominators[&Join]->getIDom();
  SetVector<const BasicBlock *> Between(pred_begin(&Join), pred_end(&Join));
  for (size_t I = 0; I < Between.size(); ++I) {
    const BasicBlock *Block = Between[I];
    if (Block == Fork->getBlock() || !Dominators.isReachableFromEntry(Block))
      continue;
    const Summary &Info = Summaries.at(Block);
    Before.add(Info.AfterLastBarrier,
               /*OnlyShared=*/Dominators.dominates(&Join, Block));
    if (!Info.HasBarrier)
      Between.insert_range(predecessors(Block));
  }
}

/// Updates \p Earlier to what is pending at the block's end.
static void insertSyncs(BasicBlock &Block, Pending &Earlier) {
  SmallVector<VisibleAccess> Recent;
  for (Instruction &I : Block) {
    const SmallVector<VisibleAccess, 2> Accesses = visibleAccessesOf(I);
    const bool NeedsSync = any_of(Accesses, [&](const VisibleAccess &Next) {
      return I.isVolatile() || Earlier.conflictsWith(Next) ||
             any_of(Recent, [&](const VisibleAccess &Last) {
               return conflict(Last, Next);
             });
    });
    if (IRBuilder<> B(&I); NeedsSync)
      callHost(B, calls::converge, self(B), where(B, "an access to memory"),
               false);
    if (NeedsSync || isBarrier(I)) {
      Earlier = {};
      Recent.clear();
    }
    append_range(Recent, Accesses);
  }
  Earlier.add(Recent);
}

void Lockstep::run() {
  DenseMap<const DomTreeNode *, Pending> After;
  for (const DomTreeNode *Node : depth_first(Dominators.getRootNode())) {
    Pending Now = After.lookup(Node->getIDom());
    addPathsTo(*Node->getBlock(), Now);
    insertSyncs(*Node->getBlock(), Now);
    After[Node] = std::move(Now);
  }
}

void keepInLockstep(Function &F) { Lockstep(F).run(); }

} // namespace warpheat::cpu

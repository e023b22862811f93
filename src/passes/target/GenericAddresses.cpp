// Where a generic pointer comes from shared, local or constant memory, LLVM's
// back end does its arithmetic with offsets in that memory. That is right for
// an access, and wrong for a value that lies outside the memory:
//
//   p = found ? &tile[i] : nullptr;          p is no longer null
//   for (p = tile + n; p >= tile; p -= 512)  p wraps, and the loop goes on
//
// So where a pointer is compared, stored, passed on, or chosen against one to
// another memory, its origin goes through a move that the back end cannot see
// through.

#include "passes/target/GenericAddresses.h"

#include "passes/target/GpuTarget.h"
#include "support/InsertionPoint.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;
using namespace llvm::NVPTXAS;

namespace warpheat {

static bool isGeneric(const Value *Pointer) {
  return Pointer->getType()->isPointerTy() &&
         Pointer->getType()->getPointerAddressSpace() == ADDRESS_SPACE_GENERIC;
}

static bool computesPointer(const Value *Step) {
  return isa<GetElementPtrInst, PHINode, SelectInst>(Step) && isGeneric(Step);
}

/// True unless the use only reaches memory, or computes another pointer.
static bool seesValue(const Use &Pointer) {
  const User *By = Pointer.getUser();
  if (isa<StoreInst>(By))
    return Pointer.getOperandNo() != StoreInst::getPointerOperandIndex();
  return !computesPointer(By) &&
         !isa<LoadInst, AtomicRMWInst, AtomicCmpXchgInst, AddrSpaceCastInst,
              MemIntrinsic, LifetimeIntrinsic>(By);
}

static unsigned memoryOf(const Value *Object) {
  return isa<AllocaInst>(Object) ? ADDRESS_SPACE_LOCAL
                                 : Object->getType()->getPointerAddressSpace();
}

/// The back end makes each arm of such a choice generic again.
static bool mixesMemories(const Instruction &Step) {
  if (!isa<PHINode, SelectInst>(Step))
    return false;
  SmallVector<const Value *> Objects;
  getUnderlyingObjects(&Step, Objects, nullptr, /*MaxLookup=*/0);
  return !all_equal(map_range(Objects, memoryOf));
}

/// A global address has the same bits as a generic one.
static bool wouldBeNarrowed(const Value *Origin) {
  const Value *Start = Origin;
  if (isa<Constant>(Origin))
    Start = getUnderlyingObject(Origin);
  else if (const auto *Cast = dyn_cast<AddrSpaceCastInst>(Origin))
    Start = Cast->getPointerOperand();
  return memoryOf(Start) > ADDRESS_SPACE_GLOBAL;
}

static Value *moveOf(Value *Origin, Function &F) {
  IRBuilder<> B(&*firstPlaceAfter(*Origin, F));
  return throughAssembly(B, Origin, "mov.b64 $0, $1;", "=l,l");
}

PreservedAnalyses KeepAddressesGeneric::run(Function &F,
                                            FunctionAnalysisManager & /*FAM*/) {
  SetVector<Value *> Seen;
  for (Instruction &Step : instructions(F))
    if (computesPointer(&Step) &&
        (any_of(Step.uses(), seesValue) || mixesMemories(Step)))
      Seen.insert(&Step);
  DenseMap<Value *, Value *> Moves;
  for (size_t I = 0; I < Seen.size(); ++I)
    for (Use &From : cast<Instruction>(Seen[I])->operands()) {
      if (computesPointer(From)) {
        Seen.insert(From);
      } else if (isGeneric(From) && wouldBeNarrowed(From)) {
        Value *&Move = Moves[From];
        if (!Move)
          Move = moveOf(From, F);
        From.set(Move);
      }
    }
  return Moves.empty() ? PreservedAnalyses::all() : PreservedAnalyses::none();
}

} // namespace warpheat

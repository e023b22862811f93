// Where a generic pointer comes from shared, local or constant memory, LLVM's
// back end does its arithmetic with offsets in that memory. That is right for
// an access, and wrong for a value that lies outside the memory:
//
//   p = found ? &tile[i] : nullptr;          p is no longer null
//   for (p = tile + n; p >= tile; p -= 512)  p wraps, and the loop goes on
//
// So where a pointer is compared, stored, passed on, or meets a pointer to
// another address space in a select or phi, its origin goes through a move that
// the back end cannot see through.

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

static bool computesPointer(const Value *Val) {
  return isa<GetElementPtrInst, PHINode, SelectInst>(Val) && isGeneric(Val);
}

/// Returns true unless the use only accesses memory, or computes another
/// pointer.
static bool observesValue(const Use &Pointer) {
  const User *TheUser = Pointer.getUser();
  if (isa<StoreInst>(TheUser))
    return Pointer.getOperandNo() != StoreInst::getPointerOperandIndex();
  return !computesPointer(TheUser) &&
         !isa<LoadInst, AtomicRMWInst, AtomicCmpXchgInst, AddrSpaceCastInst,
              MemIntrinsic, LifetimeIntrinsic>(TheUser);
}

static unsigned addressSpaceOf(const Value *Object) {
  return isa<AllocaInst>(Object) ? ADDRESS_SPACE_LOCAL
                                 : Object->getType()->getPointerAddressSpace();
}

/// Returns true for a phi or select of pointers to different address spaces.
/// The back end converts each of those operands back to a generic pointer.
static bool mixesAddressSpaces(const Instruction &Inst) {
  if (!isa<PHINode, SelectInst>(Inst))
    return false;
  SmallVector<const Value *> Objects;
  getUnderlyingObjects(&Inst, Objects, nullptr, /*MaxLookup=*/0);
  return !all_equal(map_range(Objects, addressSpaceOf));
}

/// Returns true if the back end would replace \p Origin with an offset. It
/// never does for a global address, which has the same bits as a generic one.
static bool wouldBeNarrowed(const Value *Origin) {
  const Value *Start = Origin;
  if (isa<Constant>(Origin))
    Start = getUnderlyingObject(Origin);
  else if (const auto *Cast = dyn_cast<AddrSpaceCastInst>(Origin))
    Start = Cast->getPointerOperand();
  return addressSpaceOf(Start) > ADDRESS_SPACE_GLOBAL;
}

static Value *moveOf(Value *Origin, Function &F) {
  IRBuilder<> B(&*insertionPointAfter(*Origin, F));
  return throughAssembly(B, Origin, "mov.b64 $0, $1;", "=l,l");
}

PreservedAnalyses KeepAddressesGeneric::run(Function &F,
                                            FunctionAnalysisManager & /*FAM*/) {
  SetVector<Value *> Seen;
  for (Instruction &Inst : instructions(F))
    if (computesPointer(&Inst) &&
        (any_of(Inst.uses(), observesValue) || mixesAddressSpaces(Inst)))
      Seen.insert(&Inst);
  DenseMap<Value *, Value *> Moves;
  for (size_t I = 0; I < Seen.size(); ++I)
    for (Use &Operand : cast<Instruction>(Seen[I])->operands()) {
      if (computesPointer(Operand)) {
        Seen.insert(Operand);
      } else if (isGeneric(Operand) && wouldBeNarrowed(Operand)) {
        Value *&Move = Moves[Operand];
        if (!Move)
          Move = moveOf(Operand, F);
        Operand.set(Move);
      }
    }
  return Moves.empty() ? PreservedAnalyses::all() : PreservedAnalyses::none();
}

} // namespace warpheat

// A local array can live in registers only if every index into it is a
// constant. nvcc puts all of a kernel's arrays into one, so a single loop that
// stays a loop keeps them all in memory:
//
//   float sums[24], results[100];
//   sums[0] += x; ... sums[23] += y;               constant, once unrolled
//   for (i = 0; i < 42; ++i) results[i] = ...;     reaches bytes 96 to 263
//
// Once a variant knows its loops' bounds, the bytes that each access can reach
// are known too. Those that no variable index reaches are moved to variables of
// their own, which LLVM then keeps in registers. Nothing is assumed of an
// array's length: an index that has no known range leaves the whole array as it
// is.

#include "passes/variants/Steps.h"

#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace warpheat {
namespace {

/// An operand that is an address in the array, and the bytes that it may reach.
struct Access {
  Use *Address;
  int64_t Begin;
  int64_t End;
  bool IsFixed;
};

class ArraySplitter {
public:
  ArraySplitter(AllocaInst &Array, ScalarEvolution &Evolution)
      : Array(Array), Layout(Array.getDataLayout()), Evolution(Evolution) {}

  bool run();

private:
  bool findAccesses();
  bool addAccess(Use &Address);
  void moveOut(ArrayRef<Access> Group, int64_t End);

  AllocaInst &Array;
  const DataLayout &Layout;
  ScalarEvolution &Evolution;
  SmallVector<Access> Accesses;
};

} // namespace

/// Returns zero unless the operand is the address of a plain access.
static uint64_t bytesAccessed(const Use &Address, const DataLayout &Layout) {
  User *TheUser = Address.getUser();
  if (const auto *Load = dyn_cast<LoadInst>(TheUser); Load && Load->isSimple())
    return Layout.getTypeStoreSize(Load->getType());
  if (const auto *Store = dyn_cast<StoreInst>(TheUser);
      Store && Store->isSimple() &&
      Address.getOperandNo() == StoreInst::getPointerOperandIndex())
    return Layout.getTypeStoreSize(Store->getValueOperand()->getType());
  if (const auto *Transfer = dyn_cast<MemIntrinsic>(TheUser);
      Transfer && !Transfer->isVolatile())
    if (const auto *Length = dyn_cast<ConstantInt>(Transfer->getLength()))
      return Length->getLimitedValue(INT32_MAX);
  return 0;
}

bool ArraySplitter::addAccess(Use &Address) {
  const auto Bytes = static_cast<int64_t>(bytesAccessed(Address, Layout));
  if (Bytes == 0)
    return false;
  const SCEV *Expr = Evolution.getSCEV(Address);
  // Scalar evolution treats an address space cast as a new base.
  const auto *Base = dyn_cast<SCEVUnknown>(Evolution.getPointerBase(Expr));
  APInt ToBase(Layout.getIndexTypeSizeInBits(Address->getType()), 0);
  if (!Base || Base->getValue()->stripAndAccumulateConstantOffsets(
                   Layout, ToBase, /*AllowNonInbounds=*/true) != &Array)
    return false;
  const ConstantRange Offsets =
      Evolution.getSignedRange(Evolution.removePointerBase(Expr)).add(ToBase);
  if (!Offsets.getSignedMin().isSignedIntN(32) ||
      !Offsets.getSignedMax().isSignedIntN(32))
    return false;
  Accesses.push_back({&Address, Offsets.getSignedMin().getSExtValue(),
                      Offsets.getSignedMax().getSExtValue() + Bytes,
                      Offsets.isSingleElement()});
  return true;
}

/// Returns false if there may be an access that is not understood.
bool ArraySplitter::findAccesses() {
  SetVector<Value *> Addresses;
  Addresses.insert(&Array);
  for (size_t I = 0; I < Addresses.size(); ++I)
    for (Use &Used : Addresses[I]->uses()) {
      auto *TheUser = cast<Instruction>(Used.getUser());
      if (isa<GetElementPtrInst, AddrSpaceCastInst, PHINode>(TheUser))
        Addresses.insert(TheUser);
      else if (!isa<ICmpInst>(TheUser) && !TheUser->isLifetimeStartOrEnd() &&
               !addAccess(Used))
        return false;
    }
  return true;
}

/// Moves the bytes that \p Group accesses to a new variable. The accesses are
/// sorted, and reach up to \p End.
void ArraySplitter::moveOut(ArrayRef<Access> Group, int64_t End) {
  // Each access stays as aligned as it was.
  const int64_t Begin =
      Group.front().Begin & -static_cast<int64_t>(Array.getAlign().value());
  IRBuilder<> B(&Array);
  AllocaInst *Part = B.CreateAlloca(ArrayType::get(B.getInt8Ty(), End - Begin),
                                    Array.getAddressSpace());
  Part->setAlignment(Array.getAlign());
  for (const Access &Moved : Group) {
    B.SetInsertPoint(cast<Instruction>(Moved.Address->getUser()));
    Moved.Address->set(B.CreateAddrSpaceCast(
        B.CreatePtrAdd(Part, B.getInt64(Moved.Begin - Begin)),
        Moved.Address->get()->getType()));
  }
}

bool ArraySplitter::run() {
  if (!findAccesses())
    return false;
  sort(Accesses,
       [](const Access &A, const Access &B) { return A.Begin < B.Begin; });
  const auto Size = static_cast<int64_t>(
      Array.getAllocationSize(Layout).value_or(TypeSize::getZero()));
  bool Moved = false;
  for (ArrayRef<Access> Remaining = Accesses; !Remaining.empty();) {
    int64_t End = Remaining.front().End;
    size_t Count = 0;
    for (; Count < Remaining.size() && Remaining[Count].Begin < End; ++Count)
      End = std::max(End, Remaining[Count].End);
    const ArrayRef<Access> Group = Remaining.take_front(Count);
    Remaining = Remaining.drop_front(Count);
    // Code that never runs with the variant's values may reach far outside the
    // array, and must not set the size of a new variable.
    if (Group.front().Begin >= 0 && End <= Size &&
        all_of(Group, std::mem_fn(&Access::IsFixed))) {
      moveOut(Group, End);
      Moved = true;
    }
  }
  return Moved;
}

bool splitLocalArrays(Function &Body, FunctionAnalysisManager &FAM) {
  SmallVector<AllocaInst *> Arrays;
  for (Instruction &Inst : Body.getEntryBlock())
    if (auto *Array = dyn_cast<AllocaInst>(&Inst);
        Array && Array->isStaticAlloca())
      Arrays.push_back(Array);
  bool Moved = false;
  for (AllocaInst *Array : Arrays)
    Moved |= ArraySplitter(*Array, FAM.getResult<ScalarEvolutionAnalysis>(Body))
                 .run();
  return Moved;
}

} // namespace warpheat

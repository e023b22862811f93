// In PTX an address is an integer. LLVM and the variant passes need to know
// which buffer it belongs to, so each address is traced back through additions
// to a *root*: a variable, an argument, or a value that came from memory.
//
//   %sum = add i64 %data, %offset          %at = getelementptr i8, ptr %data,
//   %at = inttoptr i64 %sum to ptr    ->                       i64 %offset
//
// A getelementptr also claims that the result belongs to the same object as its
// base. That would be false for `in + (out - in)`, which compilers do make of
// two pointers that advance together. So an offset must not derive from any
// address, nor be a number that could itself be an address or a distance: 64
// bits from an argument or from memory, unless they are scaled as an index. Any
// other sum stays an inttoptr, and the access may touch anything.

#include "lift/Pointers.h"

#include "support/LiftedMarks.h"

#include "support/InsertionPoint.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace warpheat::lift {

/// Global addresses and generic ones have the same bits.
static bool isGenericOrGlobal(const Type *Pointer) {
  return Pointer->getPointerAddressSpace() <= NVPTXAS::ADDRESS_SPACE_GLOBAL;
}

/// True if the user's result is an address wherever this operand is one.
static bool passesAddress(const Use &Operand) {
  switch (cast<Instruction>(Operand.getUser())->getOpcode()) {
  case Instruction::Add:
  case Instruction::PHI:
  case Instruction::ZExt:
  case Instruction::Trunc:
    return true;
  case Instruction::Sub:
    return Operand.getOperandNo() == 0;
  case Instruction::Select:
    return Operand.getOperandNo() != 0;
  default:
    return false;
  }
}

/// A mask that keeps only an address's alignment, or a small index.
static bool keepsLowBits(const Value *Masked) {
  const APInt *Mask = nullptr;
  return match(Masked, m_c_And(m_Value(), m_APInt(Mask))) && Mask->isIntN(16);
}

/// True if the user's result may tell where the operand points.
static bool revealsAddress(const Use &Operand) {
  const User *By = Operand.getUser();
  return !isa<CmpInst, IntToPtrInst>(By) && !keepsLowBits(By);
}

/// True for a value of 64 bits that is not proved too small for a generic
/// address.
static bool hasRoomForAddress(const Value *Number, const DataLayout &Layout) {
  constexpr unsigned MaxOffsetBits = 40;
  return Number->getType()->isIntegerTy(64) &&
         ComputeMaxSignificantBits(Number, Layout) > MaxOffsetBits;
}

/// True if the user's result may be an address where this operand is one, if
/// only by aligning it or taking off a tag.
static bool mayPassAddress(const Use &Operand) {
  const auto &By = *cast<Instruction>(Operand.getUser());
  return (passesAddress(Operand) || By.isBitwiseLogicOp()) &&
         hasRoomForAddress(&By, By.getDataLayout());
}

/// True if the result could be a generic address, though no operand is one.
static bool mayMakeAddress(const Instruction &Made) {
  if (any_of(Made.operands(), passesAddress) || Made.isBitwiseLogicOp() ||
      Made.getOpcode() == Instruction::Mul ||
      !hasRoomForAddress(&Made, Made.getDataLayout()))
    return false;
  // A long shift may put together an address that was in two registers.
  const APInt *Count = nullptr;
  return Made.getOpcode() != Instruction::Shl ||
         (match(Made.getOperand(1), m_APInt(Count)) && Count->uge(32));
}

using Values = DenseSet<Value *>;

/// Adds \p Start to \p Reached, and all that follows from it by such uses.
static void spread(Values &Reached, Value *Start,
                   bool (*Follows)(const Use &)) {
  SmallVector<Value *> Pending = {Start};
  while (!Pending.empty())
    if (Value *Next = Pending.pop_back_val(); Reached.insert(Next).second)
      for (const Use &Used : Next->uses())
        if (Follows(Used))
          Pending.push_back(Used.getUser());
}

namespace {

/// Which of a function's integers are addresses.
class Addresses {
public:
  explicit Addresses(Function &F);

  /// Returns the operand of a sum or a difference that is its address, if the
  /// other is only an offset.
  Use *baseOf(Value *Address) const;

  SmallVector<IntToPtrInst *> Casts;
  /// The roots that no ptrtoint marks as addresses.
  SetVector<Value *> Roots;
  /// Those roots and each ptrtoint, and what adds to them or chooses them.
  Values Known;

private:
  void addRoot(Value *Root);
  void traceBack(Value *Address, Values &Seen);

  /// What could be a generic address, or the distance between two.
  Values Possible;
  /// All that is computed from a root.
  Values Derived;
};

} // namespace

void Addresses::addRoot(Value *Root) {
  spread(Known, Root, passesAddress);
  spread(Derived, Root, revealsAddress);
}

void Addresses::traceBack(Value *Address, Values &Seen) {
  SmallVector<Value *> Pending = {Address};
  while (!Pending.empty()) {
    Value *Next = Pending.pop_back_val();
    if (!Possible.contains(Next) || !Seen.insert(Next).second ||
        isa<PtrToIntInst>(Next))
      continue;
    auto *Made = dyn_cast<Instruction>(Next);
    if (!Made || none_of(Made->operands(), passesAddress)) {
      Roots.insert(Next);
      addRoot(Next);
      continue;
    }
    auto IsPossible = [&](Value *Operand) {
      return Possible.contains(Operand);
    };
    // Either operand of this sum could be the address.
    if (isa<BinaryOperator>(Made) && all_of(Made->operands(), IsPossible))
      continue;
    append_range(Pending, make_filter_range(Made->operands(), passesAddress));
  }
}

Addresses::Addresses(Function &F) {
  for (Argument &Given : F.args())
    if (hasRoomForAddress(&Given, F.getDataLayout()))
      spread(Possible, &Given, mayPassAddress);
  for (Instruction &Made : instructions(F)) {
    if (mayMakeAddress(Made))
      spread(Possible, &Made, mayPassAddress);
    if (isa<PtrToIntInst>(Made))
      addRoot(&Made);
    if (auto *Cast = dyn_cast<IntToPtrInst>(&Made))
      Casts.push_back(Cast);
  }
  Values Seen;
  for (IntToPtrInst *Cast : Casts)
    if (isGenericOrGlobal(Cast->getType()))
      traceBack(Cast->getOperand(0), Seen);
}

Use *Addresses::baseOf(Value *Address) const {
  auto *Sum = dyn_cast<BinaryOperator>(Address);
  if (!Sum)
    return nullptr;
  for (Use &Base : Sum->operands())
    if (Value *Offset = Sum->getOperand(1 - Base.getOperandNo());
        passesAddress(Base) && Known.contains(Base) &&
        !Derived.contains(Offset) && !Possible.contains(Offset))
      return &Base;
  return nullptr;
}

namespace {

/// Builds a pointer beside each integer that is needed as one.
class Recovery {
public:
  explicit Recovery(Function &F) : F(F), Found(F), B(F.getContext()) {}
  void run();

private:
  Value *pointerFor(Value *Address, Type *Pointer);
  Value *buildPointer(Value *Address, Type *Pointer);
  Value *offsetIn(const Use &Base);
  Instruction *rebuild(Instruction &Address, Type *Pointer);

  Function &F;
  const Addresses Found;
  IRBuilder<> B;
  DenseMap<std::pair<Value *, Type *>, Value *> Pointers;
  /// Operands that are still to be set, each to the pointer for an integer.
  SmallVector<std::tuple<Instruction *, unsigned, Value *>> Pending;
  /// Integers, and the pointers that repeat their arithmetic.
  MapVector<Instruction *, Instruction *> Rebuilt;
};

} // namespace

/// Returns what the sum or difference that uses \p Base adds to it.
Value *Recovery::offsetIn(const Use &Base) {
  auto *Sum = cast<Instruction>(Base.getUser());
  Value *Other = Sum->getOperand(1 - Base.getOperandNo());
  return Sum->getOpcode() == Instruction::Sub ? B.CreateNeg(Other) : Other;
}

/// Returns null unless \p Address adds to an address, or chooses among some.
Instruction *Recovery::rebuild(Instruction &Address, Type *Pointer) {
  Value *Unset = PoisonValue::get(Pointer);
  Instruction *Made = nullptr;
  if (auto *Phi = dyn_cast<PHINode>(&Address)) {
    auto *Merged = PHINode::Create(Pointer, 0, "", Phi->getIterator());
    for (BasicBlock *From : Phi->blocks())
      Merged->addIncoming(Unset, From);
    Made = Merged;
  } else if (isa<SelectInst>(Address)) {
    Made = B.Insert(SelectInst::Create(Address.getOperand(0), Unset, Unset));
  } else if (const Use *Base = Found.baseOf(&Address)) {
    Value *Offset = offsetIn(*Base);
    // A getelementptr widens its offset, so two large ones that cancel in 32
    // bits must be added first.
    while (!isa<Constant>(Offset) && Offset->getType()->isIntegerTy(32)) {
      const Use *Earlier = Found.baseOf(Base->get());
      if (!Earlier)
        break;
      Offset = B.CreateAdd(offsetIn(*Earlier), Offset);
      Base = Earlier;
    }
    Made = B.Insert(GetElementPtrInst::Create(B.getInt8Ty(), Unset, Offset));
    Pending.emplace_back(Made, 0, Base->get());
    return Made;
  } else {
    return nullptr;
  }
  for (const Use &Choice : make_filter_range(Address.operands(), passesAddress))
    Pending.emplace_back(Made, Choice.getOperandNo(), Choice.get());
  return Made;
}

Value *Recovery::buildPointer(Value *Address, Type *Pointer) {
  B.SetInsertPoint(firstPlaceAfter(*Address, F));
  if (auto *Cast = dyn_cast<PtrToIntInst>(Address)) {
    Value *Original = Cast->getPointerOperand();
    if (Original->getType() == Pointer ||
        (isGenericOrGlobal(Original->getType()) && isGenericOrGlobal(Pointer)))
      return B.CreateAddrSpaceCast(Original, Pointer);
  }
  auto *Made = dyn_cast<Instruction>(Address);
  if (Made && Found.Known.contains(Made))
    if (Instruction *Same = rebuild(*Made, Pointer)) {
      Rebuilt.insert({Made, Same});
      return Same;
    }
  return B.CreateIntToPtr(Address, Pointer);
}

Value *Recovery::pointerFor(Value *Address, Type *Pointer) {
  // A shared address fits 32 bits, and compilers move it between both sizes.
  if (Pointer->getPointerAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED)
    while (isa<ZExtInst, TruncInst>(Address) && Found.Known.contains(Address) &&
           Address->getType()->getIntegerBitWidth() >= 32 &&
           cast<CastInst>(Address)->getSrcTy()->getIntegerBitWidth() >= 32)
      Address = cast<CastInst>(Address)->getOperand(0);
  if (Value *Earlier = Pointers.lookup({Address, Pointer}))
    return Earlier;
  Value *Built = buildPointer(Address, Pointer);
  return Pointers[{Address, Pointer}] = Built;
}

void Recovery::run() {
  // One cast may stand for another.
  SmallVector<WeakTrackingVH> Replacements;
  for (IntToPtrInst *Cast : Found.Casts)
    Replacements.emplace_back(pointerFor(Cast->getOperand(0), Cast->getType()));
  while (!Pending.empty()) {
    const auto [Made, Operand, Address] = Pending.pop_back_val();
    Made->setOperand(Operand, pointerFor(Address, Made->getType()));
  }
  for (const auto &[Cast, Pointer] : zip_equal(Found.Casts, Replacements))
    Cast->replaceAllUsesWith(Pointer);
  // Otherwise a loop that compares an address would keep it in two registers.
  for (const auto &[Address, Pointer] : Rebuilt) {
    B.SetInsertPoint(firstPlaceAfter(*Pointer, F));
    Address->replaceAllUsesWith(B.CreatePtrToInt(Pointer, Address->getType()));
  }
}

/// Returns the type that the code uses a member of a kernel's argument as. Some
/// compilers load every member as bits.
static Type *typeOfMember(LoadInst &Member, const Addresses &Found) {
  if (Found.Roots.contains(&Member))
    return PointerType::getUnqual(Member.getContext());
  const bool IsFloat =
      !Member.use_empty() && all_of(Member.users(), [](const User *By) {
        return isa<BitCastInst>(By) && By->getType()->isFloatingPointTy();
      });
  return (IsFloat ? Member.user_back() : &Member)->getType();
}

static void retypeMembers(Function &Kernel) {
  const Addresses Found(Kernel);
  for (Instruction &Made : make_early_inc_range(instructions(Kernel))) {
    auto *Member = dyn_cast<LoadInst>(&Made);
    const auto *Within =
        Member ? dyn_cast<Argument>(getUnderlyingObject(
                     Member->getPointerOperand(), /*MaxLookup=*/0))
               : nullptr;
    if (!Within || !Within->hasByValAttr())
      continue;
    Type *UsedAs = typeOfMember(*Member, Found);
    if (UsedAs == Member->getType())
      continue;
    IRBuilder<> B(Member);
    Member->replaceAllUsesWith(B.CreateBitOrPointerCast(
        B.CreateAlignedLoad(UsedAs, Member->getPointerOperand(),
                            Member->getAlign(), Member->isVolatile()),
        Member->getType()));
  }
}

void recoverPointers(Function &F) {
  Recovery(F).run();
  // Only now does each load from an argument show that it is one.
  if (any_of(F.args(), std::mem_fn(&Argument::hasByValAttr))) {
    retypeMembers(F);
    Recovery(F).run();
  }
}

/// Replaces \p Old with a function of that type, and casts where they differ.
static Function &changeType(Function &Old, FunctionType *Type) {
  Function *New = Function::Create(Type, Old.getLinkage());
  Old.getParent()->getFunctionList().insert(Old.getIterator(), New);
  New->copyAttributesFrom(&Old);
  New->copyMetadata(&Old, 0);
  New->takeName(&Old);
  New->splice(New->begin(), &Old);
  IRBuilder<> B(&*New->getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  for (auto [From, To] : zip_equal(Old.args(), New->args()))
    From.replaceAllUsesWith(B.CreateBitOrPointerCast(&To, From.getType()));
  for (Use &Used : make_early_inc_range(Old.uses())) {
    auto *Call = dyn_cast<CallInst>(Used.getUser());
    if (!Call || !Call->isCallee(&Used))
      continue;
    B.SetInsertPoint(Call);
    for (auto [Given, Wanted] : zip_equal(Call->args(), Type->params()))
      Given.set(B.CreateBitOrPointerCast(Given, Wanted));
    Call->setCalledFunction(New);
  }
  Old.replaceAllUsesWith(New);
  Old.eraseFromParent();
  return *New;
}

void retypeArguments(Module &M) {
  SetVector<Function *> Pending(from_range, make_pointer_range(M));
  while (!Pending.empty()) {
    Function &F = *Pending.pop_back_val();
    const bool HasUnseenCallers = !F.hasLocalLinkage() || F.hasAddressTaken() ||
                                  F.hasFnAttribute(CopyOfAttribute);
    if (F.isDeclaration() || (HasUnseenCallers && !F.hasKernelCallingConv()))
      continue;
    const Addresses Found(F);
    SmallVector<Type *> Types;
    for (Argument &Given : F.args())
      Types.push_back(Found.Roots.contains(&Given)
                          ? PointerType::getUnqual(M.getContext())
                          : Given.getType());
    FunctionType *Type = FunctionType::get(F.getReturnType(), Types, false);
    if (Type == F.getFunctionType())
      continue;
    // Its callers now show which of their own arguments are addresses.
    for (User *By : changeType(F, Type).users())
      if (auto *Call = dyn_cast<CallInst>(By))
        Pending.insert(Call->getFunction());
  }
}

} // namespace warpheat::lift

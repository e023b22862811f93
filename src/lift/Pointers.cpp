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

/// Returns true if the user's result is an address whenever this operand is an
/// address.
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

/// Returns true for a mask that keeps only an address's alignment, or a small
/// index.
static bool keepsLowBits(const Value *Masked) {
  const APInt *Mask = nullptr;
  return match(Masked, m_c_And(m_Value(), m_APInt(Mask))) && Mask->isIntN(16);
}

/// Returns true if the user's result may reveal where the operand points.
static bool revealsAddress(const Use &Operand) {
  const User *Consumer = Operand.getUser();
  return !isa<CmpInst, IntToPtrInst>(Consumer) && !keepsLowBits(Consumer);
}

/// Returns true for a 64-bit value that is not proved too small for a generic
/// address.
static bool hasRoomForAddress(const Value *Number, const DataLayout &Layout) {
  constexpr unsigned MaxOffsetBits = 40;
  return Number->getType()->isIntegerTy(64) &&
         ComputeMaxSignificantBits(Number, Layout) > MaxOffsetBits;
}

/// Returns true if the user's result may be an address when this operand is an
/// address. That includes aligning it or removing a tag.
static bool mayPassAddress(const Use &Operand) {
  const auto &Consumer = *cast<Instruction>(Operand.getUser());
  return (passesAddress(Operand) || Consumer.isBitwiseLogicOp()) &&
         hasRoomForAddress(&Consumer, Consumer.getDataLayout());
}

/// Returns true if the result could be a generic address even if no operand is.
static bool mayMakeAddress(const Instruction &Inst) {
  if (any_of(Inst.operands(), passesAddress) || Inst.isBitwiseLogicOp() ||
      Inst.getOpcode() == Instruction::Mul ||
      !hasRoomForAddress(&Inst, Inst.getDataLayout()))
    return false;
  // A long shift may put together an address that was in two registers.
  const APInt *Count = nullptr;
  return Inst.getOpcode() != Instruction::Shl ||
         (match(Inst.getOperand(1), m_APInt(Count)) && Count->uge(32));
}

using ValueSet = DenseSet<Value *>;

/// Adds \p Start to \p Reached, and every value that it reaches through uses
/// that \p Follows accepts.
static void propagate(ValueSet &Reached, Value *Start,
                      bool (*Follows)(const Use &)) {
  SmallVector<Value *> Pending = {Start};
  while (!Pending.empty())
    if (Value *Current = Pending.pop_back_val(); Reached.insert(Current).second)
      for (const Use &U : Current->uses())
        if (Follows(U))
          Pending.push_back(U.getUser());
}

namespace {

/// Finds which of a function's integers are addresses.
class AddressAnalysis {
public:
  explicit AddressAnalysis(Function &F);

  /// Returns the operand of a sum or a difference that is its address, if the
  /// other is only an offset.
  Use *baseOf(Value *Address) const;

  SmallVector<IntToPtrInst *> Casts;
  /// The roots that no ptrtoint marks as addresses.
  SetVector<Value *> Roots;
  /// The known addresses: the roots, each ptrtoint, and the sums, phis and
  /// selects of those.
  ValueSet Known;

private:
  void addRoot(Value *Root);
  void traceBack(Value *Address, ValueSet &Seen);

  /// The values that could be a generic address, or the distance between two.
  ValueSet Possible;
  /// All values that are computed from a root.
  ValueSet Derived;
};

} // namespace

void AddressAnalysis::addRoot(Value *Root) {
  propagate(Known, Root, passesAddress);
  propagate(Derived, Root, revealsAddress);
}

void AddressAnalysis::traceBack(Value *Address, ValueSet &Seen) {
  SmallVector<Value *> Pending = {Address};
  while (!Pending.empty()) {
    Value *Current = Pending.pop_back_val();
    if (!Possible.contains(Current) || !Seen.insert(Current).second ||
        isa<PtrToIntInst>(Current))
      continue;
    auto *Inst = dyn_cast<Instruction>(Current);
    if (!Inst || none_of(Inst->operands(), passesAddress)) {
      Roots.insert(Current);
      addRoot(Current);
      continue;
    }
    auto IsPossible = [&](Value *Operand) {
      return Possible.contains(Operand);
    };
    // Either operand of this sum could be the address.
    if (isa<BinaryOperator>(Inst) && all_of(Inst->operands(), IsPossible))
      continue;
    append_range(Pending, make_filter_range(Inst->operands(), passesAddress));
  }
}

AddressAnalysis::AddressAnalysis(Function &F) {
  for (Argument &Arg : F.args())
    if (hasRoomForAddress(&Arg, F.getDataLayout()))
      propagate(Possible, &Arg, mayPassAddress);
  for (Instruction &Inst : instructions(F)) {
    if (mayMakeAddress(Inst))
      propagate(Possible, &Inst, mayPassAddress);
    if (isa<PtrToIntInst>(Inst))
      addRoot(&Inst);
    if (auto *Cast = dyn_cast<IntToPtrInst>(&Inst))
      Casts.push_back(Cast);
  }
  ValueSet Seen;
  for (IntToPtrInst *Cast : Casts)
    if (isGenericOrGlobal(Cast->getType()))
      traceBack(Cast->getOperand(0), Seen);
}

Use *AddressAnalysis::baseOf(Value *Address) const {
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
class PointerRecovery {
public:
  explicit PointerRecovery(Function &F)
      : F(F), Analysis(F), B(F.getContext()) {}
  void run();

private:
  Value *pointerFor(Value *Address, Type *Pointer);
  Value *buildPointer(Value *Address, Type *Pointer);
  Value *offsetIn(const Use &Base);
  Instruction *rebuild(Instruction &Address, Type *Pointer);

  Function &F;
  const AddressAnalysis Analysis;
  IRBuilder<> B;
  DenseMap<std::pair<Value *, Type *>, Value *> Pointers;
  /// Operands that are still to be set, each to the pointer for an integer.
  SmallVector<std::tuple<Instruction *, unsigned, Value *>> Pending;
  /// Maps integers to the pointers that repeat their arithmetic.
  MapVector<Instruction *, Instruction *> Rebuilt;
};

} // namespace

/// Returns the offset that the user of \p Base, a sum or difference, adds to
/// it.
Value *PointerRecovery::offsetIn(const Use &Base) {
  auto *Sum = cast<Instruction>(Base.getUser());
  Value *Other = Sum->getOperand(1 - Base.getOperandNo());
  return Sum->getOpcode() == Instruction::Sub ? B.CreateNeg(Other) : Other;
}

/// Returns an instruction that computes \p Address as a pointer. Returns null
/// unless \p Address adds to an address, or is a phi or select of addresses.
Instruction *PointerRecovery::rebuild(Instruction &Address, Type *Pointer) {
  Value *Unset = PoisonValue::get(Pointer);
  Instruction *NewPointer = nullptr;
  if (auto *Phi = dyn_cast<PHINode>(&Address)) {
    auto *Merged = PHINode::Create(Pointer, 0, "", Phi->getIterator());
    for (BasicBlock *From : Phi->blocks())
      Merged->addIncoming(Unset, From);
    NewPointer = Merged;
  } else if (isa<SelectInst>(Address)) {
    NewPointer =
        B.Insert(SelectInst::Create(Address.getOperand(0), Unset, Unset));
  } else if (const Use *Base = Analysis.baseOf(&Address)) {
    Value *Offset = offsetIn(*Base);
    // A getelementptr widens its offset, so two large ones that cancel in 32
    // bits must be added first.
    while (!isa<Constant>(Offset) && Offset->getType()->isIntegerTy(32)) {
      const Use *Earlier = Analysis.baseOf(Base->get());
      if (!Earlier)
        break;
      Offset = B.CreateAdd(offsetIn(*Earlier), Offset);
      Base = Earlier;
    }
    NewPointer =
        B.Insert(GetElementPtrInst::Create(B.getInt8Ty(), Unset, Offset));
    Pending.emplace_back(NewPointer, 0, Base->get());
    return NewPointer;
  } else {
    return nullptr;
  }
  for (const Use &Operand :
       make_filter_range(Address.operands(), passesAddress))
    Pending.emplace_back(NewPointer, Operand.getOperandNo(), Operand.get());
  return NewPointer;
}

Value *PointerRecovery::buildPointer(Value *Address, Type *Pointer) {
  B.SetInsertPoint(insertionPointAfter(*Address, F));
  if (auto *Cast = dyn_cast<PtrToIntInst>(Address)) {
    Value *Original = Cast->getPointerOperand();
    if (Original->getType() == Pointer ||
        (isGenericOrGlobal(Original->getType()) && isGenericOrGlobal(Pointer)))
      return B.CreateAddrSpaceCast(Original, Pointer);
  }
  auto *Inst = dyn_cast<Instruction>(Address);
  if (Inst && Analysis.Known.contains(Inst))
    if (Instruction *NewPointer = rebuild(*Inst, Pointer)) {
      Rebuilt.insert({Inst, NewPointer});
      return NewPointer;
    }
  return B.CreateIntToPtr(Address, Pointer);
}

Value *PointerRecovery::pointerFor(Value *Address, Type *Pointer) {
  // A shared address fits 32 bits, and compilers move it between both sizes.
  if (Pointer->getPointerAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED)
    while (isa<ZExtInst, TruncInst>(Address) &&
           Analysis.Known.contains(Address) &&
           Address->getType()->getIntegerBitWidth() >= 32 &&
           cast<CastInst>(Address)->getSrcTy()->getIntegerBitWidth() >= 32)
      Address = cast<CastInst>(Address)->getOperand(0);
  if (Value *Earlier = Pointers.lookup({Address, Pointer}))
    return Earlier;
  Value *Built = buildPointer(Address, Pointer);
  return Pointers[{Address, Pointer}] = Built;
}

void PointerRecovery::run() {
  // The replacement for one cast may be another cast that is replaced too.
  SmallVector<WeakTrackingVH> Replacements;
  for (IntToPtrInst *Cast : Analysis.Casts)
    Replacements.emplace_back(pointerFor(Cast->getOperand(0), Cast->getType()));
  while (!Pending.empty()) {
    const auto [NewPointer, Operand, Address] = Pending.pop_back_val();
    NewPointer->setOperand(Operand, pointerFor(Address, NewPointer->getType()));
  }
  for (const auto &[Cast, Pointer] : zip_equal(Analysis.Casts, Replacements))
    Cast->replaceAllUsesWith(Pointer);
  // The integers are recomputed from the pointers, since a loop that compares
  // an address would otherwise keep it in two registers.
  for (const auto &[Address, Pointer] : Rebuilt) {
    B.SetInsertPoint(insertionPointAfter(*Pointer, F));
    Address->replaceAllUsesWith(B.CreatePtrToInt(Pointer, Address->getType()));
  }
}

/// Returns the type as which the code uses a member of a kernel's argument.
/// Some compilers load every member as untyped bits.
static Type *typeOfMember(LoadInst &Member, const AddressAnalysis &Analysis) {
  if (Analysis.Roots.contains(&Member))
    return PointerType::getUnqual(Member.getContext());
  const bool IsFloat =
      !Member.use_empty() && all_of(Member.users(), [](const User *Consumer) {
        return isa<BitCastInst>(Consumer) &&
               Consumer->getType()->isFloatingPointTy();
      });
  return (IsFloat ? Member.user_back() : &Member)->getType();
}

static void retypeMembers(Function &Kernel) {
  const AddressAnalysis Analysis(Kernel);
  for (Instruction &Inst : make_early_inc_range(instructions(Kernel))) {
    auto *Member = dyn_cast<LoadInst>(&Inst);
    const auto *Arg = Member
                          ? dyn_cast<Argument>(getUnderlyingObject(
                                Member->getPointerOperand(), /*MaxLookup=*/0))
                          : nullptr;
    if (!Arg || !Arg->hasByValAttr())
      continue;
    Type *UsedAs = typeOfMember(*Member, Analysis);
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
  PointerRecovery(F).run();
  // Loads from a by-value argument can be recognized only once their addresses
  // are pointers.
  if (any_of(F.args(), std::mem_fn(&Argument::hasByValAttr))) {
    retypeMembers(F);
    PointerRecovery(F).run();
  }
}

/// Replaces \p Old with a function of type \p Type, and casts the arguments
/// whose types differ.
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
  for (Use &U : make_early_inc_range(Old.uses())) {
    auto *Call = dyn_cast<CallInst>(U.getUser());
    if (!Call || !Call->isCallee(&U))
      continue;
    B.SetInsertPoint(Call);
    for (auto [Arg, ParamTy] : zip_equal(Call->args(), Type->params()))
      Arg.set(B.CreateBitOrPointerCast(Arg, ParamTy));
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
    const AddressAnalysis Analysis(F);
    SmallVector<Type *> Types;
    for (Argument &Arg : F.args())
      Types.push_back(Analysis.Roots.contains(&Arg)
                          ? PointerType::getUnqual(M.getContext())
                          : Arg.getType());
    FunctionType *Type = FunctionType::get(F.getReturnType(), Types, false);
    if (Type == F.getFunctionType())
      continue;
    // The new signature may show that arguments of the callers are addresses
    // too.
    for (User *Consumer : changeType(F, Type).users())
      if (auto *Call = dyn_cast<CallInst>(Consumer))
        Pending.insert(Call->getFunction());
  }
}

} // namespace warpheat::lift

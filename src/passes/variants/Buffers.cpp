// The guard checks that some pointers start different allocations (see
// runtime/Guard.cpp), and that no argument leads from one to another (see
// Distances.cpp). Or it checks that the ranges which the kernel touches through
// them do not meet (see Bounds.cpp). So accesses that derive from those
// pointers cannot overlap each other, or any variable. Each gets an alias scope
// that says so.
//
// `noalias` on the argument would say more than that: also that no other
// thread, and no pointer loaded from memory, reaches the buffer. A scope
// applies only to the accesses that carry it. Barriers, atomics, volatile
// accesses and accesses of unknown origin carry no scope, so nothing moves
// across them.
//
// A load is also marked invariant, which lets it use the read-only cache and
// pass any store, if nothing can write its buffer while the kernel runs: no
// write derives from it, no write is of unknown origin, and no thread waits for
// another kernel's writes.

#include "passes/variants/Steps.h"

#include "passes/variants/Bounds.h"
#include "support/LiftedMarks.h"

#include "llvm/ADT/IntEqClasses.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/MemoryLocation.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"

using namespace llvm;

namespace warpheat {
namespace {

/// A pointer field that the guard may check.
struct Pointer {
  std::string Name;
  Buffer Checked;
  bool Accessed = false;
  /// The pointer is __restrict__, so it is already known not to alias.
  bool Restricted = false;
  /// An offset that is loaded from memory may move it into another buffer.
  bool MayStray = false;
};

/// What an address may derive from.
struct Origins {
  SmallVector<unsigned, 2> Pointers;
  bool Variables = false;
  bool Unknown = false;
};

class Separation {
public:
  Separation(Draft &Variant, FunctionAnalysisManager &FAM)
      : Variant(Variant),
        Ranges(Variant.Request.ByRange ? findTouchedRanges(Variant, FAM)
                                       : TouchedRanges()),
        Dominators(FAM.getResult<DominatorTreeAnalysis>(Variant.Body)),
        Evolution(FAM.getResult<ScalarEvolutionAnalysis>(Variant.Body)) {}

  Error run(bool MayWait);

private:
  void findPointers();
  bool isSmallOffset(const SCEV *Bytes) const;
  bool isSmallIndex(Value *Index, Instruction &At) const;
  bool staysAbove(Value *Address, Instruction &At,
                  SmallPtrSetImpl<Value *> &Seen);
  bool isApart(const Value &Object) const;
  Origins noteAccess(Value *Address, Instruction &At, bool Writes);
  void noteCall(CallBase &Call);
  void note(Instruction &Inst);
  unsigned formGroups();
  void annotate(unsigned NumGroups, bool MayWait);
  void listUnchanged();

  Draft &Variant;
  TouchedRanges Ranges;
  DominatorTree &Dominators;
  ScalarEvolution &Evolution;
  SmallVector<Pointer> Pointers;
  DenseMap<const Value *, unsigned> PointerOf;
  /// Plain loads and stores of known origin.
  SmallVector<std::pair<Instruction *, Origins>> Accesses;
  bool WritesAnywhere = false;
  bool Acquires = false;
  /// The variables that cannot alias a buffer, and whether each is written.
  DenseMap<const GlobalVariable *, bool> Variables;
};

} // namespace

void Separation::findPointers() {
  for (const auto &[Name, Entry] : Variant.fields()) {
    const auto Range = Ranges.ByPointer.find(Name);
    const bool HasRange = Range != Ranges.ByPointer.end();
    // A range includes whatever is added to the pointer.
    const Distances Added = HasRange ? Distances() : Variant.Added[Name];
    if (!Variant.Request.Buffers.contains(Name) || Added.Unchecked ||
        HasRange != Variant.Request.ByRange ||
        Entry.Of.Kind != abi::FieldKind::Pointer ||
        Pointers.size() == abi::MaxFields)
      continue;
    for (const Value *Read : Entry.Reads)
      PointerOf[Read] = Pointers.size();
    const auto *Arg = dyn_cast<Argument>(Entry.Reads.front());
    Pointers.push_back(
        {.Name = Name,
         .Checked = {.Of = Entry.Of,
                     .Forward = true,
                     .Distances = Added.Checked,
                     .RangeStep = HasRange ? Range->second + 1 : 0},
         .Restricted = Arg && Arg->hasNoAliasAttr(),
         .MayStray = Added.LoadsSetting});
  }
}

/// A copy has no `inbounds` to say that an address does not wrap. But the guard
/// bounds many indices, and offsets this small are far from wrapping.
static constexpr unsigned MaxOffsetBits = 40;

bool Separation::isSmallOffset(const SCEV *Bytes) const {
  return !isa<SCEVCouldNotCompute>(Bytes) &&
         Evolution.getUnsignedRangeMax(Bytes).isIntN(MaxOffsetBits) &&
         Evolution.isKnownNonNegative(Bytes);
}

/// A branch before \p At may show that a narrow index is not negative.
bool Separation::isSmallIndex(Value *Index, Instruction &At) const {
  const DataLayout &Layout = At.getDataLayout();
  return Evolution.isSCEVable(Index->getType()) &&
         ComputeMaxSignificantBits(Index, Layout) <= MaxOffsetBits &&
         (isKnownNonNegative(Index, {Layout, &Dominators, nullptr, &At}) ||
          Evolution.isKnownPredicateAt(
              ICmpInst::ICMP_SGE, Evolution.getSCEV(Index),
              Evolution.getZero(Index->getType()), &At));
}

/// Returns true if no offset from the pointer's origin to \p Address is
/// negative.
bool Separation::staysAbove(Value *Address, Instruction &At,
                            SmallPtrSetImpl<Value *> &Seen) {
  if (!Seen.insert(Address).second || PointerOf.contains(Address))
    return true;
  auto Stays = [&](Value *Earlier) { return staysAbove(Earlier, At, Seen); };
  // What is known here of an index says nothing of its earlier iterations.
  if (auto *Phi = dyn_cast<PHINode>(Address))
    return all_of(Phi->incoming_values(), [&](Use &Incoming) {
      return staysAbove(
          Incoming, *Phi->getIncomingBlock(Incoming)->getTerminator(), Seen);
    });
  if (auto *Select = dyn_cast<SelectInst>(Address))
    return Stays(Select->getTrueValue()) && Stays(Select->getFalseValue());
  if (auto *Cast = dyn_cast<AddrSpaceCastInst>(Address))
    return Stays(Cast->getPointerOperand());
  auto *Gep = dyn_cast<GetElementPtrInst>(Address);
  if (!Gep)
    return false;
  // An unrolled loop steps past its elements, and reaches back for them.
  const SCEV *Expr = Evolution.getSCEV(Gep);
  const auto *Base = dyn_cast<SCEVUnknown>(Evolution.getPointerBase(Expr));
  if (Base && isSmallOffset(Evolution.removePointerBase(Expr)))
    return Stays(Base->getValue());
  Value *Earlier = Gep->getPointerOperand();
  return (isSmallOffset(
              Evolution.getMinusSCEV(Expr, Evolution.getSCEV(Earlier))) ||
          all_of(Gep->indices(),
                 [&](Value *Index) { return isSmallIndex(Index, At); })) &&
         Stays(Earlier);
}

/// Returns true for a variable that cannot alias a buffer.
bool Separation::isApart(const Value &Object) const {
  if (const auto *Arg = dyn_cast<Argument>(&Object))
    return Arg->hasPointeeInMemoryValueAttr();
  if (const auto *Variable = dyn_cast<GlobalVariable>(&Object))
    return !(Variant.Target.variablesAreAllocations() ||
             Variable->hasAttribute(ManagedAttribute)) ||
           Variable->getAddressSpace() != Variant.Target.globalAddressSpace();
  return isa<AllocaInst>(Object);
}

Origins Separation::noteAccess(Value *Address, Instruction &At, bool Writes) {
  if (Address->getType()->getPointerAddressSpace() ==
      Variant.Target.sharedAddressSpace())
    return {.Variables = true};
  SmallVector<const Value *> Objects;
  getUnderlyingObjects(Address, Objects, nullptr, /*MaxLookup=*/0);
  Origins From;
  for (const Value *Object : Objects) {
    const auto Known = PointerOf.find(Object);
    if (Known == PointerOf.end()) {
      (isApart(*Object) ? From.Variables : From.Unknown) = true;
      if (const auto *Variable = dyn_cast<GlobalVariable>(Object);
          Variable && isApart(*Variable))
        Variables[Variable] |= Writes;
      continue;
    }
    From.Pointers.push_back(Known->second);
    Pointer &Source = Pointers[Known->second];
    SmallPtrSet<Value *, 8> Seen;
    // A callee may add any offset to the pointer.
    const auto *Call = dyn_cast<CallBase>(&At);
    From.Unknown |= Source.MayStray ||
                    (Call && !Call->isInlineAsm() && !isa<IntrinsicInst>(Call));
    Source.Accessed = true;
    Source.Checked.Written |= Writes;
    Source.Checked.Forward = Source.Checked.Forward &&
                             (!Call || isa<MemIntrinsic>(At)) &&
                             staysAbove(Address, At, Seen);
  }
  WritesAnywhere |= Writes && From.Unknown;
  return From;
}

void Separation::noteCall(CallBase &Call) {
  if (isGpuOperation(Call)) {
    WritesAnywhere |= Variant.Target.reachOf(Call) == Reach::Anything;
    // A barrier only orders accesses, but a store with a cache hint is an
    // access.
    if (!Call.onlyAccessesInaccessibleMemOrArgMem())
      return;
  }
  const MemoryEffects Effects =
      Call.getMemoryEffects().getWithoutLoc(IRMemLocation::InaccessibleMem);
  WritesAnywhere |=
      !Effects.getWithoutLoc(IRMemLocation::ArgMem).onlyReadsMemory();
  if (Effects.onlyReadsMemory())
    return;
  for (const Use &Operand : Call.args())
    if (Operand->getType()->isPtrOrPtrVectorTy() &&
        !Call.onlyReadsMemory(Operand.getOperandNo()))
      noteAccess(Operand, Call, /*Writes=*/true);
}

void Separation::note(Instruction &Inst) {
  if (auto *Call = dyn_cast<CallBase>(&Inst))
    return noteCall(*Call);
  if (!Inst.mayReadOrWriteMemory() ||
      reachOf(Inst, Variant.Target) == Reach::Block)
    return;
  // After an acquire, a thread sees what another kernel has written.
  if (const auto *Update = dyn_cast<AtomicRMWInst>(&Inst))
    Acquires |=
        !Update->use_empty() && isAcquireOrStronger(Update->getOrdering());
  Acquires |= isa<AtomicCmpXchgInst>(Inst);
  const std::optional<MemoryLocation> Location =
      MemoryLocation::getOrNone(&Inst);
  if (!Location) {
    WritesAnywhere = true;
    return;
  }
  const Origins From = noteAccess(const_cast<Value *>(Location->Ptr), Inst,
                                  Inst.mayWriteToMemory());
  if (!From.Unknown && !Inst.isAtomic() && !Inst.isVolatile())
    Accesses.emplace_back(&Inst, From);
}

/// Groups the pointers that the guard could not have told apart in training.
/// Returns the number of groups.
unsigned Separation::formGroups() {
  IntEqClasses Groups(Pointers.size());
  for (const auto [I, Ptr] : enumerate(Pointers)) {
    const Neighbours &Seen = Variant.Request.Buffers.at(Ptr.Name);
    for (const auto [J, Other] : enumerate(Pointers))
      if (Ptr.Accessed && Other.Accessed &&
          (is_contained(Seen.Shares, Other.Name) ||
           (!Ptr.Checked.Forward && is_contained(Seen.Follows, Other.Name))))
        Groups.join(I, J);
  }
  Groups.compress();
  for (auto [I, Ptr] : enumerate(Pointers)) {
    Ptr.Checked.Group = Groups[I];
    for (const auto [J, Other] : enumerate(Pointers))
      Ptr.Checked.Written |= Groups[I] == Groups[J] && Other.Checked.Written;
  }
  return Groups.getNumClasses();
}

static void append(Instruction &Inst, unsigned Kind,
                   ArrayRef<Metadata *> Added) {
  if (!Added.empty())
    Inst.setMetadata(
        Kind, MDNode::concatenate(Inst.getMetadata(Kind),
                                  MDNode::get(Inst.getContext(), Added)));
}

void Separation::annotate(unsigned NumGroups, bool MayWait) {
  MDBuilder Builder(Variant.Body.getContext());
  MDNode *Domain = Builder.createAnonymousAliasScopeDomain("warpheat");
  // The last scope is for variables.
  SmallVector<Metadata *> Scopes;
  for (unsigned Group = 0; Group <= NumGroups; ++Group)
    Scopes.push_back(Builder.createAnonymousAliasScope(Domain));

  for (const auto &[Inst, From] : Accesses) {
    SmallVector<Metadata *> Within;
    bool Written = WritesAnywhere || MayWait || From.Variables;
    for (const unsigned I : From.Pointers) {
      Within.push_back(Scopes[Pointers[I].Checked.Group]);
      Written |= Pointers[I].Checked.Written;
    }
    if (From.Variables)
      Within.push_back(Scopes.back());
    append(*Inst, LLVMContext::MD_alias_scope, Within);
    append(*Inst, LLVMContext::MD_noalias,
           filter_to_vector(Scopes, [&](Metadata *Scope) {
             return !is_contained(Within, Scope);
           }));
    if (!Written)
      Inst->setMetadata(LLVMContext::MD_invariant_load,
                        MDNode::get(Inst->getContext(), {}));
  }
}

void Separation::listUnchanged() {
  // A variant may read settings outside the range that the kernel touches.
  for (const Pointer &Ptr : Pointers)
    if (Ptr.Accessed && !Ptr.Checked.Written && !Variant.Request.ByRange)
      Variant.Unchanged.insert(MemoryField{.Pointer = Ptr.Checked.Of}.source());
  for (const auto &[Variable, IsWritten] : Variables)
    if (!IsWritten)
      Variant.Unchanged.insert(
          MemoryField{.Variable = Variable->getName().str()}.source());
}

Error Separation::run(bool MayWait) {
  findPointers();
  for (Instruction &Inst : instructions(Variant.Body))
    note(Inst);
  const Candidate &Request = Variant.Request;
  if (Request.ByRange && Pointers.size() < 2)
    return decline("fewer than two of its buffers have a known range of "
                   "accesses");
  const bool AllKnownApart = none_of(Pointers, [](const Pointer &Ptr) {
    return Ptr.Accessed && !Ptr.Restricted;
  });
  // Each checked pointer costs every launch a call to the driver.
  const bool NeedsNoCheck =
      AllKnownApart && (Request.ByRange || Request.Memory == NoMemory);
  // Both choices only change how buffers are checked.
  if (NeedsNoCheck && (Request.ByRange || Request.MayOverlap))
    return decline("its buffers need no check for overlap");
  if (NeedsNoCheck || Request.MayOverlap)
    return Error::success();
  annotate(formGroups(), MayWait);
  for (const Pointer &Ptr : Pointers)
    if (Ptr.Accessed)
      Variant.Built.Assumed.Buffers.push_back(Ptr.Checked);
  Variant.Built.Assumed.Bounds = Ranges.Steps;
  if (!WritesAnywhere && !MayWait && !Acquires)
    listUnchanged();
  return Error::success();
}

Error separateBuffers(Draft &Variant, const Cooperation &Threads,
                      FunctionAnalysisManager &FAM) {
  return Separation(Variant, FAM).run(Threads.MayWait);
}

} // namespace warpheat

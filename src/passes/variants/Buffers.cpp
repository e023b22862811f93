// The guard checks that some pointers start different allocations (see
// runtime/Guard.cpp), and that no argument leads from one to another (see
// Distances.cpp). Or it checks that the ranges which the kernel touches through
// them do not meet (see Bounds.cpp). So accesses that derive from those
// pointers cannot overlap each other, or any variable. Each gets an alias scope
// that says so.
//
// `noalias` on the argument would say more than that: also that no other
// thread, and no pointer loaded from memory, reaches the buffer. A scope speaks
// only of the accesses that carry it. Barriers, atomics, volatile accesses and
// all whose origin is unknown carry none, so nothing moves across them.
//
// A load is also marked invariant, which lets it use the read-only cache and
// pass any store, if nothing can write its buffer while the kernel runs: no
// write derives from it, none is of unknown origin, and no thread waits for
// another kernel's.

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
  Buffer Claim;
  bool Accessed = false;
  /// The programmer has said as much.
  bool Restricted = false;
  /// A number from memory may take it to another buffer.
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
        Ranges(Variant.Wanted.ByRange ? findTouchedRanges(Variant, FAM)
                                      : TouchedRanges()),
        Dominators(FAM.getResult<DominatorTreeAnalysis>(Variant.Body)),
        Evolution(FAM.getResult<ScalarEvolutionAnalysis>(Variant.Body)) {}

  Error run(bool MayWait);

private:
  void findPointers();
  bool isShortStep(const SCEV *Bytes) const;
  bool isShortIndex(Value *Index, Instruction &At) const;
  bool staysAbove(Value *Address, Instruction &At,
                  SmallPtrSetImpl<Value *> &Seen);
  bool isApart(const Value &Object) const;
  Origins noteAccess(Value *Address, Instruction &At, bool Writes);
  void noteCall(CallBase &Call);
  void note(Instruction &Step);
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
  /// The variables that no buffer can be, and whether each is written.
  DenseMap<const GlobalVariable *, bool> Variables;
};

} // namespace

void Separation::findPointers() {
  for (const auto &[Name, Found] : Variant.fields()) {
    const auto Range = Ranges.ByPointer.find(Name);
    const bool HasRange = Range != Ranges.ByPointer.end();
    // A range includes whatever is added to the pointer.
    const Distances Added = HasRange ? Distances() : Variant.Added[Name];
    if (!Variant.Wanted.Buffers.contains(Name) || Added.Unchecked ||
        HasRange != Variant.Wanted.ByRange ||
        Found.Of.Kind != abi::FieldKind::Pointer ||
        Pointers.size() == abi::MaxFields)
      continue;
    for (const Value *Read : Found.Reads)
      PointerOf[Read] = Pointers.size();
    const auto *Given = dyn_cast<Argument>(Found.Reads.front());
    Pointers.push_back(
        {.Name = Name,
         .Claim = {.Of = Found.Of,
                   .Forward = true,
                   .Distances = Added.Given,
                   .RangeStep = HasRange ? Range->second + 1 : 0},
         .Restricted = Given && Given->hasNoAliasAttr(),
         .MayStray = Added.LoadsSetting});
  }
}

/// A copy has no `inbounds` to say that an address does not wrap. But the guard
/// bounds many indices, and steps this short are far from wrapping.
static constexpr unsigned MaxStepBits = 40;

bool Separation::isShortStep(const SCEV *Bytes) const {
  return !isa<SCEVCouldNotCompute>(Bytes) &&
         Evolution.getUnsignedRangeMax(Bytes).isIntN(MaxStepBits) &&
         Evolution.isKnownNonNegative(Bytes);
}

/// A branch before \p At may show that a narrow index is not negative.
bool Separation::isShortIndex(Value *Index, Instruction &At) const {
  const DataLayout &Layout = At.getDataLayout();
  return Evolution.isSCEVable(Index->getType()) &&
         ComputeMaxSignificantBits(Index, Layout) <= MaxStepBits &&
         (isKnownNonNegative(Index, {Layout, &Dominators, nullptr, &At}) ||
          Evolution.isKnownPredicateAt(
              ICmpInst::ICMP_SGE, Evolution.getSCEV(Index),
              Evolution.getZero(Index->getType()), &At));
}

/// True if each step from a pointer's origin to \p Address adds to it.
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
  auto *Step = dyn_cast<GetElementPtrInst>(Address);
  if (!Step)
    return false;
  // An unrolled loop steps past its elements, and reaches back for them.
  const SCEV *Whole = Evolution.getSCEV(Step);
  const auto *Base = dyn_cast<SCEVUnknown>(Evolution.getPointerBase(Whole));
  if (Base && isShortStep(Evolution.removePointerBase(Whole)))
    return Stays(Base->getValue());
  Value *Earlier = Step->getPointerOperand();
  return (isShortStep(
              Evolution.getMinusSCEV(Whole, Evolution.getSCEV(Earlier))) ||
          all_of(Step->indices(),
                 [&](Value *Index) { return isShortIndex(Index, At); })) &&
         Stays(Earlier);
}

/// True for a variable that no buffer can be.
bool Separation::isApart(const Value &Object) const {
  if (const auto *Given = dyn_cast<Argument>(&Object))
    return Given->hasPointeeInMemoryValueAttr();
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
    const auto Found = PointerOf.find(Object);
    if (Found == PointerOf.end()) {
      (isApart(*Object) ? From.Variables : From.Unknown) = true;
      if (const auto *Variable = dyn_cast<GlobalVariable>(Object);
          Variable && isApart(*Variable))
        Variables[Variable] |= Writes;
      continue;
    }
    From.Pointers.push_back(Found->second);
    Pointer &Own = Pointers[Found->second];
    SmallPtrSet<Value *, 8> Seen;
    // Nor is it known what a callee adds to it.
    const auto *Call = dyn_cast<CallBase>(&At);
    From.Unknown |= Own.MayStray ||
                    (Call && !Call->isInlineAsm() && !isa<IntrinsicInst>(Call));
    Own.Accessed = true;
    Own.Claim.Written |= Writes;
    Own.Claim.Forward = Own.Claim.Forward && (!Call || isa<MemIntrinsic>(At)) &&
                        staysAbove(Address, At, Seen);
  }
  WritesAnywhere |= Writes && From.Unknown;
  return From;
}

void Separation::noteCall(CallBase &Call) {
  if (isGpuOperation(Call)) {
    WritesAnywhere |= Variant.Target.reachOf(Call) == Reach::Anything;
    // A barrier only orders accesses. A store with a cache hint makes one.
    if (!Call.onlyAccessesInaccessibleMemOrArgMem())
      return;
  }
  const MemoryEffects Effects =
      Call.getMemoryEffects().getWithoutLoc(IRMemLocation::InaccessibleMem);
  WritesAnywhere |=
      !Effects.getWithoutLoc(IRMemLocation::ArgMem).onlyReadsMemory();
  if (Effects.onlyReadsMemory())
    return;
  for (const Use &Given : Call.args())
    if (Given->getType()->isPtrOrPtrVectorTy() &&
        !Call.onlyReadsMemory(Given.getOperandNo()))
      noteAccess(Given, Call, /*Writes=*/true);
}

void Separation::note(Instruction &Step) {
  if (auto *Call = dyn_cast<CallBase>(&Step))
    return noteCall(*Call);
  if (!Step.mayReadOrWriteMemory() ||
      reachOf(Step, Variant.Target) == Reach::Block)
    return;
  // After it has acquired, a thread sees what another kernel has written.
  if (const auto *Update = dyn_cast<AtomicRMWInst>(&Step))
    Acquires |=
        !Update->use_empty() && isAcquireOrStronger(Update->getOrdering());
  Acquires |= isa<AtomicCmpXchgInst>(Step);
  const std::optional<MemoryLocation> Place = MemoryLocation::getOrNone(&Step);
  if (!Place) {
    WritesAnywhere = true;
    return;
  }
  const Origins From = noteAccess(const_cast<Value *>(Place->Ptr), Step,
                                  Step.mayWriteToMemory());
  if (!From.Unknown && !Step.isAtomic() && !Step.isVolatile())
    Accesses.emplace_back(&Step, From);
}

/// Pointers that the guard would not have told apart in training are one group.
unsigned Separation::formGroups() {
  IntEqClasses Groups(Pointers.size());
  for (const auto [I, Own] : enumerate(Pointers)) {
    const Neighbours &Seen = Variant.Wanted.Buffers.at(Own.Name);
    for (const auto [J, Other] : enumerate(Pointers))
      if (Own.Accessed && Other.Accessed &&
          (is_contained(Seen.Shares, Other.Name) ||
           (!Own.Claim.Forward && is_contained(Seen.Follows, Other.Name))))
        Groups.join(I, J);
  }
  Groups.compress();
  for (auto [I, Own] : enumerate(Pointers)) {
    Own.Claim.Group = Groups[I];
    for (const auto [J, Other] : enumerate(Pointers))
      Own.Claim.Written |= Groups[I] == Groups[J] && Other.Claim.Written;
  }
  return Groups.getNumClasses();
}

static void append(Instruction &Step, unsigned Kind,
                   ArrayRef<Metadata *> Added) {
  if (!Added.empty())
    Step.setMetadata(
        Kind, MDNode::concatenate(Step.getMetadata(Kind),
                                  MDNode::get(Step.getContext(), Added)));
}

void Separation::annotate(unsigned NumGroups, bool MayWait) {
  MDBuilder Builder(Variant.Body.getContext());
  MDNode *Domain = Builder.createAnonymousAliasScopeDomain("warpheat");
  // The last is for variables.
  SmallVector<Metadata *> Scopes;
  for (unsigned Group = 0; Group <= NumGroups; ++Group)
    Scopes.push_back(Builder.createAnonymousAliasScope(Domain));

  for (const auto &[Step, From] : Accesses) {
    SmallVector<Metadata *> Within;
    bool Written = WritesAnywhere || MayWait || From.Variables;
    for (const unsigned I : From.Pointers) {
      Within.push_back(Scopes[Pointers[I].Claim.Group]);
      Written |= Pointers[I].Claim.Written;
    }
    if (From.Variables)
      Within.push_back(Scopes.back());
    append(*Step, LLVMContext::MD_alias_scope, Within);
    append(*Step, LLVMContext::MD_noalias,
           filter_to_vector(Scopes, [&](Metadata *Scope) {
             return !is_contained(Within, Scope);
           }));
    if (!Written)
      Step->setMetadata(LLVMContext::MD_invariant_load,
                        MDNode::get(Step->getContext(), {}));
  }
}

void Separation::listUnchanged() {
  // A variant may read settings outside the range that the kernel touches.
  for (const Pointer &Next : Pointers)
    if (Next.Accessed && !Next.Claim.Written && !Variant.Wanted.ByRange)
      Variant.Unchanged.insert(MemoryField{.Pointer = Next.Claim.Of}.source());
  for (const auto &[Variable, IsWritten] : Variables)
    if (!IsWritten)
      Variant.Unchanged.insert(
          MemoryField{.Variable = Variable->getName().str()}.source());
}

Error Separation::run(bool MayWait) {
  findPointers();
  for (Instruction &Step : instructions(Variant.Body))
    note(Step);
  auto IsWorthChecking = [](const Pointer &Own) {
    return Own.Accessed && !Own.Restricted;
  };
  if (Variant.Wanted.ByRange && Pointers.size() < 2)
    return decline("fewer than two of its buffers are touched within ranges "
                   "that a guard can work out");
  if (Variant.Wanted.ByRange && none_of(Pointers, IsWorthChecking))
    return decline("its guard checks no buffer as it is");
  // Each pointer costs every launch a question to the driver.
  if (Variant.Wanted.Memory == NoMemory && none_of(Pointers, IsWorthChecking))
    return Variant.Wanted.MayOverlap
               ? decline("its guard checks no buffer as it is")
               : Error::success();
  if (Variant.Wanted.MayOverlap)
    return Error::success();
  annotate(formGroups(), MayWait);
  for (const Pointer &Own : Pointers)
    if (Own.Accessed)
      Variant.Built.Assumed.Buffers.push_back(Own.Claim);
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

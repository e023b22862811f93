// A new launch shape is right for any kernel without a data race. But this one,
// which has one, works on a GPU because a warp's lanes run together:
//
//   key[threadIdx.x] = decode(text);
//   if (threadIdx.x == 0) use(key[5]);
//
// Such kernels are common enough that they keep their warps. They are
// recognized by a read, from a buffer that the kernel writes, at an address
// that is not clearly the thread's own. An address is the thread's own if it
// depends on the thread's index, and the thread writes it or another member of
// the same array element. An access of unknown origin may be to any buffer, and
// so may one through a pointer that the guard does not check: pieces of a pool
// can be equal, or overlap.

#include "passes/variants/Steps.h"

#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

#include <numeric>

using namespace llvm;

namespace warpheat {
namespace {

/// An address relative to the start of its buffer: Varying + Offset.
struct Position {
  const SCEV *Varying;
  int64_t Offset;
  bool IsSharedByThreads = false;
};

struct Accesses {
  SmallVector<Position> Reads;
  /// False if every read is of memory that no thread may write.
  bool ReadsWritable = false;
  /// Whether the buffer is accessed by an index that a thread loads, as in
  /// `out[next[i]]`, and by one that it computes. With both, two threads may
  /// use the same address.
  bool ByLoadedIndex = false;
  bool ByComputedIndex = false;
  /// The constant offsets that are written, by the varying part of the address.
  DenseMap<const SCEV *, SmallVector<int64_t>> Writes;
};

class ExchangeFinder {
public:
  ExchangeFinder(const Draft &Variant, ScalarEvolution &Evolution)
      : Evolution(Evolution) {
    for (Instruction &Inst : instructions(Variant.Body))
      if (const std::optional<Index> Read = Variant.Target.indexIn(Inst);
          (Read && Read->Of == Index::Thread) || isa<AtomicRMWInst>(Inst))
        PerThread.insert(&Inst);
    for (size_t I = 0; I < PerThread.size(); ++I)
      PerThread.insert_range(PerThread[I]->users());
    Loaded.insert_range(make_filter_range(PerThread, IsaPred<LoadInst>));
    for (size_t I = 0; I < Loaded.size(); ++I)
      Loaded.insert_range(Loaded[I]->users());
    joinBuffers(Variant);
  }

  void visit(Instruction &Inst) {
    if (auto *Call = dyn_cast<CallBase>(&Inst)) {
      visitCall(*Call);
    } else if (isa<AtomicRMWInst, AtomicCmpXchgInst>(Inst)) {
      note(Inst.getOperand(0), /*Writes=*/true);
    } else if (Value *Address = getLoadStorePointerOperand(&Inst)) {
      note(Address, isa<StoreInst>(Inst), /*Anywhere=*/false,
           Inst.hasMetadata(LLVMContext::MD_invariant_load));
    }
  }

  bool findsExchange() const {
    return conflictsWithUnknown() ||
           any_of(make_second_range(ByBuffer), [&](const Accesses &Buffer) {
             return !Buffer.Writes.empty() &&
                    !all_of(Buffer.Reads, [&](Position Read) {
                      return !(Buffer.ByLoadedIndex &&
                               Buffer.ByComputedIndex) &&
                             isThreadPrivate(
                                 Read, Buffer.Writes.lookup(Read.Varying));
                    });
           });
  }

private:
  /// Returns true if no other origin leads to the same memory.
  bool isKnownOrigin(const Value &Origin) const {
    const auto *Arg = dyn_cast<Argument>(&Origin);
    return isa<GlobalVariable>(Origin) || Guarded.contains(&Origin) ||
           (Arg && Arg->hasNoAliasAttr());
  }

  bool conflictsWithUnknown() const {
    auto Conflict = [](const Accesses &Writer, const Accesses &Reader) {
      return !Writer.Writes.empty() && Reader.ReadsWritable;
    };
    for (const auto &[Origin, Unknown] : ByBuffer)
      if (!isKnownOrigin(*Origin))
        for (const Accesses &Other : make_second_range(ByBuffer))
          if (&Other != &Unknown &&
              (Conflict(Unknown, Other) || Conflict(Other, Unknown)))
            return true;
    return false;
  }

  /// The pointers of one of the guard's groups may be equal.
  void joinBuffers(const Draft &Variant) {
    const KernelFields Fields = Variant.fields();
    SmallDenseMap<unsigned, const Value *> FirstOfGroup;
    for (const Buffer &Checked : Variant.Built.Assumed.Buffers)
      for (const Value *Read :
           Fields.at(abi::FieldName(Checked.Of).Text).Reads) {
        Guarded.insert(Read);
        Joined.unionSets(
            FirstOfGroup.try_emplace(Checked.Group, Read).first->second, Read);
      }
  }

  void visitCall(CallBase &Call) {
    for (const Use &Operand : Call.args()) {
      const unsigned Index = Operand.getOperandNo();
      if (!Operand->getType()->isPointerTy() || Call.doesNotAccessMemory())
        continue;
      if (!Call.onlyReadsMemory(Index))
        note(Operand, /*Writes=*/true);
      if (!Call.onlyWritesMemory(Index))
        note(Operand, /*Writes=*/false,
             /*Anywhere=*/!isa<IntrinsicInst>(Call) && !Call.isInlineAsm());
    }
  }

  void note(Value *Address, bool Writes, bool Anywhere = false,
            bool IsInvariant = false) {
    const SCEV *Expr = Evolution.getSCEV(Address);
    const Value *Origin = getUnderlyingObject(Address, /*MaxLookup=*/0);
    if (const auto *Base =
            dyn_cast<SCEVUnknown>(Evolution.getPointerBase(Expr)))
      Origin = getUnderlyingObject(Base->getValue(), /*MaxLookup=*/0);
    // A phi may still have one origin, as when a loop advances a pointer.
    SmallVector<const Value *> Objects;
    getUnderlyingObjects(Origin, Objects, nullptr, /*MaxLookup=*/0);
    if (Objects.size() == 1)
      Origin = Objects.front();
    if (const auto *Arg = dyn_cast<Argument>(Origin);
        isa<AllocaInst>(Origin) || (Arg && Arg->hasPointeeInMemoryValueAttr()))
      return;
    Origin = Joined.getOrInsertLeaderValue(Origin);
    Position Location = split(Evolution.removePointerBase(Expr));
    Location.IsSharedByThreads = Anywhere || !PerThread.contains(Address);
    Accesses &Buffer = ByBuffer[Origin];
    if (Writes)
      Buffer.Writes[Location.Varying].push_back(Location.Offset);
    else
      Buffer.Reads.push_back(Location);
    (Loaded.contains(Address) ? Buffer.ByLoadedIndex : Buffer.ByComputedIndex) =
        true;
    Buffer.ReadsWritable |= !Writes && !IsInvariant;
  }

  Position split(const SCEV *Sum) const {
    const SCEV *FirstTerm = Sum;
    while (isa<SCEVAddExpr, SCEVAddRecExpr>(FirstTerm))
      FirstTerm = FirstTerm->operands().front();
    const auto *Literal = dyn_cast<SCEVConstant>(FirstTerm);
    if (!Literal)
      return {Sum, 0};
    return {Evolution.getMinusSCEV(Sum, Literal),
            Literal->getAPInt().getSExtValue()};
  }

  /// Returns the size of the array's elements, as far as the index shows it.
  int64_t strideOf(const SCEV *Varying) const {
    if (const auto *Known = dyn_cast<SCEVConstant>(Varying))
      return std::abs(Known->getAPInt().getSExtValue());
    if (isa<SCEVMulExpr>(Varying))
      return strideOf(Varying->operands().front());
    if (!isa<SCEVAddExpr, SCEVAddRecExpr>(Varying))
      return 1;
    int64_t Common = 0;
    for (const SCEV *Term : Varying->operands())
      Common = std::gcd(Common, strideOf(Term));
    return Common;
  }

  bool isThreadPrivate(Position Read, ArrayRef<int64_t> Written) const {
    if (Read.IsSharedByThreads)
      return false;
    return is_contained(Written, Read.Offset) ||
           (!Written.empty() && all_of(Written, [&](int64_t Offset) {
             return std::abs(Offset - Read.Offset) < strideOf(Read.Varying);
           }));
  }

  ScalarEvolution &Evolution;
  SetVector<const Value *> PerThread;
  /// The values that depend on what each thread loads for itself.
  SetVector<const Value *> Loaded;
  DenseSet<const Value *> Guarded;
  EquivalenceClasses<const Value *> Joined;
  DenseMap<const Value *, Accesses> ByBuffer;
};

} // namespace

bool mayExchangeValues(const Draft &Variant, FunctionAnalysisManager &FAM) {
  ExchangeFinder Memory(Variant,
                        FAM.getResult<ScalarEvolutionAnalysis>(Variant.Body));
  // On AMD GPUs, the launch's sizes are loaded from memory that no thread
  // writes.
  for (Instruction &Inst : instructions(Variant.Body))
    if (!Variant.Target.indexIn(Inst))
      Memory.visit(Inst);
  return Memory.findsExchange();
}

} // namespace warpheat

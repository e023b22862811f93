// A new launch shape is right for any kernel without a data race. But this one,
// which has one, works on a GPU because a warp's lanes run together:
//
//   key[threadIdx.x] = decode(text);
//   if (threadIdx.x == 0) use(key[5]);
//
// Such kernels are common enough that they keep their warps. They are told by a
// read, from a buffer that the kernel writes, of a place that is not plainly
// the thread's own: a place that depends on the thread's index, and that it
// writes, or a member of the same array element. An access of unknown origin
// may be to any buffer, and so may one through a pointer that the guard does
// not check: pieces of a pool can be equal, or overlap.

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

/// An address, less its buffer's: Varying + Offset.
struct Place {
  const SCEV *Varying;
  int64_t Offset;
  bool IsCommon = false;
};

struct Accesses {
  SmallVector<Place> Reads;
  /// False if every read is of memory that no thread may write.
  bool ReadsWritable = false;
  /// It is accessed by an index that a thread loads, as in `out[next[i]]`, and
  /// by one that it computes. Then one thread's place may be another's.
  bool ByLoadedIndex = false;
  bool ByComputedIndex = false;
  /// The offsets that are written, by what varies.
  DenseMap<const SCEV *, SmallVector<int64_t>> Writes;
};

class Survey {
public:
  Survey(const Draft &Variant, ScalarEvolution &Evolution)
      : Evolution(Evolution) {
    for (Instruction &Step : instructions(Variant.Body))
      if (const std::optional<Index> Read = Variant.Target.indexIn(Step);
          (Read && Read->Of == Index::Thread) || isa<AtomicRMWInst>(Step))
        ByThread.insert(&Step);
    for (size_t I = 0; I < ByThread.size(); ++I)
      ByThread.insert_range(ByThread[I]->users());
    Loaded.insert_range(make_filter_range(ByThread, IsaPred<LoadInst>));
    for (size_t I = 0; I < Loaded.size(); ++I)
      Loaded.insert_range(Loaded[I]->users());
    joinBuffers(Variant);
  }

  void visit(Instruction &Step) {
    if (auto *Call = dyn_cast<CallBase>(&Step)) {
      visitCall(*Call);
    } else if (isa<AtomicRMWInst, AtomicCmpXchgInst>(Step)) {
      note(Step.getOperand(0), /*Writes=*/true);
    } else if (Value *Address = getLoadStorePointerOperand(&Step)) {
      note(Address, isa<StoreInst>(Step), /*Anywhere=*/false,
           Step.hasMetadata(LLVMContext::MD_invariant_load));
    }
  }

  bool findsExchange() const {
    return meetsUnknown() ||
           any_of(make_second_range(ByBuffer), [&](const Accesses &Own) {
             return !Own.Writes.empty() && !all_of(Own.Reads, [&](Place Read) {
               return !(Own.ByLoadedIndex && Own.ByComputedIndex) &&
                      isOwn(Read, Own.Writes.lookup(Read.Varying));
             });
           });
  }

private:
  /// True if no other origin leads to the same memory.
  bool isKnownOrigin(const Value &Origin) const {
    const auto *Given = dyn_cast<Argument>(&Origin);
    return isa<GlobalVariable>(Origin) || Guarded.contains(&Origin) ||
           (Given && Given->hasNoAliasAttr());
  }

  bool meetsUnknown() const {
    auto Meet = [](const Accesses &Writer, const Accesses &Reader) {
      return !Writer.Writes.empty() && Reader.ReadsWritable;
    };
    for (const auto &[Origin, Unknown] : ByBuffer)
      if (!isKnownOrigin(*Origin))
        for (const Accesses &Other : make_second_range(ByBuffer))
          if (&Other != &Unknown &&
              (Meet(Unknown, Other) || Meet(Other, Unknown)))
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
    for (const Use &Given : Call.args()) {
      const unsigned Index = Given.getOperandNo();
      if (!Given->getType()->isPointerTy() || Call.doesNotAccessMemory())
        continue;
      if (!Call.onlyReadsMemory(Index))
        note(Given, /*Writes=*/true);
      if (!Call.onlyWritesMemory(Index))
        note(Given, /*Writes=*/false,
             /*Anywhere=*/!isa<IntrinsicInst>(Call) && !Call.isInlineAsm());
    }
  }

  void note(Value *Address, bool Writes, bool Anywhere = false,
            bool IsInvariant = false) {
    const SCEV *Whole = Evolution.getSCEV(Address);
    const Value *Origin = getUnderlyingObject(Address, /*MaxLookup=*/0);
    if (const auto *Base =
            dyn_cast<SCEVUnknown>(Evolution.getPointerBase(Whole)))
      Origin = getUnderlyingObject(Base->getValue(), /*MaxLookup=*/0);
    // Such as a pointer that a loop advances by turns.
    SmallVector<const Value *> Choices;
    getUnderlyingObjects(Origin, Choices, nullptr, /*MaxLookup=*/0);
    if (Choices.size() == 1)
      Origin = Choices.front();
    if (const auto *Given = dyn_cast<Argument>(Origin);
        isa<AllocaInst>(Origin) ||
        (Given && Given->hasPointeeInMemoryValueAttr()))
      return;
    Origin = Joined.getOrInsertLeaderValue(Origin);
    Place At = split(Evolution.removePointerBase(Whole));
    At.IsCommon = Anywhere || !ByThread.contains(Address);
    Accesses &Buffer = ByBuffer[Origin];
    if (Writes)
      Buffer.Writes[At.Varying].push_back(At.Offset);
    else
      Buffer.Reads.push_back(At);
    (Loaded.contains(Address) ? Buffer.ByLoadedIndex : Buffer.ByComputedIndex) =
        true;
    Buffer.ReadsWritable |= !Writes && !IsInvariant;
  }

  Place split(const SCEV *Sum) const {
    const SCEV *Least = Sum;
    while (isa<SCEVAddExpr, SCEVAddRecExpr>(Least))
      Least = Least->operands().front();
    const auto *Known = dyn_cast<SCEVConstant>(Least);
    if (!Known)
      return {Sum, 0};
    return {Evolution.getMinusSCEV(Sum, Known),
            Known->getAPInt().getSExtValue()};
  }

  /// The size of the array's elements, as far as the index shows it.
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

  bool isOwn(Place Read, ArrayRef<int64_t> Written) const {
    if (Read.IsCommon)
      return false;
    return is_contained(Written, Read.Offset) ||
           (!Written.empty() && all_of(Written, [&](int64_t Offset) {
             return std::abs(Offset - Read.Offset) < strideOf(Read.Varying);
           }));
  }

  ScalarEvolution &Evolution;
  SetVector<const Value *> ByThread;
  /// What is computed from the values that each thread loads for itself.
  SetVector<const Value *> Loaded;
  DenseSet<const Value *> Guarded;
  EquivalenceClasses<const Value *> Joined;
  DenseMap<const Value *, Accesses> ByBuffer;
};

} // namespace

bool mayExchangeValues(const Draft &Variant, FunctionAnalysisManager &FAM) {
  Survey Memory(Variant, FAM.getResult<ScalarEvolutionAnalysis>(Variant.Body));
  // On AMD GPUs, the launch's sizes are loaded from memory that no thread
  // writes.
  for (Instruction &Step : instructions(Variant.Body))
    if (!Variant.Target.indexIn(Step))
      Memory.visit(Step);
  return Memory.findsExchange();
}

} // namespace warpheat

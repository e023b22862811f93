// A new launch shape is right for any kernel without a data race. But this one,
// which has one, works on a GPU because a warp's lanes run together:
//
//   key[threadIdx.x] = decode(text);
//   if (threadIdx.x == 0) use(key[5]);
//
// Such kernels are common enough that they keep their warps. They are told by a
// read, from a buffer that the kernel writes, of a place that is not plainly
// the thread's own: neither one that it writes, nor a member of the same array
// element.

#include "plugin/variants/Steps.h"

#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"

#include <numeric>

using namespace llvm;

namespace warpheat {
namespace {

/// An address, less its buffer's: Varying + Offset.
struct Place {
  const SCEV *Varying;
  int64_t Offset;
};

struct Accesses {
  SmallVector<Place> Reads;
  /// The offsets that are written, by what varies.
  DenseMap<const SCEV *, SmallVector<int64_t>> Writes;
};

class Survey {
public:
  explicit Survey(ScalarEvolution &Evolution) : Evolution(Evolution) {}

  void visit(Instruction &Step) {
    if (auto *Call = dyn_cast<CallBase>(&Step)) {
      for (const Use &Given : Call->args())
        if (const unsigned Index = Given.getOperandNo();
            Given->getType()->isPointerTy() && Call->mayReadOrWriteMemory())
          note(Given, !Call->onlyReadsMemory(Index));
    } else if (isa<AtomicRMWInst, AtomicCmpXchgInst>(Step)) {
      note(Step.getOperand(0), /*Writes=*/true);
    } else if (Value *Address = getLoadStorePointerOperand(&Step)) {
      note(Address, isa<StoreInst>(Step));
    }
  }

  bool findsExchange() const {
    return any_of(make_second_range(ByBuffer), [&](const Accesses &Own) {
      return !Own.Writes.empty() && !all_of(Own.Reads, [&](Place Read) {
        return isOwn(Read, Own.Writes.lookup(Read.Varying));
      });
    });
  }

private:
  void note(Value *Address, bool Writes) {
    const SCEV *Whole = Evolution.getSCEV(Address);
    const Value *Origin = getUnderlyingObject(Address, /*MaxLookup=*/0);
    if (const auto *Base =
            dyn_cast<SCEVUnknown>(Evolution.getPointerBase(Whole)))
      Origin = getUnderlyingObject(Base->getValue(), /*MaxLookup=*/0);
    if (const auto *Given = dyn_cast<Argument>(Origin);
        isa<AllocaInst>(Origin) || (Given && Given->hasByValAttr()))
      return;
    const Place At = split(Evolution.removePointerBase(Whole));
    if (Writes)
      ByBuffer[Origin].Writes[At.Varying].push_back(At.Offset);
    else
      ByBuffer[Origin].Reads.push_back(At);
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
    return is_contained(Written, Read.Offset) ||
           (!Written.empty() && all_of(Written, [&](int64_t Offset) {
             return std::abs(Offset - Read.Offset) < strideOf(Read.Varying);
           }));
  }

  ScalarEvolution &Evolution;
  DenseMap<const Value *, Accesses> ByBuffer;
};

} // namespace

bool mayExchangeValues(Function &Body, FunctionAnalysisManager &FAM) {
  Survey Memory(FAM.getResult<ScalarEvolutionAnalysis>(Body));
  for (Instruction &Step : instructions(Body))
    Memory.visit(Step);
  return Memory.findsExchange();
}

} // namespace warpheat

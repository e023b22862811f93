// For a single thread, this loop does the same in every round, whether the two
// pointers are equal or not. LLVM knows that, and drops rounds:
//
//   for (int round = 0; round < rounds; ++round)
//     out[lane] = in[(lane + 1) % 32];
//
// But in a warp whose lanes run together, and with equal pointers, each round
// passes the values on. Training may never show that, since it may use two
// buffers. So where a thread copies from an address that it reads again, the
// copied value is pinned, and LLVM no longer sees a copy.

#include "passes/variants/Pins.h"
#include "passes/variants/Steps.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Scalar/InstSimplifyPass.h"

using namespace llvm;

namespace warpheat {

static LoadInst *loadBehind(Value *Stored) {
  while (auto *Cast = dyn_cast<BitCastInst>(Stored))
    Stored = Cast->getOperand(0);
  return dyn_cast<LoadInst>(Stored);
}

static bool mayAlias(const LoadInst &Load, const StoreInst &Store) {
  const Value *From = getUnderlyingObject(Load.getPointerOperand());
  const Value *To = getUnderlyingObject(Store.getPointerOperand());
  return !isa<AllocaInst>(From) && !isa<AllocaInst>(To) &&
         !Load.hasMetadata(LLVMContext::MD_invariant_load) &&
         (From == To || !(isIdentifiedObject(From) || isIdentifiedObject(To)));
}

void keepRepeatedCopies(Function &Body, FunctionAnalysisManager &FAM) {
  // Arithmetic may just have lost its effect, as when it adds zero.
  FAM.invalidate(Body, InstSimplifyPass().run(Body, FAM));
  auto &Evolution = FAM.getResult<ScalarEvolutionAnalysis>(Body);
  const LoopInfo &Loops = FAM.getResult<LoopAnalysis>(Body);
  DenseMap<const SCEV *, unsigned> NumLoads;
  for (Instruction &Inst : instructions(Body))
    if (auto *Load = dyn_cast<LoadInst>(&Inst))
      ++NumLoads[Evolution.getSCEV(Load->getPointerOperand())];

  for (Instruction &Inst : instructions(Body)) {
    auto *Store = dyn_cast<StoreInst>(&Inst);
    LoadInst *Load = Store ? loadBehind(Store->getValueOperand()) : nullptr;
    if (!Load || !mayAlias(*Load, *Store))
      continue;
    const SCEV *Source = Evolution.getSCEV(Load->getPointerOperand());
    const Loop *Enclosing = Loops.getLoopFor(Load->getParent());
    if (NumLoads.lookup(Source) > 1 ||
        (Enclosing && Evolution.isLoopInvariant(Source, Enclosing)))
      pinStoredValue(*Store);
  }
  FAM.invalidate(Body, PreservedAnalyses::allInSet<CFGAnalyses>());
}

} // namespace warpheat

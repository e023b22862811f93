#include "passes/count/MarkCounters.h"

#include "passes/count/DeviceLibrary.h"
#include "passes/count/Marker.h"
#include "passes/count/PureCallees.h"
#include "passes/openmp/OpenMp.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace warpheat {

using FunctionsByName = MapVector<GlobalVariable *, FunctionCounters>;

static void describe(const InstrProfInstBase &Call,
                     FunctionCounters &Function) {
  if (const auto *Increment = dyn_cast<InstrProfIncrementInst>(&Call)) {
    Function.Hash = Call.getHash()->getZExtValue();
    Function.NumCounters = Increment->getNumCounters()->getZExtValue();
  } else if (const auto *Bitmap =
                 dyn_cast<InstrProfMCDCBitmapParameters>(&Call)) {
    Function.NumBitmapBytes = Bitmap->getNumBitmapBytes();
  } else if (const auto *Site = dyn_cast<InstrProfValueProfileInst>(&Call)) {
    uint16_t &Sites =
        Function.NumValueSites[Site->getValueKind()->getZExtValue()];
    Sites = std::max<uint16_t>(Sites, Site->getIndex()->getZExtValue() + 1);
  } else if (!isa<InstrProfMCDCTVBitmapUpdate>(Call)) {
    Call.getContext().emitError("warpheat: device code does not support " +
                                Call.getCalledFunction()->getName() +
                                "; remove the flag that asks for it");
  }
}

/// Returns the condition under which an increment adds one. LLVM's increments
/// always add either one or a zero-extended condition.
static Value *conditionOf(IRBuilderBase &Builder, Value *Amount) {
  using namespace PatternMatch;
  Value *Condition = nullptr;
  if (match(Amount, m_ZExt(m_Value(Condition))) &&
      Condition->getType()->isIntegerTy(1))
    return Condition;
  return Builder.CreateIsNotNull(Amount);
}

static void replace(InstrProfInstBase &Call, const FunctionCounters &Function,
                    const DeviceLibrary &Library, CounterUpdate Update) {
  IRBuilder<> Builder(&Call);
  if (auto *Increment = dyn_cast<InstrProfIncrementInst>(&Call)) {
    const unsigned Counter =
        Function.FirstCounter + Increment->getIndex()->getZExtValue();
    // Per-thread atomics are the reference in tests. They bypass markers, so
    // that the comparison checks markers too.
    if (Update == CounterUpdate::ThreadAtomics)
      Library.add(Builder, Library.slot(Builder, Counter),
                  Increment->getStep());
    else
      Marker::create(Builder, Counter,
                     conditionOf(Builder, Increment->getStep()));
  } else if (auto *Vector = dyn_cast<InstrProfMCDCTVBitmapUpdate>(&Call)) {
    const unsigned FirstBit = (uint64_t{Function.FirstBitmapByte} * CHAR_BIT) +
                              Vector->getBitmapIndex()->getZExtValue();
    Value *Index = Builder.CreateLoad(Builder.getInt32Ty(),
                                      Vector->getMCDCCondBitmapAddr());
    Library.setBit(Builder,
                   Builder.CreateAdd(Index, Builder.getInt32(FirstBit)));
  }

  SmallVector<WeakTrackingVH> Operands(Call.arg_begin(), Call.arg_end());
  Call.eraseFromParent();
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Operands);
}

/// Erases the variables that only LLVM's own runtime would read, and keeps the
/// unused names and the version in \p Layout.
static void takeVariables(Module &M, CounterLayout &Layout) {
  if (GlobalVariable *Unused =
          M.getNamedGlobal(getCoverageUnusedNamesVarName())) {
    for (Value *Name : Unused->getInitializer()->operands())
      Layout.UnusedNames.emplace_back(getPGOFuncNameVarInitializer(
          cast<GlobalVariable>(Name->stripPointerCasts())));
    Unused->eraseFromParent();
  }
  if (GlobalVariable *Version =
          M.getNamedGlobal(INSTR_PROF_QUOTE(INSTR_PROF_RAW_VERSION_VAR))) {
    Layout.Version =
        Version->getInitializer()->getUniqueInteger().getZExtValue();
    removeFromUsedLists(M, [&](Constant *Used) { return Used == Version; });
    Version->removeDeadConstantUsers();
    Version->eraseFromParent();
  }
  for (GlobalVariable &Variable : make_early_inc_range(M.globals())) {
    if (!Variable.getName().starts_with(getInstrProfNameVarPrefix()))
      continue;
    Variable.removeDeadConstantUsers();
    if (Variable.use_empty())
      Variable.eraseFromParent();
  }
}

void markCounters(Module &M, const GpuTarget &Target, CounterUpdate Update,
                  CounterLayout &Layout, const SiteOptions &Sites) {
  if (Sites.Lines)
    addLinkageNames(M);
  SmallVector<InstrProfInstBase *> Calls;
  FunctionsByName Functions;
  for (Function &F : M)
    for (Instruction &I : make_early_inc_range(instructions(F))) {
      auto *Call = dyn_cast<InstrProfInstBase>(&I);
      if (Call && isReductionHelper(F)) {
        Call->eraseFromParent();
      } else if (Call) {
        Calls.push_back(Call);
        describe(*Call, Functions[Call->getName()]);
      }
    }

  for (auto &[Name, Function] : Functions) {
    Function.Name = getPGOFuncNameVarInitializer(Name);
    Function.FirstCounter = Layout.NumCounters;
    Function.FirstBitmapByte = Layout.NumBitmapBytes;
    Layout.NumCounters += Function.NumCounters;
    Layout.NumBitmapBytes += Function.NumBitmapBytes;
    Layout.Functions.push_back(Function);
  }

  const DeviceLibrary Library(M, Target);
  for (InstrProfInstBase *Call : Calls)
    replace(*Call, Functions[Call->getName()], Library, Update);
  takeVariables(M, Layout);
  if (!Calls.empty())
    markSites(M, Sites, Layout);
  keepCalleesPure(M);
}

} // namespace warpheat

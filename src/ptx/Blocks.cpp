#include "ptx/Blocks.h"

#include "ptx/Labels.h"
#include "support/Messages.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/BranchProbabilityInfo.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/PassInstrumentation.h"

using namespace llvm;

namespace warpheat::ptx {

template <typename... Analysis>
static void registerAll(FunctionAnalysisManager &Analyses) {
  (Analyses.registerPass([] { return Analysis(); }), ...);
}

Twins::Twins() : Code("twins", Context) {
  registerAll<AssumptionAnalysis, BlockFrequencyAnalysis,
              BranchProbabilityAnalysis, DominatorTreeAnalysis, LoopAnalysis,
              PassInstrumentationAnalysis, PostDominatorTreeAnalysis,
              ScalarEvolutionAnalysis, TargetIRAnalysis, TargetLibraryAnalysis>(
      Analyses);
}

static bool namesLabels(const Statement &Step) {
  return Step.is("bra") || Step.is("brx");
}

static bool returns(const Statement &Step) {
  return Step.is("ret") || Step.is("exit");
}

/// \p Statements end with the jump, if there is one.
static Block blockOf(ArrayRef<Statement> Statements, const Statement *Jump) {
  Block Made = {.Statements = Statements,
                .Jump = Jump,
                .RunsOn = !Jump || !Jump->Guard.empty()};
  // Even an empty block has a statement before it: the function's brace.
  Made.Tail = Jump ? Jump->Text.begin() : (Statements.end() - 1)->Text.end();
  // A loop's pragma must stay in front.
  const Statement *First = find_if(Statements, [](const Statement &Step) {
    return Step.What != Statement::Label && Step.What != Statement::Directive;
  });
  Made.Head = First == Statements.end() ? Made.Tail : First->Text.begin();
  if (Jump && returns(*Jump))
    Made.Targets = {Leaves};
  return Made;
}

Error Blocks::split(bool AfterCalls) {
  const ArrayRef<Statement> Body = Source->Body;
  const Labels Named(Body);
  DenseMap<unsigned, SmallVector<unsigned, 1>> Targets;
  DenseMap<unsigned, unsigned> BlockAt;
  for (const auto [Index, Step] : enumerate(Body)) {
    if (!namesLabels(Step))
      continue;
    if (Error Failure = Named.targetsOf(Index).moveInto(Targets[Index]))
      return Failure;
    for (const unsigned Label : Targets[Index])
      BlockAt[Label] = 0;
  }

  unsigned Start = 1;
  bool HasCall = false;
  auto EndAt = [&](unsigned End, const Statement *Jump) {
    HasCall = false;
    All.push_back(blockOf(Body.slice(Start, End - Start), Jump));
    Start = End;
  };
  EndAt(1, nullptr);
  for (const auto [Index, Step] : enumerate(Body)) {
    if (BlockAt.contains(Index)) {
      if (Index > Start || All.back().branches())
        EndAt(Index, nullptr);
      BlockAt[Index] = All.size();
    } else if (namesLabels(Step) || returns(Step) || Step.is("trap")) {
      EndAt(Index + 1, &Step);
    } else if (AfterCalls && HasCall && Step.Name == ".loc") {
      EndAt(Index, nullptr);
    }
    HasCall |= Step.is("call");
  }
  EndAt(Body.size() - 1, nullptr);

  for (Block &Own : All)
    if (Own.Jump)
      for (const unsigned Label : Targets.lookup(Own.Jump - Body.data()))
        Own.Targets.push_back(BlockAt[Label]);
  return Error::success();
}

void Blocks::addTwins(Twins &Shared) {
  IRBuilder<> B(Shared.Context);
  Function *Twin =
      Function::Create(FunctionType::get(B.getVoidTy(), B.getInt32Ty(), false),
                       GlobalValue::ExternalLinkage, "", Shared.Code);
  for (auto [Index, Own] : enumerate(All)) {
    Own.Twin = BasicBlock::Create(Shared.Context, "", Twin);
    Indices[Own.Twin] = Index;
  }
  BasicBlock *Return = BasicBlock::Create(Shared.Context, "", Twin);
  ReturnInst::Create(Shared.Context, Return);

  for (const auto [Index, Own] : enumerate(All)) {
    SmallSetVector<BasicBlock *, 2> Next;
    if (Own.RunsOn)
      Next.insert(Index + 1 < size() ? All[Index + 1].Twin : Return);
    for (const unsigned Target : Own.Targets)
      Next.insert(Target == Leaves ? Return : All[Target].Twin);
    B.SetInsertPoint(Own.Twin);
    if (Next.empty()) {
      B.CreateUnreachable();
      continue;
    }
    SwitchInst *Choice = B.CreateSwitch(Twin->getArg(0), Next.front());
    for (const auto [Case, Other] : enumerate(drop_begin(Next)))
      Choice->addCase(B.getInt32(Case), Other);
  }

  Dominators = &Shared.Analyses.getResult<DominatorTreeAnalysis>(*Twin);
  Dominators->updateDFSNumbers();
  Loops = &Shared.Analyses.getResult<LoopAnalysis>(*Twin);
}

Expected<Blocks> Blocks::of(const Symbol &Function, Twins &Shared,
                            bool SplitsAfterCalls) {
  Blocks Made;
  Made.Source = &Function;
  if (Error Failure = Made.split(SplitsAfterCalls))
    return failure("{0} {1}", readableName(Function.Name),
                   toString(std::move(Failure)));
  Made.addTwins(Shared);
  return Made;
}

SmallVector<unsigned> Blocks::outermost(ArrayRef<unsigned> Some) const {
  auto Sorted =
      filter_to_vector(Some, [&](unsigned Own) { return isReachable(Own); });
  sort(Sorted, [&](unsigned A, unsigned B) {
    return Dominators->getNode(All[A].Twin)->getDFSNumIn() <
           Dominators->getNode(All[B].Twin)->getDFSNumIn();
  });
  SmallVector<unsigned> Kept;
  for (const unsigned Own : Sorted)
    if (Kept.empty() || !dominates(Kept.back(), Own))
      Kept.push_back(Own);
  return Kept;
}

} // namespace warpheat::ptx

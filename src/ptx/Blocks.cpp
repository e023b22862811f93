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

CfgContext::CfgContext() : Code("cfg", Context) {
  registerAll<AssumptionAnalysis, BlockFrequencyAnalysis,
              BranchProbabilityAnalysis, DominatorTreeAnalysis, LoopAnalysis,
              PassInstrumentationAnalysis, PostDominatorTreeAnalysis,
              ScalarEvolutionAnalysis, TargetIRAnalysis, TargetLibraryAnalysis>(
      Analyses);
}

static bool namesLabels(const Statement &Statement) {
  return Statement.is("bra") || Statement.is("brx");
}

static bool returns(const Statement &Statement) {
  return Statement.is("ret") || Statement.is("exit");
}

/// \p Statements end with the jump, if there is one.
static Block blockOf(ArrayRef<Statement> Statements, const Statement *Jump) {
  Block Result = {.Statements = Statements,
                  .Jump = Jump,
                  .FallsThrough = !Jump || !Jump->Guard.empty()};
  // Even an empty block has a statement before it: the function's brace.
  Result.Tail = Jump ? Jump->Text.begin() : (Statements.end() - 1)->Text.end();
  // A loop's pragma must stay in front.
  const Statement *First = find_if(Statements, [](const Statement &Statement) {
    return Statement.Kind != Statement::Label &&
           Statement.Kind != Statement::Directive;
  });
  Result.Head = First == Statements.end() ? Result.Tail : First->Text.begin();
  if (Jump && returns(*Jump))
    Result.Targets = {FunctionExit};
  return Result;
}

Error Blocks::split(bool AfterCalls) {
  const ArrayRef<Statement> Body = Source->Body;
  const Labels Labels(Body);
  DenseMap<unsigned, SmallVector<unsigned, 1>> Targets;
  DenseMap<unsigned, unsigned> BlockAt;
  for (const auto [Index, Statement] : enumerate(Body)) {
    if (!namesLabels(Statement))
      continue;
    if (Error Failure = Labels.targetsOf(Index).moveInto(Targets[Index]))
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
  for (const auto [Index, Statement] : enumerate(Body)) {
    if (BlockAt.contains(Index)) {
      if (Index > Start || All.back().branches())
        EndAt(Index, nullptr);
      BlockAt[Index] = All.size();
    } else if (namesLabels(Statement) || returns(Statement) ||
               Statement.is("trap")) {
      EndAt(Index + 1, &Statement);
    } else if (AfterCalls && HasCall && Statement.Name == ".loc") {
      EndAt(Index, nullptr);
    }
    HasCall |= Statement.is("call");
  }
  EndAt(Body.size() - 1, nullptr);

  for (Block &Block : All)
    if (Block.Jump)
      for (const unsigned Label : Targets.lookup(Block.Jump - Body.data()))
        Block.Targets.push_back(BlockAt[Label]);
  return Error::success();
}

void Blocks::buildCfg(CfgContext &Cfgs) {
  IRBuilder<> B(Cfgs.Context);
  Function *IrFunction =
      Function::Create(FunctionType::get(B.getVoidTy(), B.getInt32Ty(), false),
                       GlobalValue::ExternalLinkage, "", Cfgs.Code);
  for (auto [Index, Block] : enumerate(All)) {
    Block.IrBlock = BasicBlock::Create(Cfgs.Context, "", IrFunction);
    Indices[Block.IrBlock] = Index;
  }
  BasicBlock *Return = BasicBlock::Create(Cfgs.Context, "", IrFunction);
  ReturnInst::Create(Cfgs.Context, Return);

  for (const auto [Index, Block] : enumerate(All)) {
    SmallSetVector<BasicBlock *, 2> Successors;
    if (Block.FallsThrough)
      Successors.insert(Index + 1 < size() ? All[Index + 1].IrBlock : Return);
    for (const unsigned Target : Block.Targets)
      Successors.insert(Target == FunctionExit ? Return : All[Target].IrBlock);
    B.SetInsertPoint(Block.IrBlock);
    if (Successors.empty()) {
      B.CreateUnreachable();
      continue;
    }
    SwitchInst *Switch =
        B.CreateSwitch(IrFunction->getArg(0), Successors.front());
    for (const auto [Case, Successor] : enumerate(drop_begin(Successors)))
      Switch->addCase(B.getInt32(Case), Successor);
  }

  Dominators = &Cfgs.Analyses.getResult<DominatorTreeAnalysis>(*IrFunction);
  Dominators->updateDFSNumbers();
  Loops = &Cfgs.Analyses.getResult<LoopAnalysis>(*IrFunction);
}

Expected<Blocks> Blocks::of(const Symbol &Function, CfgContext &Cfgs,
                            bool SplitsAfterCalls) {
  Blocks Result;
  Result.Source = &Function;
  if (Error Failure = Result.split(SplitsAfterCalls))
    return failure("{0} {1}", readableName(Function.Name),
                   toString(std::move(Failure)));
  Result.buildCfg(Cfgs);
  return Result;
}

SmallVector<unsigned> Blocks::outermost(ArrayRef<unsigned> Subset) const {
  auto Sorted = filter_to_vector(
      Subset, [&](unsigned Index) { return isReachable(Index); });
  sort(Sorted, [&](unsigned A, unsigned B) {
    return Dominators->getNode(All[A].IrBlock)->getDFSNumIn() <
           Dominators->getNode(All[B].IrBlock)->getDFSNumIn();
  });
  SmallVector<unsigned> Kept;
  for (const unsigned Index : Sorted)
    if (Kept.empty() || !dominates(Kept.back(), Index))
      Kept.push_back(Index);
  return Kept;
}

} // namespace warpheat::ptx

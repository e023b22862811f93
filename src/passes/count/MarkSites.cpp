// Each block with a source line gets a marker. Those cost little, since most of
// their counts follow from Clang's.
//
// Each branch gets a marker that holds the way taken, and is convergent, so
// that no pass copies it to where only some lanes go. Only after inlining does
// it become a vote, and not even then if all lanes are known to agree:
//
//   lanes = active lanes              first = this is the lowest of them
//   mark LANES                        mark VISITS if first
//   mark SPLITS if first and the lanes' ways differ

#include "passes/count/MarkSites.h"

#include "passes/SourcePath.h"
#include "passes/count/Marker.h"
#include "passes/count/SourceLines.h"
#include "passes/openmp/OpenMp.h"
#include "profile/Sources.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/UniformityAnalysis.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace warpheat {

/// A number for each successor.
static Value *wayTaken(SwitchInst &Switch, IRBuilderBase &B) {
  SmallDenseMap<const BasicBlock *, unsigned> Ways = {
      {Switch.getDefaultDest(), 0}};
  Value *Way = B.getInt32(0);
  for (const auto Case : Switch.cases())
    Way = B.CreateSelect(
        B.CreateICmpEQ(Switch.getCondition(), Case.getCaseValue()),
        B.getInt32(Ways.try_emplace(Case.getCaseSuccessor(), Ways.size())
                       .first->second),
        Way);
  return Way;
}

namespace {

class SiteMarker {
public:
  SiteMarker(const SiteOptions &Wanted, unsigned FirstCounter)
      : Wanted(Wanted), FirstCounter(FirstCounter) {}

  void markLines(Function &F);
  void markBranch(Instruction &Branch);

  Sites Found;
  unsigned NumCounters = 0;

private:
  FileSites *fileOf(const DILocation &Where);
  bool isOnDirective(const Instruction &Branch);
  void noteLambdas(const Function &F);

  const SiteOptions &Wanted;
  const unsigned FirstCounter;
  DenseMap<const DIFile *, FileSites *> Known;
  std::map<std::string, SourceLines> Texts;
};

} // namespace

/// Null for a system header.
FileSites *SiteMarker::fileOf(const DILocation &Where) {
  const auto [Entry, IsNew] = Known.try_emplace(Where.getFile());
  if (!IsNew || !Where.getFile())
    return Entry->second;
  const std::string Path = pathOf(*Where.getScope());
  if (any_of(Wanted.SystemFolders, [&](const std::string &Folder) {
        return Path.starts_with(Folder + "/");
      }))
    return nullptr;
  return Entry->second = &sitesOfFile(Found, Path);
}

void SiteMarker::noteLambdas(const Function &F) {
  DenseSet<const DISubprogram *> Seen;
  for (const Instruction &Step : instructions(F))
    for (const DILocation *Where = Step.getDebugLoc(); Where;
         Where = Where->getInlinedAt())
      if (const DISubprogram *Source = Where->getScope()->getSubprogram();
          Seen.insert(Source).second && fileOf(*Where))
        noteLambda(fileOf(*Where)->Lambdas, Source->getLinkageName(),
                   Source->getLine());
}

void SiteMarker::markLines(Function &F) {
  // A function that was inlined twice has its lines twice.
  MapVector<std::tuple<FileSites *, unsigned, const DILocation *>,
            std::vector<unsigned>>
      Blocks;
  for (BasicBlock &Block : F) {
    bool HasLine = false;
    for (const Instruction &Step : Block) {
      const DILocation *Where = Step.getDebugLoc();
      while (Where && !fileOf(*Where))
        Where = Where->getInlinedAt();
      // A jump is put down to the statement that it leaves or repeats, and a
      // bare return to the closing brace.
      if (!Where || Where->getLine() == 0 ||
          (Step.isTerminator() &&
           Step.getNumOperands() == Step.getNumSuccessors()) ||
          isa<Marker>(Step) || isAssumeLikeIntrinsic(&Step))
        continue;
      std::vector<unsigned> &Own =
          Blocks[{fileOf(*Where), Where->getLine(), Where->getInlinedAt()}];
      if (Own.empty() || Own.back() != NumCounters)
        Own.push_back(NumCounters);
      HasLine = true;
    }
    if (HasLine) {
      IRBuilder<> B(&Block, Block.getFirstNonPHIOrDbgOrAlloca());
      Marker::create(B, FirstCounter + NumCounters++, B.getTrue());
    }
  }
  noteLambdas(F);
  for (auto &[Key, Counters] : Blocks) {
    const auto [File, Line, Caller] = Key;
    Counters.insert(Counters.begin(), Line);
    File->Lines.push_back(std::move(Counters));
  }
}

bool SiteMarker::isOnDirective(const Instruction &Branch) {
  const DILocation &Where = *Branch.getDebugLoc();
  if (!isOpenMpDevice(*Branch.getModule()))
    return false;
  const std::string Path = pathOf(*Where.getScope());
  return Texts.try_emplace(Path, Path).first->second[Where.getLine()].empty();
}

void SiteMarker::markBranch(Instruction &Branch) {
  const DILocation *Where = Branch.getDebugLoc();
  FileSites *File = Where && Where->getLine() != 0 ? fileOf(*Where) : nullptr;
  if (!File || Branch.getNumSuccessors() < 2 ||
      !isa<BranchInst, SwitchInst>(Branch) || isOnDirective(Branch))
    return;
  IRBuilder<> B(&Branch);
  auto *Switch = dyn_cast<SwitchInst>(&Branch);
  Marker::create(B, FirstCounter + NumCounters,
                 Switch ? wayTaken(*Switch, B) : Branch.getOperand(0))
      ->setConvergent();
  File->Branches.push_back({Where->getLine(), Where->getColumn(), NumCounters});
  NumCounters += Divergence::NumCounters;
}

void keepSymbolsInLines(Module &M) {
  for (Function &F : M)
    if (DISubprogram *Source = F.getSubprogram();
        Source && Source->getLinkageName().empty())
      Source->replaceLinkageName(MDString::get(M.getContext(), F.getName()));
}

void markSites(Module &M, const SiteOptions &Wanted, CounterLayout &Layout) {
  SiteMarker Sites(Wanted, Layout.NumCounters);
  for (Function &F : M) {
    if (isReductionHelper(F))
      continue;
    if (Wanted.Lines)
      Sites.markLines(F);
    if (Wanted.Divergence)
      for (BasicBlock &Block : F)
        Sites.markBranch(*Block.getTerminator());
  }
  if (Sites.NumCounters == 0)
    return;
  Layout.Functions.push_back({.Name = nameOfSites(Sites.Found),
                              .FirstCounter = Layout.NumCounters,
                              .NumCounters = Sites.NumCounters,
                              .FirstBitmapByte = Layout.NumBitmapBytes});
  Layout.NumCounters += Sites.NumCounters;
}

void lowerVotes(Function &F, const DeviceLibrary &Library,
                FunctionAnalysisManager &FAM) {
  SmallVector<std::pair<Marker *, bool>> Votes;
  for (Marker *Mark : markersOf(F))
    if (Mark->isConvergent())
      Votes.emplace_back(
          Mark, FAM.getResult<UniformityInfoAnalysis>(F).isDivergentUse(
                    Mark->getArgOperandUse(0)));

  const BasicBlock *Block = nullptr;
  Value *Lanes = nullptr;
  Value *IsFirst = nullptr;
  for (const auto [Mark, MayDiffer] : Votes) {
    IRBuilder<> B(Mark);
    if (std::exchange(Block, Mark->getParent()) != Mark->getParent()) {
      Lanes = Library.activeLanes(B);
      IsFirst = B.CreateIsNull(Library.rank(B, Lanes));
    }
    Marker::create(B, Mark->counter() + Divergence::LanesAt, B.getTrue());
    Marker::create(B, Mark->counter() + Divergence::VisitsAt, IsFirst);
    if (MayDiffer)
      Marker::create(
          B, Mark->counter() + Divergence::SplitsAt,
          B.CreateAnd(Library.differ(B, Lanes, B.CreateFreeze(Mark->taken())),
                      IsFirst));
    Mark->eraseFromParent();
  }
}

} // namespace warpheat

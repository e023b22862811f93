// Each block with a source line gets a marker. These markers cost little, since
// most of their counts follow from Clang's.
//
// Each branch gets a marker that holds the successor taken. The marker is
// convergent, so that no pass copies it into divergent code. It becomes a warp
// vote only after inlining, and only if the branch is not known to be uniform:
//
//   lanes = active lanes              first = this is the lowest of them
//   mark LANES                        mark VISITS if first
//   mark SPLITS if first and the lanes' successors differ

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

/// Emits a number that identifies the successor that \p Switch takes.
static Value *successorTaken(SwitchInst &Switch, IRBuilderBase &B) {
  SmallDenseMap<const BasicBlock *, unsigned> Numbers = {
      {Switch.getDefaultDest(), 0}};
  Value *Taken = B.getInt32(0);
  for (const auto Case : Switch.cases())
    Taken = B.CreateSelect(
        B.CreateICmpEQ(Switch.getCondition(), Case.getCaseValue()),
        B.getInt32(Numbers.try_emplace(Case.getCaseSuccessor(), Numbers.size())
                       .first->second),
        Taken);
  return Taken;
}

namespace {

class SiteMarker {
public:
  SiteMarker(const SiteOptions &Options, unsigned FirstCounter)
      : Options(Options), FirstCounter(FirstCounter) {}

  void markLines(Function &F);
  void markBranch(Instruction &Branch);

  Sites Collected;
  unsigned NumCounters = 0;

private:
  FileSites *fileOf(const DILocation &Loc);
  bool isOnDirective(const Instruction &Branch);
  void noteLambdas(const Function &F);

  const SiteOptions &Options;
  const unsigned FirstCounter;
  DenseMap<const DIFile *, FileSites *> SitesByFile;
  std::map<std::string, SourceLines> Texts;
};

} // namespace

/// Returns the sites of the location's file, or null for a system header.
FileSites *SiteMarker::fileOf(const DILocation &Loc) {
  const auto [Entry, IsNew] = SitesByFile.try_emplace(Loc.getFile());
  if (!IsNew || !Loc.getFile())
    return Entry->second;
  const std::string Path = pathOf(*Loc.getScope());
  if (any_of(Options.SystemFolders, [&](const std::string &Folder) {
        return Path.starts_with(Folder + "/");
      }))
    return nullptr;
  return Entry->second = &sitesOfFile(Collected, Path);
}

void SiteMarker::noteLambdas(const Function &F) {
  DenseSet<const DISubprogram *> Seen;
  for (const Instruction &Inst : instructions(F))
    for (const DILocation *Loc = Inst.getDebugLoc(); Loc;
         Loc = Loc->getInlinedAt())
      if (const DISubprogram *Source = Loc->getScope()->getSubprogram();
          Seen.insert(Source).second && fileOf(*Loc))
        noteLambda(fileOf(*Loc)->Lambdas, Source->getLinkageName(),
                   Source->getLine());
}

void SiteMarker::markLines(Function &F) {
  // A function that was inlined twice has its lines twice.
  MapVector<std::tuple<FileSites *, unsigned, const DILocation *>,
            std::vector<unsigned>>
      Blocks;
  for (BasicBlock &Block : F) {
    bool HasLine = false;
    for (const Instruction &Inst : Block) {
      const DILocation *Loc = Inst.getDebugLoc();
      while (Loc && !fileOf(*Loc))
        Loc = Loc->getInlinedAt();
      // Ignore jumps: Clang attributes a jump to the statement that it leaves
      // or repeats, and a bare return to the closing brace.
      if (!Loc || Loc->getLine() == 0 ||
          (Inst.isTerminator() &&
           Inst.getNumOperands() == Inst.getNumSuccessors()) ||
          isa<Marker>(Inst) || isAssumeLikeIntrinsic(&Inst))
        continue;
      std::vector<unsigned> &LineCounters =
          Blocks[{fileOf(*Loc), Loc->getLine(), Loc->getInlinedAt()}];
      if (LineCounters.empty() || LineCounters.back() != NumCounters)
        LineCounters.push_back(NumCounters);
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
  const DILocation &Loc = *Branch.getDebugLoc();
  if (!isOpenMpDevice(*Branch.getModule()))
    return false;
  const std::string Path = pathOf(*Loc.getScope());
  return Texts.try_emplace(Path, Path).first->second[Loc.getLine()].empty();
}

void SiteMarker::markBranch(Instruction &Branch) {
  const DILocation *Loc = Branch.getDebugLoc();
  FileSites *File = Loc && Loc->getLine() != 0 ? fileOf(*Loc) : nullptr;
  if (!File || Branch.getNumSuccessors() < 2 ||
      !isa<BranchInst, SwitchInst>(Branch) || isOnDirective(Branch))
    return;
  IRBuilder<> B(&Branch);
  auto *Switch = dyn_cast<SwitchInst>(&Branch);
  Marker::create(B, FirstCounter + NumCounters,
                 Switch ? successorTaken(*Switch, B) : Branch.getOperand(0))
      ->setConvergent();
  File->Branches.push_back({Loc->getLine(), Loc->getColumn(), NumCounters});
  NumCounters += Divergence::NumCounters;
}

void addLinkageNames(Module &M) {
  for (Function &F : M)
    if (DISubprogram *Source = F.getSubprogram();
        Source && Source->getLinkageName().empty())
      Source->replaceLinkageName(MDString::get(M.getContext(), F.getName()));
}

void markSites(Module &M, const SiteOptions &Options, CounterLayout &Layout) {
  SiteMarker Sites(Options, Layout.NumCounters);
  for (Function &F : M) {
    if (isReductionHelper(F))
      continue;
    if (Options.Lines)
      Sites.markLines(F);
    if (Options.Divergence)
      for (BasicBlock &Block : F)
        Sites.markBranch(*Block.getTerminator());
  }
  if (Sites.NumCounters == 0)
    return;
  Layout.Functions.push_back({.Name = nameOfSites(Sites.Collected),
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

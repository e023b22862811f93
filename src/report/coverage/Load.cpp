#include "report/coverage/Load.h"

#include "profile/Counts.h"
#include "report/Table.h"
#include "support/Messages.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ProfileData/Coverage/CoverageMapping.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/VirtualFileSystem.h"

using namespace llvm;
using namespace llvm::coverage;

namespace warpheat {

static Error compile(ArrayRef<std::string> Texts,
                     std::vector<GlobPattern> &Patterns) {
  for (StringRef Text : Texts) {
    Text.consume_front("./");
    Text.consume_back("/");
    Expected<GlobPattern> Pattern = GlobPattern::create(Text);
    if (!Pattern)
      return failure("'{0}' is no pattern: {1}", Text,
                     toString(Pattern.takeError()));
    Patterns.push_back(std::move(*Pattern));
  }
  return Error::success();
}

Expected<PathFilter> PathFilter::create(ArrayRef<std::string> Include,
                                        ArrayRef<std::string> Exclude) {
  PathFilter Made;
  if (Error Failure = joinErrors(compile(Include, Made.Include),
                                 compile(Exclude, Made.Exclude)))
    return Failure;
  return Made;
}

/// A pattern may name the file or a folder that holds it: from the root, or
/// from any folder of the path as it is shown.
static bool matches(const GlobPattern &Pattern, StringRef Absolute) {
  const size_t Hidden = Absolute.size() - shortPath(Absolute).size();
  for (StringRef Path = Absolute; Path.size() > 1;
       Path = sys::path::parent_path(Path)) {
    if (!Pattern.prefix().empty() && Pattern.match(Path))
      return true;
    for (StringRef Tail = Path.substr(Hidden); !Tail.empty();
         Tail = Tail.split('/').second)
      if (Pattern.match(Tail))
        return true;
  }
  return false;
}

bool PathFilter::admits(StringRef Absolute) const {
  auto Matches = [&](const GlobPattern &Own) { return matches(Own, Absolute); };
  return (Include.empty() || any_of(Include, Matches)) &&
         none_of(Exclude, Matches);
}

namespace {

/// Places one kind of a function's regions in its own file.
class Spans {
public:
  explicit Spans(const FunctionRecord &Function) {
    for (const CountedRegion &Region : Function.CountedRegions)
      if (Region.Kind == CounterMappingRegion::ExpansionRegion)
        Uses[Region.ExpandedFileID] = &Region;
  }

  Span of(const CounterMappingRegion &Region) {
    const CounterMappingRegion *Outer = &Region;
    while (const CounterMappingRegion *Use = Uses.lookup(Outer->FileID))
      Outer = Use;
    return {{Outer->LineStart, Outer->ColumnStart},
            {Outer->LineEnd, Outer->ColumnEnd},
            Outer == &Region ? 0 : ++NumPieces[Outer]};
  }

private:
  DenseMap<unsigned, const CounterMappingRegion *> Uses;
  DenseMap<const CounterMappingRegion *, unsigned> NumPieces;
};

} // namespace

static void addLines(LineCounts &Lines, const CoverageData &Data) {
  for (const LineCoverageStats &Line : getLineCoverageStats(Data))
    if (Line.isMapped())
      Lines[Line.getLine()] += Line.getExecutionCount();
}

static void addFunctions(CodeCounts &Sum, const CoverageMapping &Mapping,
                         StringRef Path) {
  for (const InstantiationGroup &Group : Mapping.getInstantiationGroups(Path)) {
    FunctionCoverage Function = {.Count = Group.getTotalExecutionCount()};
    for (const FunctionRecord *Record : Group.getInstantiations()) {
      Instantiation &Own =
          Function.Instantiations[symbolOf(Record->Name).str()];
      Own.Count += Record->ExecutionCount;
      if (!Group.hasName())
        addLines(Own.Lines, Mapping.getCoverageForFunction(*Record));
      for (const CountedRegion &Region : Record->CountedRegions)
        if (Region.FileID == Record->CountedRegions.front().FileID)
          Function.LastLine = std::max(Function.LastLine, Region.LineEnd);
    }
    Sum.addFunction({Group.getLine(), Group.getColumn()}, Function);
  }
}

static void addRegions(CodeCounts &Sum, const FunctionRecord &Function) {
  Spans OfRegions(Function);
  Spans OfBranches = OfRegions;
  Spans OfDecisions = OfRegions;
  for (const CountedRegion &Region : Function.CountedRegions)
    if (Region.Kind == CounterMappingRegion::CodeRegion)
      Sum.Regions[OfRegions.of(Region)] += Region.ExecutionCount;
  for (const CountedRegion &Branch : Function.CountedBranchRegions) {
    BranchWays Ways;
    if (!Branch.TrueFolded)
      Ways[0] = Branch.ExecutionCount;
    if (!Branch.FalseFolded)
      Ways[1] = Branch.FalseExecutionCount;
    Sum.addBranch(OfBranches.of(Branch), Ways);
  }
  for (const MCDCRecord &Decision : Function.MCDCRecords) {
    std::vector<std::optional<bool>> Shown(Decision.getNumConditions());
    for (auto [Index, Own] : enumerate(Shown))
      if (!Decision.isCondFolded(Index))
        Own = Decision.isConditionIndependencePairCovered(Index);
    Sum.addDecision(OfDecisions.of(Decision.getDecisionRegion()), Shown);
  }
}

Error addCoverage(CoverageReport &Report, CodeCounts FileCoverage::*Side,
                  ArrayRef<std::string> Objects,
                  std::optional<StringRef> CountsFile,
                  const PathFilter &Wanted) {
  auto Mapping = CoverageMapping::load(to_vector_of<StringRef>(Objects),
                                       CountsFile, *vfs::getRealFileSystem());
  if (!Mapping)
    return Mapping.takeError();
  // A hash of zero stands for a function that one file has no use for.
  const auto Others =
      filter_to_vector((*Mapping)->getHashMismatches(),
                       [](const auto &Own) { return Own.second != 0; });
  if (!Others.empty())
    say("left out {0}, such as {1}, which did not run as built in one place, "
        "and is built otherwise elsewhere",
        counted(Others.size(), "function"),
        formatFunction(Others.front().first));
  for (const StringRef Path : (*Mapping)->getUniqueSourceFiles()) {
    if (!Wanted.admits(Path))
      continue;
    CodeCounts &Sum = Report.Files[Path.str()].*Side;
    addLines(Sum.Lines, (*Mapping)->getCoverageForFile(Path));
    addFunctions(Sum, **Mapping, Path);
    for (const FunctionRecord &Function : (*Mapping)->getCoveredFunctions(Path))
      addRegions(Sum, Function);
  }
  return Error::success();
}

} // namespace warpheat

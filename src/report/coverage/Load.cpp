#include "report/coverage/Load.h"

#include "profile/Counts.h"
#include "support/Messages.h"

#include "llvm/Demangle/Demangle.h"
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
      return failure("'{0}' is not a valid glob: {1}", Text,
                     toString(Pattern.takeError()));
    Patterns.push_back(std::move(*Pattern));
  }
  return Error::success();
}

Expected<PathFilter> PathFilter::create(ArrayRef<std::string> Include,
                                        ArrayRef<std::string> Exclude) {
  PathFilter Filter;
  if (Error Failure = joinErrors(compile(Include, Filter.Include),
                                 compile(Exclude, Filter.Exclude)))
    return Failure;
  return Filter;
}

/// A pattern may match the file or a folder that contains it, starting either
/// at the root or at any folder of the path as the report shows it.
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
  auto Matches = [&](const GlobPattern &Pattern) {
    return matches(Pattern, Absolute);
  };
  return (Include.empty() || any_of(Include, Matches)) &&
         none_of(Exclude, Matches);
}

/// Clang puts all the regions of a system header's macro at the start of its
/// use.
static bool isSystemMacro(const CounterMappingRegion &Region) {
  return Region.startLoc() == Region.endLoc();
}

namespace {

/// Maps one kind of a function's regions to spans in the function's own file. A
/// region inside a macro gets the span of the macro's use.
class SpanMapper {
public:
  explicit SpanMapper(const FunctionRecord &Function) {
    for (const CountedRegion &Region : Function.CountedRegions)
      if (Region.Kind == CounterMappingRegion::ExpansionRegion)
        Uses[Region.ExpandedFileID] = &Region;
  }

  Span of(const CounterMappingRegion &Region) {
    const CounterMappingRegion *Outer = &Region;
    while (const CounterMappingRegion *Use = Uses.lookup(Outer->FileID))
      Outer = Use;
    Span Result = {{Outer->LineStart, Outer->ColumnStart},
                   {Outer->LineEnd, Outer->ColumnEnd}};
    if (Outer != &Region || isSystemMacro(Region))
      Result.Piece = ++NumPieces[Result];
    return Result;
  }

private:
  DenseMap<unsigned, const CounterMappingRegion *> Uses;
  std::map<Span, unsigned> NumPieces;
};

} // namespace

static LineCounts linesOf(const CoverageData &Data) {
  LineCounts Lines;
  for (const LineCoverageStats &Line : getLineCoverageStats(Data))
    if (Line.isMapped())
      Lines[Line.getLine()] = Line.getExecutionCount();
  return Lines;
}

/// Clang maps a function that a source file never uses as a single region
/// without a counter.
static bool isCompiled(const FunctionRecord *Record) {
  return Record->CountedRegions.size() != 1 ||
         !Record->CountedRegions.front().Count.isZero();
}

static bool isConstructor(StringRef CounterName) {
  const std::string Symbol = symbolOf(CounterName).str();
  ItaniumPartialDemangler Name;
  return !Name.partialDemangle(Symbol.c_str()) && Name.isCtorOrDtor();
}

/// Returns the region of the function's body. A constructor's initializers have
/// regions before the body, but only in the files that compile it.
static const CountedRegion &bodyOf(const FunctionRecord &Record) {
  const CountedRegion *Body = &Record.CountedRegions.front();
  if (!isConstructor(Record.Name))
    return *Body;
  // nvcc's statements are one column wide, and none of them is a body.
  for (const CountedRegion &Region : Record.CountedRegions)
    if (Region.FileID == Body->FileID && Region.endLoc() > Body->endLoc() &&
        Region.endLoc() !=
            LineColPair(Region.LineStart, Region.ColumnStart + 1))
      Body = &Region;
  return *Body;
}

/// Adds the function, and returns its lines.
static LineCounts addFunction(CodeCounts &Sum, const CoverageMapping &Mapping,
                              LineColumn Start, const std::string &NameOnLine,
                              ArrayRef<const FunctionRecord *> Records) {
  FunctionCoverage Function = {.NameOnLine = NameOnLine,
                               .IsCompiled = any_of(Records, isCompiled)};
  LineCounts AllLines;
  for (const FunctionRecord *Record : Records) {
    if (Function.IsCompiled && !isCompiled(Record))
      continue;
    Function.Count += Record->ExecutionCount;
    Function.IsKernel |= isCoveredKernelName(Record->Name);
    Instantiation &Instance =
        Function.Instantiations[symbolOf(Record->Name).str()];
    Instance.Count += Record->ExecutionCount;
    for (const auto [Line, Count] :
         linesOf(Mapping.getCoverageForFunction(*Record))) {
      AllLines[Line] += Count;
      Instance.Lines[Line] += Count;
    }
    for (const CountedRegion &Region : Record->CountedRegions)
      if (Region.FileID == Record->CountedRegions.front().FileID)
        Function.LastLine = std::max(Function.LastLine, Region.LineEnd);
  }
  if (Function.Instantiations.size() == 1)
    Function.Instantiations.begin()->second.Lines.clear();
  Sum.addFunction(Start, Function);
  return AllLines;
}

/// LLVM overlays all of a file's regions, and uses the innermost. That is wrong
/// where copies of a function have different regions, through `if constexpr` or
/// `#if`: a gap in one hides the others' counts. So each function's lines are
/// recomputed, copy by copy. LLVM's line counts are kept for macros, and for
/// nvcc's statements, which do not nest.
static void addLinesAndFunctions(CodeCounts &Sum,
                                 const CoverageMapping &Mapping,
                                 StringRef Path) {
  // In this order, a lambda follows the function that holds it.
  std::map<std::pair<LineColumn, std::string>,
           SmallVector<const FunctionRecord *>>
      ByStart;
  for (const InstantiationGroup &Group : Mapping.getInstantiationGroups(Path))
    for (const FunctionRecord *Record : Group.getInstantiations()) {
      const CountedRegion &Body = bodyOf(*Record);
      // The region of a function from PTX covers only the first column of its
      // line.
      const bool IsFromPtx = Body.endLoc() == LineColPair(Body.LineStart, 2);
      ByStart[{{Body.LineStart, Body.ColumnStart},
               IsFromPtx ? baseName(symbolOf(Record->Name).str()) : ""}]
          .push_back(Record);
    }
  LineCounts Lines = linesOf(Mapping.getCoverageForFile(Path));
  for (const auto &[Key, Records] : ByStart) {
    const auto &[Start, Name] = Key;
    Lines.erase(Lines.upper_bound(Start.Line),
                Lines.upper_bound(bodyOf(*Records.front()).LineEnd));
    for (const auto [Line, Count] :
         addFunction(Sum, Mapping, Start, Name, Records))
      Lines[Line] = std::max(Lines[Line], Count);
  }
  for (const auto [Line, Count] : Lines)
    Sum.Lines[Line] += Count;
}

static void addRegions(CodeCounts &Sum, const FunctionRecord &Function) {
  SpanMapper RegionSpans(Function);
  SpanMapper BranchSpans = RegionSpans;
  SpanMapper DecisionSpans = RegionSpans;
  for (const CountedRegion &Region : Function.CountedRegions)
    if (Region.Kind == CounterMappingRegion::CodeRegion)
      if (const Span Where = RegionSpans.of(Region);
          Where.Piece == 1 || !isSystemMacro(Region))
        Sum.Regions[Where] += Region.ExecutionCount;
  for (const CountedRegion &Branch : Function.CountedBranchRegions) {
    BranchCounts Counts;
    if (!Branch.TrueFolded)
      Counts[0] = Branch.ExecutionCount;
    if (!Branch.FalseFolded)
      Counts[1] = Branch.FalseExecutionCount;
    Sum.addBranch(BranchSpans.of(Branch), Counts);
  }
  for (const MCDCRecord &Decision : Function.MCDCRecords) {
    std::vector<std::optional<bool>> Covered(Decision.getNumConditions());
    for (auto [Index, IsCovered] : enumerate(Covered))
      if (!Decision.isCondFolded(Index))
        IsCovered = Decision.isConditionIndependencePairCovered(Index);
    Sum.addDecision(DecisionSpans.of(Decision.getDecisionRegion()), Covered);
  }
}

Error addCoverage(CoverageReport &Report, CodeCounts FileCoverage::*Side,
                  ArrayRef<std::string> Objects,
                  std::optional<StringRef> CountsFile,
                  const PathFilter &Filter) {
  auto Mapping = CoverageMapping::load(to_vector_of<StringRef>(Objects),
                                       CountsFile, *vfs::getRealFileSystem());
  if (!Mapping)
    return Mapping.takeError();
  for (const StringRef Path : (*Mapping)->getUniqueSourceFiles()) {
    if (!Filter.admits(Path))
      continue;
    CodeCounts &Sum = Report.Files[Path.str()].*Side;
    addLinesAndFunctions(Sum, **Mapping, Path);
    for (const FunctionRecord &Function : (*Mapping)->getCoveredFunctions(Path))
      addRegions(Sum, Function);
  }
  return Error::success();
}

} // namespace warpheat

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

/// Clang puts all the regions of a system's macro at the start of its use.
static bool isSystemMacro(const CounterMappingRegion &Region) {
  return Region.startLoc() == Region.endLoc();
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
    Span Found = {{Outer->LineStart, Outer->ColumnStart},
                  {Outer->LineEnd, Outer->ColumnEnd}};
    if (Outer != &Region || isSystemMacro(Region))
      Found.Piece = ++NumPieces[Found];
    return Found;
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

/// Clang maps a function that a file has no use for as one region, which has no
/// counter.
static bool isCompiled(const FunctionRecord *Record) {
  return Record->CountedRegions.size() != 1 ||
         !Record->CountedRegions.front().Count.isZero();
}

static bool isConstructor(StringRef CounterName) {
  const std::string Symbol = symbolOf(CounterName).str();
  ItaniumPartialDemangler Name;
  return !Name.partialDemangle(Symbol.c_str()) && Name.isCtorOrDtor();
}

/// A constructor's initializers come before its body, but only in the files
/// that compile it.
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
                              Place Start, const std::string &NameOnLine,
                              ArrayRef<const FunctionRecord *> Copies) {
  FunctionCoverage Function = {.NameOnLine = NameOnLine,
                               .IsCompiled = any_of(Copies, isCompiled)};
  LineCounts AllLines;
  for (const FunctionRecord *Record : Copies) {
    if (Function.IsCompiled && !isCompiled(Record))
      continue;
    Function.Count += Record->ExecutionCount;
    Function.IsKernel |= namesKernel(Record->Name);
    Instantiation &Copy = Function.Instantiations[symbolOf(Record->Name).str()];
    Copy.Count += Record->ExecutionCount;
    for (const auto [Line, Count] :
         linesOf(Mapping.getCoverageForFunction(*Record))) {
      AllLines[Line] += Count;
      Copy.Lines[Line] += Count;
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

/// LLVM lays all of a file's regions over each other, and takes the innermost.
/// That is wrong where copies of a function have different regions, through
/// `if constexpr` or `#if`: a gap in one hides the others' counts. So each
/// function's lines are worked out again, copy by copy. LLVM's stay for macros,
/// and for nvcc's statements, which do not nest.
static void addLinesAndFunctions(CodeCounts &Sum,
                                 const CoverageMapping &Mapping,
                                 StringRef Path) {
  // In this order, a lambda follows the function that holds it.
  std::map<std::pair<Place, std::string>, SmallVector<const FunctionRecord *>>
      ByStart;
  for (const InstantiationGroup &Group : Mapping.getInstantiationGroups(Path))
    for (const FunctionRecord *Record : Group.getInstantiations()) {
      const CountedRegion &Body = bodyOf(*Record);
      // A function of PTX has only the first column of its line.
      const bool IsFromPtx = Body.endLoc() == LineColPair(Body.LineStart, 2);
      ByStart[{{Body.LineStart, Body.ColumnStart},
               IsFromPtx ? baseName(symbolOf(Record->Name).str()) : ""}]
          .push_back(Record);
    }
  LineCounts Lines = linesOf(Mapping.getCoverageForFile(Path));
  for (const auto &[Key, Copies] : ByStart) {
    const auto &[Start, Name] = Key;
    Lines.erase(Lines.upper_bound(Start.Line),
                Lines.upper_bound(bodyOf(*Copies.front()).LineEnd));
    for (const auto [Line, Count] :
         addFunction(Sum, Mapping, Start, Name, Copies))
      Lines[Line] = std::max(Lines[Line], Count);
  }
  for (const auto [Line, Count] : Lines)
    Sum.Lines[Line] += Count;
}

static void addRegions(CodeCounts &Sum, const FunctionRecord &Function) {
  Spans OfRegions(Function);
  Spans OfBranches = OfRegions;
  Spans OfDecisions = OfRegions;
  for (const CountedRegion &Region : Function.CountedRegions)
    if (Region.Kind == CounterMappingRegion::CodeRegion)
      if (const Span Where = OfRegions.of(Region);
          Where.Piece == 1 || !isSystemMacro(Region))
        Sum.Regions[Where] += Region.ExecutionCount;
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
  for (const StringRef Path : (*Mapping)->getUniqueSourceFiles()) {
    if (!Wanted.admits(Path))
      continue;
    CodeCounts &Sum = Report.Files[Path.str()].*Side;
    addLinesAndFunctions(Sum, **Mapping, Path);
    for (const FunctionRecord &Function : (*Mapping)->getCoveredFunctions(Path))
      addRegions(Sum, Function);
  }
  return Error::success();
}

} // namespace warpheat

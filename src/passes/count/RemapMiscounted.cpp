// Clang's mapping shows some lines as run that did not. Most have a wrong
// count, which Recount.cpp fixes. Some have no code at all, and are removed
// here: the handlers of a `try` block that cannot throw, and what follows an
// `if constexpr` that always jumps. Others lack a gap (LineGaps.cpp), or are
// mapped to the wrong text (MacroArguments.cpp).

#include "passes/count/RemapMiscounted.h"

#include "passes/count/LineGaps.h"
#include "passes/count/MacroArguments.h"
#include "passes/count/Recount.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/Regex.h"

#include <set>

using namespace llvm;
using coverage::LineColPair;

namespace warpheat {

using Span = std::pair<LineColPair, LineColPair>;

static bool isOwnCode(const MappedRegion &Region) {
  return Region.FileID == 0 && Region.Kind == MappedRegion::CodeRegion;
}

/// Returns where a catch handler starts, if \p Body is the body of a handler.
/// It starts at its `catch` if that is first on its line, and otherwise at
/// \p Body.
static std::optional<LineColPair> findHandler(const MappedRegion &Body,
                                              const CodeLines &Source) {
  static const Regex Head(
      "(^|[^[:alnum:]_])catch[[:space:]]*[(][^{};]*[)][[:space:]]*$");
  const StringRef Before =
      Source[Body.LineStart].take_front(Body.ColumnStart - 1);
  const unsigned Line = Body.LineStart - (Before.trim().empty() ? 1 : 0);
  const StringRef Text = Line == Body.LineStart ? Before : Source[Line];
  if (!Text.contains("catch") || !Head.match(Text))
    return std::nullopt;
  return Text.ltrim().starts_with("catch") ? LineColPair(Line, 1)
                                           : Body.startLoc();
}

/// Gives each `catch` its handler's count. Returns the handlers without code.
static std::vector<Span> mapHandlers(FunctionMapping &Mapping,
                                     const TrueCounts &Counts,
                                     const CodeLines &Source) {
  std::vector<Span> Dead;
  for (const MappedRegion &Region : std::vector(Mapping.Regions)) {
    const std::optional<LineColPair> Start =
        isOwnCode(Region) ? findHandler(Region, Source) : std::nullopt;
    if (Start && !Counts.missingFrom(Region.Count).empty())
      Dead.emplace_back(*Start, Region.endLoc());
    else if (Start && *Start != Region.startLoc())
      Mapping.addGap(Region.Count, 0, endOfLine(Start->first - 1),
                     Region.startLoc());
  }
  return Dead;
}

/// Returns the position of each `if constexpr`, whose head Clang marks as
/// skipped.
static std::set<LineColPair> findConstexprIfs(const FunctionMapping &Mapping,
                                              const CodeLines &Source) {
  std::set<LineColPair> Positions;
  for (const MappedRegion &Region : Mapping.Regions)
    if (StringRef Text = Source.from(Region.startLoc()).ltrim();
        Region.FileID == 0 && Region.Kind == MappedRegion::SkippedRegion &&
        Text.consume_front("if") && Text.ltrim().starts_with("constexpr"))
      Positions.insert(Region.startLoc());
  return Positions;
}

/// Returns the positions that have code, other than closing braces. Returns
/// nothing if an #include or a #line has put some elsewhere.
static std::optional<std::set<LineColPair>>
findCode(const Function &F, const MappedRegion &Body, const CodeLines &Source) {
  std::set<LineColPair> Positions;
  for (const Instruction &Inst : instructions(F)) {
    const DILocation *Loc = Inst.getDebugLoc().get();
    if (Loc && (Loc->getFile() != F.getSubprogram()->getFile() ||
                Loc->getLine() > Body.LineEnd))
      return std::nullopt;
    if (const std::optional<LineColPair> Position = positionOf(Inst);
        Position && !Source.from(*Position).starts_with("}"))
      Positions.insert(*Position);
  }
  return Positions;
}

/// Returns the last position within the region, if there is any.
static std::optional<LineColPair>
lastIn(const MappedRegion &Region, const std::set<LineColPair> &Positions) {
  const auto After = Positions.lower_bound(Region.endLoc());
  if (After == Positions.begin() || *std::prev(After) < Region.startLoc())
    return std::nullopt;
  return *std::prev(After);
}

/// Returns the statements without code that end \p Region, after an
/// `if constexpr`.
static std::optional<Span> findDeadTail(const FunctionMapping &Mapping,
                                        const MappedRegion &Region,
                                        const std::set<LineColPair> &Ifs,
                                        const std::set<LineColPair> &Code,
                                        const CodeLines &Source) {
  const auto FirstIf = Ifs.lower_bound(Region.startLoc());
  if (FirstIf == Ifs.end() || *FirstIf >= Region.endLoc())
    return std::nullopt;
  const LineColPair Live =
      std::max(*FirstIf, lastIn(Region, Code).value_or(*FirstIf));
  for (unsigned Line = Live.first + 1; Line <= Region.LineEnd; ++Line) {
    const LineColPair Start = {Line, 1};
    auto IsInnerAround = [&](const MappedRegion &Other) {
      return Other.FileID == 0 && Other.Kind != MappedRegion::GapRegion &&
             Region.startLoc() < Other.startLoc() && Other.startLoc() < Start &&
             Start < Other.endLoc();
    };
    if (Source.startsStatement(Line) &&
        !Source[Line].ltrim().starts_with("}") &&
        !Source[Line].ltrim().starts_with("else") &&
        none_of(Mapping.Regions, IsInnerAround))
      return Span(Start, Region.endLoc());
  }
  return std::nullopt;
}

/// In `return;;`, Clang maps the empty statement as dead code, up to the end of
/// its block.
static void eraseEmptyStatements(FunctionMapping &Mapping,
                                 const CodeLines &Source) {
  auto IsEmpty = [&](const MappedRegion &Region) {
    for (unsigned Line = Region.LineStart; Line <= Region.LineEnd; ++Line) {
      const StringRef Text =
          Source[Line]
              .take_front(Line == Region.LineEnd ? Region.ColumnEnd - 1
                                                 : StringRef::npos)
              .substr(Line == Region.LineStart ? Region.ColumnStart - 1 : 0);
      if (!Text.ltrim(" \t;}").empty())
        return false;
    }
    return true;
  };
  std::erase_if(Mapping.Regions, [&](const MappedRegion &Region) {
    return isOwnCode(Region) && Region.Count.isZero() && IsEmpty(Region);
  });
}

/// After a jump in an `if constexpr`, Clang adds a gap as if the next statement
/// were dead, but starts no region there. That hides the statement's first
/// line.
static void eraseLooseGaps(FunctionMapping &Mapping, LineColPair From) {
  std::set<LineColPair> Starts;
  for (const MappedRegion &Region :
       make_filter_range(Mapping.Regions, isOwnCode))
    Starts.insert(Region.startLoc());
  std::erase_if(Mapping.Regions, [&](const MappedRegion &Gap) {
    return Gap.FileID == 0 && Gap.Kind == MappedRegion::GapRegion &&
           Gap.startLoc() > From && !Starts.contains(Gap.endLoc());
  });
}

/// Returns false for a function that a macro defines, whose code has only one
/// position.
static bool hasBodyInSource(const Function &F, const MappedRegion &Body,
                            const CodeLines &Source) {
  const StringRef Text = Source.from(Body.startLoc());
  return Body.LineStart >= F.getSubprogram()->getLine() &&
         (Text.starts_with("{") || Text.starts_with("try"));
}

/// Returns true if functions that Clang outlined from this one add to its
/// counters.
static bool sharesCounters(Function &F) {
  return any_of(firstIncrement(F)->getName()->users(),
                [&](const User *NameUser) {
                  const auto *Inst = dyn_cast<Instruction>(NameUser);
                  return Inst && Inst->getFunction() != &F;
                });
}

static void correctCounts(Function &F, FunctionMapping &Mapping,
                          UnreliableCalls &Unreliable,
                          const CodeLines &Source) {
  if (!hasBodyInSource(F, Mapping.body(), Source) || F.isPresplitCoroutine() ||
      sharesCounters(F))
    return;
  eraseEmptyStatements(Mapping, Source);
  TrueCounts Counts(F, Mapping, Unreliable);
  std::vector<Span> Dead = mapHandlers(Mapping, Counts, Source);
  const std::set<LineColPair> Ifs = findConstexprIfs(Mapping, Source);
  if (const auto Code =
          Ifs.empty() ? std::nullopt : findCode(F, Mapping.body(), Source))
    for (const MappedRegion &Region :
         make_filter_range(Mapping.Regions, isOwnCode))
      if (const auto End = findDeadTail(Mapping, Region, Ifs, *Code, Source))
        Dead.push_back(*End);
  // In this order, an outer range replaces the ranges within it.
  sort(Dead, std::greater());
  for (const auto &[Start, End] : Dead)
    Mapping.skip(Start, End);
  const LineColPair UnreliableFrom =
      Ifs.empty() ? Mapping.body().endLoc() : *Ifs.begin();
  eraseLooseGaps(Mapping, UnreliableFrom);
  recount(Mapping, Counts, Source,
          std::min(
              UnreliableFrom,
              findStatementsInMacro(Mapping, Source).value_or(UnreliableFrom)));
}

Error remapMiscounted(Module &M) {
  Expected<std::vector<std::string>> Files = readMappedFiles(M);
  if (!Files)
    return Files.takeError();
  std::map<unsigned, CodeLines> Sources;
  auto Read = [&](unsigned File) -> const CodeLines & {
    return Sources.try_emplace(File, (*Files)[File]).first->second;
  };
  UnreliableCalls Unreliable;
  Expected<SmallPtrSet<const Function *, 4>> Remapped =
      remapMacroArguments(M, *Files, Read);
  if (!Remapped)
    return Remapped.takeError();
  for (const auto &[F, Record] : findMappings(M)) {
    if (!F || !F->getSubprogram() || Remapped->contains(F))
      continue;
    Expected<FunctionMapping> Mapping = FunctionMapping::read(Record, *Files);
    if (!Mapping)
      return Mapping.takeError();
    if (Mapping->Regions.empty())
      continue;
    correctCounts(*F, *Mapping, Unreliable, Read(Mapping->Files.front()));
    addMissingGaps(*Mapping, Read);
    Mapping->write(Record);
  }
  return Error::success();
}

} // namespace warpheat

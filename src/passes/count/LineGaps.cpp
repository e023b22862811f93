// A line has the count of the region that reaches into it from above, unless
// one that starts on it has a greater count. So a line that did not run needs a
// *gap*, which brings the right count to its start. Clang emits gaps for the
// arms of most statements, but not for the lines that are marked here:
//
//   Size = IsSmall ? 1
//                  : measure();          <-
//   if (Fails)
//     LOG("%d",
//         Size);                         <-
//   switch (Kind) {
//   case Rare: {
//     break;
//   }                                    <-
//
// Clang also emits no gaps at all in a macro's definition.

#include "passes/count/LineGaps.h"

#include <map>
#include <set>

using namespace llvm;
using coverage::Counter;
using coverage::LineColPair;

namespace warpheat {

static LineColPair startOf(const Token &Tok) { return {Tok.Line, Tok.Column}; }
static LineColPair endOf(const Token &Tok) {
  return {Tok.Line, Tok.Column + Tok.Text.size()};
}

/// Returns the token at which a region of the function's own code starts, or
/// null.
static const Token *firstTokenOf(const MappedRegion &Region,
                                 const CodeLines &Source) {
  if (Region.FileID != 0 || (Region.Kind != MappedRegion::CodeRegion &&
                             Region.Kind != MappedRegion::ExpansionRegion))
    return nullptr;
  const Token *First =
      Source.tokens().from(Region.LineStart, Region.ColumnStart);
  return startOf(*First) == Region.startLoc() ? First : nullptr;
}

/// Returns a macro's arguments with their parentheses, if the region is a use
/// of a macro whose arguments span several lines. A macro from a system header
/// has an empty region.
static ArrayRef<Token> findLongArguments(const MappedRegion &Region,
                                         const CodeLines &Source) {
  const Token *Name = firstTokenOf(Region, Source);
  if (!Name || !Name[1].is("(") || Name[1].closing().Line == Name->Line ||
      (Region.Kind != MappedRegion::ExpansionRegion &&
       Region.startLoc() != Region.endLoc()))
    return {};
  return {Name + 1, &Name[1].closing() + 1};
}

/// Returns true if the arguments contain a statement. Statements in a lambda do
/// not count, since they belong to another function.
static bool hasStatements(ArrayRef<Token> Arguments) {
  for (const Token *Next = Arguments.begin(); Next < Arguments.end(); ++Next)
    if (const Token *Body = findLambdaBody(Next))
      Next = &Body->closing();
    else if (Next->is(";"))
      return true;
  return false;
}

static bool hasLambda(ArrayRef<Token> Arguments) {
  return any_of(Arguments, [](const Token &Tok) {
    return findLambdaBody(&Tok) != nullptr;
  });
}

/// Returns true if a use of a macro may not evaluate all of its arguments.
static bool isConditional(const MappedRegion &Use, ArrayRef<Token> Arguments,
                          ArrayRef<MappedRegion> Regions) {
  const auto IsInnerBranch = [&](const MappedRegion &Inner) {
    return Inner.FileID == Use.ExpandedFileID && Inner.isBranch() &&
           !Inner.Count.isZero() && !Inner.FalseCount.isZero();
  };
  return any_of(
             Arguments,
             [](const Token &Tok) { return Tok.isAny({"?", "&&", "||"}); }) ||
         (Use.Kind == MappedRegion::ExpansionRegion &&
          any_of(Regions, IsInnerBranch));
}

std::optional<LineColPair> findStatementsInMacro(const FunctionMapping &Mapping,
                                                 const CodeLines &Source) {
  for (const MappedRegion &Region : Mapping.Regions)
    if (hasStatements(findLongArguments(Region, Source)))
      return Region.startLoc();
  return std::nullopt;
}

/// Returns a region's count. A macro expansion has the count of the first
/// region of the macro's definition.
static Counter countOf(const MappedRegion &Region,
                       ArrayRef<MappedRegion> Regions) {
  if (Region.Kind == MappedRegion::ExpansionRegion)
    for (const MappedRegion &Inner : Regions)
      if (Inner.FileID == Region.ExpandedFileID)
        return countOf(Inner, Regions);
  return Region.Count;
}

/// Returns true if an arm of `?:` starts at \p First, with at most its operator
/// before it on the line.
static bool isArmOnOwnLine(const Token *First) {
  return First[-1].isAny({"?", ":"}) &&
         (First[-1].Line != First->Line || First[-2].Line != First->Line);
}

/// Returns the closing brace, if a case with a block starts at \p First and
/// that brace starts a line. Otherwise returns null.
static const Token *findEndOfCase(const Token *First) {
  if (!First->isAny({"case", "default"}))
    return nullptr;
  const Token *Colon = First;
  while (!Colon->isAny({":", ";", ""}))
    ++Colon;
  if (!Colon->is(":") || !Colon[1].is("{"))
    return nullptr;
  const Token *Close = &Colon[1].closing();
  return Close[-1].Line != Close->Line ? Close : nullptr;
}

static void addGapsInBody(FunctionMapping &Mapping, const CodeLines &Source) {
  const std::vector<MappedRegion> Regions = Mapping.Regions;
  const LineColPair BodyStart = Mapping.body().startLoc();
  // The counts of two gaps with the same range would be added together.
  std::set<std::pair<LineColPair, LineColPair>> Gaps;
  std::set<LineColPair> Ends;
  for (const MappedRegion &Region : Regions)
    if (Region.FileID == 0 && Region.Kind == MappedRegion::GapRegion)
      Gaps.emplace(Region.startLoc(), Region.endLoc());
    else if (Region.FileID == 0)
      Ends.insert(Region.endLoc());
  for (const MappedRegion &Region : Regions) {
    const Token *First = firstTokenOf(Region, Source);
    if (!First || Region.startLoc() <= BodyStart)
      continue;
    auto AddGap = [&](LineColPair Start, LineColPair End) {
      if (Gaps.emplace(Start, End).second)
        Mapping.addGap(countOf(Region, Regions), 0, Start, End);
    };
    if (isArmOnOwnLine(First))
      AddGap(endOfLine(First->Line - 1), Region.startLoc());
    if (const ArrayRef<Token> Arguments = findLongArguments(Region, Source);
        !Arguments.empty() && !hasStatements(Arguments)) {
      const LineColPair Start = endOfLine(First->Line);
      const LineColPair End = endOf(Arguments.back());
      // No counter shows whether conditional arguments ran, so their lines are
      // skipped.
      if (!isConditional(Region, Arguments, Regions) || hasLambda(Arguments))
        AddGap(Start, End);
      else if (Gaps.emplace(Start, End).second)
        Mapping.Regions.push_back(MappedRegion::makeSkipped(
            0, Start.first, Start.second, End.first, End.second));
    }
    // A jump ends the case's region, so the closing brace would get the count
    // of another case.
    if (const Token *Close = findEndOfCase(First);
        Close && Close[-1].is(";") && Ends.contains(endOf(Close[-2])))
      AddGap(endOfLine(Close->Line - 1), endOf(*Close));
  }
}

static void addGapsInMacros(FunctionMapping &Mapping, SourceReader Read) {
  std::map<unsigned, unsigned> LastLines;
  for (const MappedRegion &Region : std::vector(Mapping.Regions)) {
    if (Region.FileID == 0 || Region.Kind != MappedRegion::CodeRegion)
      continue;
    // Only the first region of a line needs a gap, and the macro's first line
    // needs none.
    unsigned &LastLine =
        LastLines.try_emplace(Region.FileID, Region.LineStart).first->second;
    if (std::exchange(LastLine, Region.LineStart) == Region.LineStart)
      continue;
    const CodeLines &Source = Read(Mapping.Files[Region.FileID]);
    const StringRef Before =
        Source[Region.LineStart].take_front(Region.ColumnStart - 1).trim();
    if (!Before.empty() && Before != "else")
      continue;
    const bool FollowsElse = Source[Region.LineStart - 1].trim() == "else";
    Mapping.addGap(Region.Count, Region.FileID,
                   endOfLine(Region.LineStart - (FollowsElse ? 2 : 1)),
                   Region.startLoc());
  }
}

void addMissingGaps(FunctionMapping &Mapping, SourceReader Read) {
  addGapsInBody(Mapping, Read(Mapping.Files.front()));
  addGapsInMacros(Mapping, Read);
}

} // namespace warpheat

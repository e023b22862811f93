// lcov 2 refuses a file whose functions or branches seem to contradict its
// lines, and true counts often do. This line ran if the arm before it did,
// though its own condition was never reached:
//
//   } else if (Rare) {
//
// And lcov takes a function to last until the next one starts. A lambda that
// was never called then seems to hold the rest of the function around it.
//
// No count is changed for that. The branch or function is listed at a nearby
// line that agrees with it, so the totals stay those of the other formats. It
// is left out only if the file has no such line.

#include "report/coverage/LcovRecord.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Demangle/Demangle.h"

using namespace llvm;

namespace warpheat {

using LineSet = std::set<unsigned>;

bool wasReached(const BranchCounts &Counts) {
  return Counts[0].value_or(0) != 0 || Counts[1].value_or(0) != 0;
}

static LineSet linesThatRan(const LineCounts &Lines, bool Ran) {
  LineSet Matching;
  for (const auto [Line, Count] : Lines)
    if ((Count != 0) == Ran)
      Matching.insert(Matching.end(), Line);
  return Matching;
}

/// Returns the member of \p Lines nearest to \p Line, or the later one in a
/// tie. \p Lines must not be empty.
static unsigned nearest(const LineSet &Lines, unsigned Line) {
  const auto After = Lines.lower_bound(Line);
  if (After == Lines.begin())
    return *After;
  const unsigned Before = *std::prev(After);
  return After == Lines.end() || Line - Before < *After - Line ? Before
                                                               : *After;
}

/// lcov requires that a line with branches has a reached branch if and only if
/// the line ran.
static void addBranches(LcovRecord &Record, const CodeCounts &Code,
                        unsigned NumLines) {
  const LineSet Ran = linesThatRan(Record.Lines, true);
  LineSet ForUnreached = linesThatRan(Record.Lines, false);
  for (const auto &[Condition, Counts] : Code.Branches)
    if (wasReached(Counts) && Condition.Start.Line <= NumLines && !Ran.empty())
      ForUnreached.insert(nearest(Ran, Condition.Start.Line));
  for (const auto &[Condition, Counts] : Code.Branches)
    if (const LineSet &Allowed = wasReached(Counts) ? Ran : ForUnreached;
        Condition.Start.Line <= NumLines && !Allowed.empty())
      Record.Branches.insert({nearest(Allowed, Condition.Start.Line), Counts});
}

/// lcov requires a function to start at a listed line, which must have run if
/// the function did. Two arms of an #if may define the same name, but lcov
/// allows a name only one position, so repeats get a suffix.
static void addFunctions(LcovRecord &Record, const CodeCounts &Code,
                         unsigned NumLines) {
  const LineSet Ran = linesThatRan(Record.Lines, true);
  const LineSet All(make_first_range(Record.Lines).begin(),
                    make_first_range(Record.Lines).end());
  StringMap<unsigned> NumUses;
  for (const auto &[Start, Function] : Code.Functions) {
    const LineSet &Allowed = Function.Count != 0 ? Ran : All;
    if (Start.Line > NumLines || Allowed.empty())
      continue;
    const auto Line = Allowed.lower_bound(Start.Line);
    const unsigned Use = ++NumUses[Function.name()];
    Record.Functions.insert(
        {Line == Allowed.end() ? *Allowed.rbegin() : *Line,
         {Function.name() + (Use == 1 ? "" : "." + utostr(Use)),
          Function.Count}});
  }
}

/// With --demangle-cpp, lcov does not treat a lambda as the end of the function
/// before it.
static bool namesLambda(StringRef Symbol) {
  return Symbol.contains("Ul") &&
         StringRef(demangle(Symbol)).contains("'lambda");
}

/// lcov requires that no line ran between an uncalled function and the next
/// function. It exempts functions that share a line with a called one, so
/// offenders are moved to such a line.
static void moveUncalledFunctions(LcovRecord &Record) {
  const LineSet Ran = linesThatRan(Record.Lines, true);
  LineSet Starts;
  LineSet Called;
  for (const auto &[Line, Function] : Record.Functions) {
    Starts.insert(Line);
    if (Function.Count != 0)
      Called.insert(Line);
  }
  unsigned NextStart = ~0U;
  for (const unsigned Start : reverse(Starts)) {
    const auto FirstThatRan = Ran.lower_bound(Start);
    if (Called.contains(Start) || FirstThatRan == Ran.end() ||
        *FirstThatRan >= NextStart) {
      if (none_of(
              make_range(Record.Functions.equal_range(Start)),
              [](const auto &Entry) { return namesLambda(Entry.second.Name); }))
        NextStart = Start;
      continue;
    }
    // The function around a lambda is the last that starts before it.
    const auto After = Called.lower_bound(Start);
    while (auto Moved = Record.Functions.extract(Start))
      if (!Called.empty()) {
        Moved.key() = After == Called.begin() ? *After : *std::prev(After);
        Record.Functions.insert(std::move(Moved));
      }
  }
}

LcovRecord LcovRecord::of(const CodeCounts &Code, unsigned NumLines) {
  LcovRecord Record;
  Record.Lines.insert(Code.Lines.lower_bound(1),
                      Code.Lines.upper_bound(NumLines));
  addBranches(Record, Code, NumLines);
  addFunctions(Record, Code, NumLines);
  moveUncalledFunctions(Record);
  return Record;
}

} // namespace warpheat

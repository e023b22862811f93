// Clang derives most counts from a few counters, and assumes that every call
// returns once. In
//
//   prepare();    // Throws, exits, or is running when a signal comes.
//   if (Ready)
//     launch();
//
// the second line has the function's count, and the branch is false as often as
// it is not true. So both seem to have run.
//
// Clang's regions stay, and only their counts change. Each *point*, which is an
// instruction with a source position, has the count that Clang assumes and a
// true one. A region gets the true count of its first point whose assumed count
// equals the region's. So nothing changes in a run where every call does
// return, even if a position misleads. A gap then gives each later line of the
// region its own count.
//
// In three cases Clang's count is wrong in every run, so no point may have it.
// Only then is a region's first point used whatever its assumed count. Clang
// overlooks jumps out of an `if constexpr`, and all statements among a macro's
// arguments. And if nothing in a `try` block can throw, it leaves out the
// counter for what follows the statement.

#include "passes/count/Recount.h"

#include "llvm/IR/DebugInfoMetadata.h"

using namespace llvm;
using coverage::Counter;
using coverage::LineColPair;

namespace warpheat {
namespace {

struct Point {
  LineColPair Position;
  /// An index into TrueCounts::blocks, so the lowest runs first.
  unsigned Block;

  auto operator<=>(const Point &) const = default;
};

/// A list of points, sorted by position.
using Points = std::vector<Point>;

/// The count that Clang assumes for a stretch of code, and the true count.
struct CountPair {
  CounterSum Assumed;
  CounterSum Actual;
};

class Recounter {
public:
  Recounter(FunctionMapping &Mapping, TrueCounts &Counts,
            const CodeLines &Source, LineColPair UnreliableFrom);
  void run();

private:
  CountPair countsOfBlock(unsigned Block);
  std::optional<CountPair> countsOfSpan(const CounterSum &Assumed,
                                        LineColPair Start, LineColPair End,
                                        bool AcceptAnyPoint);
  std::optional<CountPair> countsNear(const CounterSum &Assumed,
                                      LineColPair Start);
  CountPair countsOfRegion(const MappedRegion &Region, Counter Count);
  std::optional<CountPair> countsOfLine(unsigned Line, const CountPair &Before,
                                        bool AcceptAnyPoint);
  bool isUnreliable(const MappedRegion &Region, Counter Count) const;
  void solveForMissing(Counter Count, const CounterSum &Actual);
  void replace(Counter &Count, CounterSum Actual);
  bool recountDecision(MappedRegion &Branch);
  void recountRegions();
  void recountLines();

  FunctionMapping &Mapping;
  TrueCounts &Counts;
  const CodeLines &Source;
  const LineColPair UnreliableFrom;
  const MappedRegion Body;
  const std::vector<MappedRegion> Old;
  /// The counts of each region in Old.
  std::vector<CountPair> RegionCounts;
  Points AllPoints;
  std::map<CounterSum, Points> ByAssumed;
  /// The values of counters that Clang left out.
  std::map<unsigned, CounterSum> Missing;
  /// Maps the FileID of each macro expansion to the outermost macro use around
  /// it.
  DenseMap<unsigned, const MappedRegion *> Uses;
};

} // namespace

std::optional<LineColPair> positionOf(const Instruction &Inst) {
  const DILocation *Loc = Inst.getDebugLoc().get();
  if (!Loc || Loc->getLine() == 0 || isa<InstrProfInstBase>(Inst) ||
      Loc->getFile() != Inst.getFunction()->getSubprogram()->getFile())
    return std::nullopt;
  return LineColPair(Loc->getLine(), Loc->getColumn());
}

Recounter::Recounter(FunctionMapping &Mapping, TrueCounts &Counts,
                     const CodeLines &Source, LineColPair UnreliableFrom)
    : Mapping(Mapping), Counts(Counts), Source(Source),
      UnreliableFrom(std::move(UnreliableFrom)), Body(Mapping.body()),
      Old(Mapping.Regions), RegionCounts(Old.size()) {
  for (const auto [Index, Block] : enumerate(Counts.blocks())) {
    Points &SameAssumed = ByAssumed[Counts.assumed(*Block)];
    for (const Instruction &Inst : *Block)
      if (const std::optional<LineColPair> Position = positionOf(Inst)) {
        AllPoints.push_back({*Position, static_cast<unsigned>(Index)});
        SameAssumed.push_back(AllPoints.back());
      }
  }
  sort(AllPoints);
  for (Points &SameAssumed : make_second_range(ByAssumed))
    sort(SameAssumed);
  for (const MappedRegion &Region : Old)
    if (Region.Kind == MappedRegion::ExpansionRegion) {
      const MappedRegion *Outer = Uses.lookup(Region.FileID);
      Uses[Region.ExpandedFileID] = Outer ? Outer : &Region;
    }
}

static std::optional<unsigned> firstToRun(const Points &Sorted,
                                          LineColPair Start, LineColPair End) {
  std::optional<unsigned> First;
  for (auto Next = lower_bound(Sorted, Point{Start, 0});
       Next != Sorted.end() && Next->Position < End; ++Next)
    First = std::min(First.value_or(Next->Block), Next->Block);
  return First;
}

CountPair Recounter::countsOfBlock(unsigned Block) {
  const BasicBlock &Code = *Counts.blocks()[Block];
  return {Counts.assumed(Code), Counts.actual(Code)};
}

std::optional<CountPair> Recounter::countsOfSpan(const CounterSum &Assumed,
                                                 LineColPair Start,
                                                 LineColPair End,
                                                 bool AcceptAnyPoint) {
  std::optional<unsigned> Block = firstToRun(ByAssumed[Assumed], Start, End);
  if (!Block && AcceptAnyPoint)
    Block = firstToRun(AllPoints, Start, End);
  return Block ? std::optional(countsOfBlock(*Block)) : std::nullopt;
}

/// Returns the counts for text without instructions: those of the next
/// statement with the same assumed count, or of the last if none follows.
std::optional<CountPair> Recounter::countsNear(const CounterSum &Assumed,
                                               LineColPair Start) {
  const Points &SameAssumed = ByAssumed[Assumed];
  if (SameAssumed.empty() || Assumed.empty())
    return std::nullopt;
  if (const auto Next = lower_bound(SameAssumed, Point{Start, 0});
      Next != SameAssumed.end())
    return countsOfSpan(Assumed, Start, endOfLine(Next->Position.first), false);
  return countsOfBlock(std::ranges::max(SameAssumed, {}, &Point::Block).Block);
}

bool Recounter::isUnreliable(const MappedRegion &Region, Counter Count) const {
  const MappedRegion *Use = Uses.lookup(Region.FileID);
  return (Use ? *Use : Region).startLoc() > UnreliableFrom ||
         !Counts.missingFrom(Count).empty();
}

CountPair Recounter::countsOfRegion(const MappedRegion &Region, Counter Count) {
  CountPair FromClang = {Counts.assumed(Count), Counts.termsOf(Count)};
  if (Count.isZero())
    return FromClang;
  // All of a macro's code has one position. So where a region's count includes
  // the count of the macro's use, only that part is corrected.
  if (const MappedRegion *Use = Uses.lookup(Region.FileID)) {
    const CounterSum Start = Counts.termsOf(Use->Count);
    if (std::ranges::includes(FromClang.Actual, Start))
      FromClang.Actual = plus(plus(FromClang.Actual, Start, -1),
                              countsOfRegion(*Use, Use->Count).Actual);
    return FromClang;
  }
  if (Region.FileID != 0)
    return FromClang;
  std::optional<CountPair> Result =
      countsOfSpan(FromClang.Assumed, Region.startLoc(), Region.endLoc(),
                   Region.Kind != MappedRegion::GapRegion &&
                       !Region.isBranch() && isUnreliable(Region, Count));
  if (Result && Result->Assumed != FromClang.Assumed)
    solveForMissing(Count, Result->Actual);
  if (!Result)
    Result = countsNear(FromClang.Assumed, Region.startLoc());
  return Result.value_or(FromClang);
}

/// Derives the value of a counter that Clang left out. Regions without points,
/// such as those in macros, need that value too.
void Recounter::solveForMissing(Counter Count, const CounterSum &Actual) {
  const CounterSum Absent = Counts.missingFrom(Count);
  if (Absent.size() == 1 && Absent.begin()->second == 1)
    Missing.try_emplace(Absent.begin()->first,
                        plus(plus(Actual, Counts.termsOf(Count), -1), Absent));
}

void Recounter::replace(Counter &Count, CounterSum Actual) {
  for (const auto &[Number, Value] : Missing)
    Actual = substitute(std::move(Actual), Number, Value);
  if (Actual != Counts.termsOf(Count))
    Count = Counts.use(Actual);
}

/// Corrects a branch's counts, or returns false if it cannot. One side has
/// counters, which identify the branch instruction even in a macro. The other
/// side gets the remainder.
bool Recounter::recountDecision(MappedRegion &Branch) {
  const bool CountsTrue = Counts.findDecision(Branch.Count);
  const Counter Counted = CountsTrue ? Branch.Count : Branch.FalseCount;
  Counter &Remainder = CountsTrue ? Branch.FalseCount : Branch.Count;
  const BasicBlock *Block = Counts.findDecision(Counted);
  if (!Block || Remainder.isZero() ||
      (plus(Counts.assumed(Counted), Counts.assumed(Remainder)) !=
           Counts.assumed(*Block) &&
       !isUnreliable(Branch, Remainder)))
    return false;
  replace(Remainder, plus(Counts.actual(*Block), Counts.termsOf(Counted), -1));
  return true;
}

void Recounter::recountRegions() {
  std::map<std::pair<LineColPair, Counter>, size_t> Starts;
  for (const auto [Index, Region] : enumerate(Old)) {
    MappedRegion &New = Mapping.Regions[Index];
    if (Region.isBranch() && !recountDecision(New)) {
      replace(New.Count, countsOfRegion(Region, Region.Count).Actual);
      replace(New.FalseCount, countsOfRegion(Region, Region.FalseCount).Actual);
    }
    if (Region.Kind != MappedRegion::CodeRegion)
      continue;
    // The first region's count is the function's.
    RegionCounts[Index] = Index == 0 ? CountPair{Counts.assumed(Region.Count),
                                                 Counts.termsOf(Region.Count)}
                                     : countsOfRegion(Region, Region.Count);
    replace(New.Count, RegionCounts[Index].Actual);
    if (Region.FileID == 0)
      Starts.try_emplace({Region.startLoc(), Region.Count}, Index);
  }
  for (const auto [Index, Gap] : enumerate(Old)) {
    if (Gap.Kind != MappedRegion::GapRegion)
      continue;
    Counter &Count = Mapping.Regions[Index].Count;
    if (const auto Next = Starts.find({Gap.endLoc(), Gap.Count});
        Gap.FileID == 0 && Next != Starts.end())
      Count = Mapping.Regions[Next->second].Count;
    else
      replace(Count, countsOfRegion(Gap, Gap.Count).Actual);
  }
}

/// Returns the counts of a line. A statement's first line has run as soon as
/// any part of the statement has.
std::optional<CountPair> Recounter::countsOfLine(unsigned Line,
                                                 const CountPair &Before,
                                                 bool AcceptAnyPoint) {
  const bool Starts = Source.startsStatement(Line);
  unsigned Last = Line;
  while (Starts && Last < Body.LineEnd && !Source.endsStatement(Last))
    ++Last;
  std::optional<CountPair> Result = countsOfSpan(
      Before.Assumed, {Line, 0}, endOfLine(Last),
      AcceptAnyPoint && Starts && !Source[Line].ltrim().starts_with("}"));
  return Result || !Starts ? Result : countsNear(Before.Assumed, {Line, 0});
}

/// Adds a gap wherever the true count changes between lines. A line has the
/// count of the innermost region that reaches into it from above, unless one
/// that starts on it has a greater count.
void Recounter::recountLines() {
  std::vector<size_t> Waiting;
  for (const auto [Index, Region] : enumerate(Old))
    if (Region.FileID == 0 &&
        is_contained({MappedRegion::CodeRegion, MappedRegion::GapRegion,
                      MappedRegion::SkippedRegion},
                     Region.Kind))
      Waiting.push_back(Index);
  // Sort in reverse, so that the next region to open is at the back.
  sort(Waiting, [&](size_t Left, size_t Right) {
    return std::tuple(Old[Right].startLoc(), Old[Left].endLoc(), Right) <
           std::tuple(Old[Left].startLoc(), Old[Right].endLoc(), Left);
  });
  std::vector<size_t> Open;
  DenseMap<size_t, size_t> LastGaps;
  for (unsigned Line = Body.LineStart + 1; Line <= Body.LineEnd; ++Line) {
    const LineColPair Start = endOfLine(Line - 1);
    for (; !Waiting.empty() && Old[Waiting.back()].startLoc() < Start;
         Waiting.pop_back())
      Open.push_back(Waiting.back());
    while (!Open.empty() && Old[Open.back()].endLoc() < Start)
      Open.pop_back();
    if (Open.empty() || !Source.hasCode(Line))
      continue;
    const MappedRegion &Region = Old[Open.back()];
    if (Region.Kind != MappedRegion::CodeRegion || Region.Count.isZero())
      continue;
    CountPair &Current = RegionCounts[Open.back()];
    const std::optional<CountPair> Result =
        countsOfLine(Line, Current, /*AcceptAnyPoint=*/Start > UnreliableFrom);
    if (!Result || std::exchange(Current, *Result).Actual == Result->Actual)
      continue;
    if (const auto Last = LastGaps.find(Open.back()); Last != LastGaps.end())
      std::tie(Mapping.Regions[Last->second].LineEnd,
               Mapping.Regions[Last->second].ColumnEnd) = Start;
    LastGaps[Open.back()] = Mapping.Regions.size();
    Mapping.addGap(Counts.use(Result->Actual), 0, Start, Region.endLoc());
  }
}

void Recounter::run() {
  recountRegions();
  recountLines();
  Counts.finish();
}

void recount(FunctionMapping &Mapping, TrueCounts &Counts,
             const CodeLines &Source, LineColPair UnreliableFrom) {
  Recounter(Mapping, Counts, Source, UnreliableFrom).run();
}

} // namespace warpheat

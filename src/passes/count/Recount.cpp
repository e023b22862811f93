// Clang works most counts out from a few counters, and takes every call to
// return once. In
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
// true one. A region takes the true count of its first point among those that
// Clang gives the region's count. So nothing changes in a run where every call
// does return, even if a position misleads. A gap then gives each later line of
// the region its own count.
//
// In three cases Clang's count is wrong in every run, so no point may have it.
// Only there is a region's first point taken on trust. Clang overlooks jumps
// out of an `if constexpr`, and all statements among a macro's arguments. And
// if nothing in a `try` block can throw, it leaves out the counter for what
// follows the statement.

#include "passes/count/Recount.h"

#include "llvm/IR/DebugInfoMetadata.h"

using namespace llvm;
using coverage::Counter;
using coverage::LineColPair;

namespace warpheat {
namespace {

struct Point {
  LineColPair Position;
  /// An index into TrueCounts::blocks, so the least runs first.
  unsigned Block;

  auto operator<=>(const Point &) const = default;
};

/// Sorted by position.
using Points = std::vector<Point>;

/// What is known of a stretch of code.
struct Reading {
  CounterSum Assumed;
  CounterSum Actual;
};

class Recounter {
public:
  Recounter(FunctionMapping &Mapping, TrueCounts &Counts,
            const CodeLines &Source, LineColPair FirstDoubt);
  void run();

private:
  Reading readBlock(unsigned Block);
  std::optional<Reading> readSpan(const CounterSum &Assumed, LineColPair Start,
                                  LineColPair End, bool Trusts);
  std::optional<Reading> readNear(const CounterSum &Assumed, LineColPair Start);
  Reading read(const MappedRegion &Region, Counter Count);
  std::optional<Reading> readLine(unsigned Line, const Reading &Before,
                                  bool Trusts);
  bool isInDoubt(const MappedRegion &Region, Counter Count) const;
  void solveForMissing(Counter Count, const CounterSum &Actual);
  void replace(Counter &Count, CounterSum Actual);
  bool recountDecision(MappedRegion &Branch);
  void recountRegions();
  void recountLines();

  FunctionMapping &Mapping;
  TrueCounts &Counts;
  const CodeLines &Source;
  const LineColPair FirstDoubt;
  const MappedRegion Body;
  const std::vector<MappedRegion> Old;
  /// For each of those.
  std::vector<Reading> Readings;
  Points All;
  std::map<CounterSum, Points> ByAssumed;
  /// The values of counters that Clang left out.
  std::map<unsigned, CounterSum> Missing;
  /// For each macro's file, its outermost use.
  DenseMap<unsigned, const MappedRegion *> Uses;
};

} // namespace

std::optional<LineColPair> positionOf(const Instruction &Step) {
  const DILocation *Where = Step.getDebugLoc().get();
  if (!Where || Where->getLine() == 0 || isa<InstrProfInstBase>(Step) ||
      Where->getFile() != Step.getFunction()->getSubprogram()->getFile())
    return std::nullopt;
  return LineColPair(Where->getLine(), Where->getColumn());
}

Recounter::Recounter(FunctionMapping &Mapping, TrueCounts &Counts,
                     const CodeLines &Source, LineColPair FirstDoubt)
    : Mapping(Mapping), Counts(Counts), Source(Source),
      FirstDoubt(std::move(FirstDoubt)), Body(Mapping.body()),
      Old(Mapping.Regions), Readings(Old.size()) {
  for (const auto [Index, Block] : enumerate(Counts.blocks())) {
    Points &Alike = ByAssumed[Counts.assumed(*Block)];
    for (const Instruction &Step : *Block)
      if (const std::optional<LineColPair> Position = positionOf(Step)) {
        All.push_back({*Position, static_cast<unsigned>(Index)});
        Alike.push_back(All.back());
      }
  }
  sort(All);
  for (Points &Alike : make_second_range(ByAssumed))
    sort(Alike);
  for (const MappedRegion &Region : Old)
    if (Region.Kind == MappedRegion::ExpansionRegion) {
      const MappedRegion *Outer = Uses.lookup(Region.FileID);
      Uses[Region.ExpandedFileID] = Outer ? Outer : &Region;
    }
}

static std::optional<unsigned> firstToRun(const Points &Among,
                                          LineColPair Start, LineColPair End) {
  std::optional<unsigned> First;
  for (auto Next = lower_bound(Among, Point{Start, 0});
       Next != Among.end() && Next->Position < End; ++Next)
    First = std::min(First.value_or(Next->Block), Next->Block);
  return First;
}

Reading Recounter::readBlock(unsigned Block) {
  const BasicBlock &Code = *Counts.blocks()[Block];
  return {Counts.assumed(Code), Counts.actual(Code)};
}

std::optional<Reading> Recounter::readSpan(const CounterSum &Assumed,
                                           LineColPair Start, LineColPair End,
                                           bool Trusts) {
  std::optional<unsigned> Block = firstToRun(ByAssumed[Assumed], Start, End);
  if (!Block && Trusts)
    Block = firstToRun(All, Start, End);
  return Block ? std::optional(readBlock(*Block)) : std::nullopt;
}

/// Text without instructions runs with the next statement, or else the last.
std::optional<Reading> Recounter::readNear(const CounterSum &Assumed,
                                           LineColPair Start) {
  const Points &Alike = ByAssumed[Assumed];
  if (Alike.empty() || Assumed.empty())
    return std::nullopt;
  if (const auto Next = lower_bound(Alike, Point{Start, 0});
      Next != Alike.end())
    return readSpan(Assumed, Start, endOfLine(Next->Position.first), false);
  return readBlock(std::ranges::max(Alike, {}, &Point::Block).Block);
}

bool Recounter::isInDoubt(const MappedRegion &Region, Counter Count) const {
  const MappedRegion *Use = Uses.lookup(Region.FileID);
  return (Use ? *Use : Region).startLoc() > FirstDoubt ||
         !Counts.missingFrom(Count).empty();
}

Reading Recounter::read(const MappedRegion &Region, Counter Count) {
  Reading Clangs = {Counts.assumed(Count), Counts.termsOf(Count)};
  if (Count.isZero())
    return Clangs;
  // All of a macro's code has one position. So its regions follow its start,
  // as far as their counts are made from that one's.
  if (const MappedRegion *Use = Uses.lookup(Region.FileID)) {
    const CounterSum Start = Counts.termsOf(Use->Count);
    if (std::ranges::includes(Clangs.Actual, Start))
      Clangs.Actual =
          plus(plus(Clangs.Actual, Start, -1), read(*Use, Use->Count).Actual);
    return Clangs;
  }
  if (Region.FileID != 0)
    return Clangs;
  std::optional<Reading> Found =
      readSpan(Clangs.Assumed, Region.startLoc(), Region.endLoc(),
               Region.Kind != MappedRegion::GapRegion && !Region.isBranch() &&
                   isInDoubt(Region, Count));
  if (Found && Found->Assumed != Clangs.Assumed)
    solveForMissing(Count, Found->Actual);
  if (!Found)
    Found = readNear(Clangs.Assumed, Region.startLoc());
  return Found.value_or(Clangs);
}

/// Regions without points, such as those in macros, need its value too.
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

/// One way of a branch has counters, which lead to the branch's instruction, in
/// a macro too. The other way is the remainder.
bool Recounter::recountDecision(MappedRegion &Branch) {
  const bool CountsTrue = Counts.findDecision(Branch.Count);
  const Counter Counted = CountsTrue ? Branch.Count : Branch.FalseCount;
  Counter &Remainder = CountsTrue ? Branch.FalseCount : Branch.Count;
  const BasicBlock *Block = Counts.findDecision(Counted);
  if (!Block || Remainder.isZero() ||
      (plus(Counts.assumed(Counted), Counts.assumed(Remainder)) !=
           Counts.assumed(*Block) &&
       !isInDoubt(Branch, Remainder)))
    return false;
  replace(Remainder, plus(Counts.actual(*Block), Counts.termsOf(Counted), -1));
  return true;
}

void Recounter::recountRegions() {
  std::map<std::pair<LineColPair, Counter>, size_t> Starts;
  for (const auto [Index, Region] : enumerate(Old)) {
    MappedRegion &New = Mapping.Regions[Index];
    if (Region.isBranch() && !recountDecision(New)) {
      replace(New.Count, read(Region, Region.Count).Actual);
      replace(New.FalseCount, read(Region, Region.FalseCount).Actual);
    }
    if (Region.Kind != MappedRegion::CodeRegion)
      continue;
    // The first region's count is the function's.
    Readings[Index] = Index == 0 ? Reading{Counts.assumed(Region.Count),
                                           Counts.termsOf(Region.Count)}
                                 : read(Region, Region.Count);
    replace(New.Count, Readings[Index].Actual);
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
      replace(Count, read(Gap, Gap.Count).Actual);
  }
}

/// A statement's first line has run once any part of the statement has.
std::optional<Reading> Recounter::readLine(unsigned Line, const Reading &Before,
                                           bool Trusts) {
  const bool Starts = Source.startsStatement(Line);
  unsigned Last = Line;
  while (Starts && Last < Body.LineEnd && !Source.endsStatement(Last))
    ++Last;
  std::optional<Reading> Found =
      readSpan(Before.Assumed, {Line, 0}, endOfLine(Last),
               Trusts && Starts && !Source[Line].ltrim().starts_with("}"));
  return Found || !Starts ? Found : readNear(Before.Assumed, {Line, 0});
}

/// A line has the count of the innermost region that reaches into it from
/// above, unless one that starts on it has a greater count.
void Recounter::recountLines() {
  std::vector<size_t> Waiting;
  for (const auto [Index, Region] : enumerate(Old))
    if (Region.FileID == 0 &&
        is_contained({MappedRegion::CodeRegion, MappedRegion::GapRegion,
                      MappedRegion::SkippedRegion},
                     Region.Kind))
      Waiting.push_back(Index);
  // The next to open is last.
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
    Reading &Current = Readings[Open.back()];
    const std::optional<Reading> Found =
        readLine(Line, Current, /*Trusts=*/Start > FirstDoubt);
    if (!Found || std::exchange(Current, *Found).Actual == Found->Actual)
      continue;
    if (const auto Last = LastGaps.find(Open.back()); Last != LastGaps.end())
      std::tie(Mapping.Regions[Last->second].LineEnd,
               Mapping.Regions[Last->second].ColumnEnd) = Start;
    LastGaps[Open.back()] = Mapping.Regions.size();
    Mapping.addGap(Counts.use(Found->Actual), 0, Start, Region.endLoc());
  }
}

void Recounter::run() {
  recountRegions();
  recountLines();
  Counts.finish();
}

void recount(FunctionMapping &Mapping, TrueCounts &Counts,
             const CodeLines &Source, LineColPair FirstDoubt) {
  Recounter(Mapping, Counts, Source, FirstDoubt).run();
}

} // namespace warpheat

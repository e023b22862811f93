// Counters for heat and divergence. The optimizer moves a line's instructions
// apart, and copies them. So at each loop depth we add up the counts of the
// line's blocks that no other of them dominates. The largest such sum is the
// line's count.

#include "profile/Sources.h"
#include "ptx/Counters.h"
#include "ptx/LambdaLine.h"

#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace warpheat::ptx {
namespace {

struct LineSums {
  Position At;
  /// There is one sum for each loop depth.
  std::vector<BlockSum> Sums;
};

} // namespace

static void addLines(const ModuleCounters &Counters,
                     InstrumentedFunction &Function, const FunctionCopy &Copy,
                     std::vector<LineSums> &Lines) {
  const Blocks &Code = Function.Code;
  std::map<Position, std::map<unsigned, SmallVector<unsigned>>> BlocksByLine;
  for (const auto &[At, Point] : Copy.Points)
    if (Counters.includes(At))
      for (const unsigned Block : Point->Blocks)
        BlocksByLine[{At.File, At.Line}]
                    [Code.loops().getLoopDepth(Code[Block].IrBlock)]
                        .push_back(Block);
  for (const auto &[At, Depths] : BlocksByLine) {
    LineSums &Line = Lines.emplace_back(At);
    for (const auto &Blocks : make_second_range(Depths))
      Line.Sums.emplace_back(Function, Code.outermost(Blocks));
  }
}

static std::vector<LineSums> countLines(ModuleCounters &Counters) {
  std::vector<LineSums> Lines;
  for (InstrumentedFunction &Function : Counters.Functions) {
    const size_t First = Lines.size();
    for (const FunctionCopy &Copy : Function.Source.copies())
      addLines(Counters, Function, Copy, Lines);
    Counters.startFunction(Counters.NameOf(Function.Code.function().Name), 0);
    BlockSum(Function, {0}).appendTo(Counters.Layout);
    std::string Shape = "ptx";
    for (const LineSums &Line : drop_begin(Lines, First))
      for (const BlockSum &Sum : Line.Sums) {
        Sum.appendTo(Counters.Layout);
        Shape += " " + utostr(Line.At.Line);
      }
    // The highest bits of a hash are flags.
    Counters.Layout.Functions.back().Hash = xxh3_64bits(Shape) >> 8;
  }
  return Lines;
}

static bool mayDiverge(const Block &Block) {
  return Block.branches() ? !Block.Jump->is("trap") : Block.Targets.size() > 1;
}

void countSites(const Module &M, ModuleCounters &Counters, bool Lines,
                bool Branches) {
  const std::vector<LineSums> Sums =
      Lines ? countLines(Counters) : std::vector<LineSums>();
  CounterLayout &Layout = Counters.Layout;
  Sites AllSites;
  auto FileOf = [&](const Position &At) -> FileSites & {
    return sitesOfFile(AllSites, Counters.Files[At.File]);
  };
  Counters.startFunction("", 0);
  for (const LineSums &Line : Sums) {
    FileOf(Line.At).Optimized = true;
    std::vector<unsigned> &Entry = FileOf(Line.At).Lines.emplace_back();
    Entry.push_back(Line.At.Line);
    for (const BlockSum &Sum : Line.Sums)
      Entry.push_back(Sum.appendTo(Layout));
  }
  for (InstrumentedFunction &Function : Counters.Functions)
    for (unsigned Block = 0; Branches && Block < Function.Code.size();
         ++Block) {
      const SourcePoint *Point = Function.Source.atEndOf(Block);
      if (!mayDiverge(Function.Code[Block]) || !Point ||
          !Counters.includes(Point->At))
        continue;
      Function.Votes[Block] = Layout.NumCounters;
      FileOf(Point->At).Branches.push_back(
          {Point->At.Line, Point->At.Column,
           BlockSum(Function, {Block}).appendTo(Layout)});
      static_assert(Divergence::LanesAt == 0);
      for (unsigned Vote = 1; Vote < Divergence::NumCounters; ++Vote)
        BlockSum().appendTo(Layout);
    }
  std::map<unsigned, LambdaLines> Lambdas;
  if (Lines)
    for (const InstrumentedFunction &Function : Counters.Functions)
      noteLambdas(M, Function.Code.function(), Lambdas);
  for (auto &[File, InFile] : Lambdas)
    if (Counters.Files.contains(File) && !InFile.empty())
      FileOf({.File = File}).Lambdas.merge(InFile);
  if (AllSites.empty())
    Layout.Functions.pop_back();
  else
    Layout.Functions.back().Name = nameOfSites(AllSites);
}

} // namespace warpheat::ptx

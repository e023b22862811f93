// Heat and divergence. The optimizer moves a line's instructions apart, and
// copies them. So a line ran as often as threads reached any of its blocks
// without passing another, at the depth of loops where that is the most.

#include "profile/Sources.h"
#include "ptx/Counters.h"
#include "ptx/LambdaLine.h"

#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace warpheat::ptx {
namespace {

struct LineSums {
  Position At;
  /// One for each depth.
  std::vector<BlockSum> Sums;
};

} // namespace

static void addLines(const Counters &Counted, CountedFunction &Function,
                     const Copy &Own, std::vector<LineSums> &Lines) {
  const Blocks &Code = Function.Code;
  std::map<Position, std::map<unsigned, SmallVector<unsigned>>> Held;
  for (const auto &[At, Where] : Own.Places)
    if (Counted.counts(At))
      for (const unsigned Block : Where->Blocks)
        Held[{At.File, At.Line}][Code.loops().getLoopDepth(Code[Block].Twin)]
            .push_back(Block);
  for (const auto &[At, Depths] : Held) {
    LineSums &Line = Lines.emplace_back(At);
    for (const auto &Blocks : make_second_range(Depths))
      Line.Sums.emplace_back(Function, Code.outermost(Blocks));
  }
}

static std::vector<LineSums> countLines(Counters &Counted) {
  std::vector<LineSums> Lines;
  for (CountedFunction &Function : Counted.Functions) {
    const size_t First = Lines.size();
    for (const Copy &Own : Function.Source.copies())
      addLines(Counted, Function, Own, Lines);
    Counted.startFunction(Counted.NameOf(Function.Code.function().Name), 0);
    BlockSum(Function, {0}).appendTo(Counted.Layout);
    std::string Shape = "ptx";
    for (const LineSums &Line : drop_begin(Lines, First))
      for (const BlockSum &Sum : Line.Sums) {
        Sum.appendTo(Counted.Layout);
        Shape += " " + utostr(Line.At.Line);
      }
    // The highest bits of a hash are flags.
    Counted.Layout.Functions.back().Hash = xxh3_64bits(Shape) >> 8;
  }
  return Lines;
}

static bool mayDiverge(const Block &Own) {
  return Own.branches() ? !Own.Jump->is("trap") : Own.Targets.size() > 1;
}

void countSites(const Module &M, Counters &Counted, bool Lines, bool Branches) {
  const std::vector<LineSums> Sums =
      Lines ? countLines(Counted) : std::vector<LineSums>();
  CounterLayout &Layout = Counted.Layout;
  Sites Found;
  auto FileOf = [&](const Position &At) -> FileSites & {
    return sitesOfFile(Found, Counted.Files[At.File]);
  };
  Counted.startFunction("", 0);
  for (const LineSums &Line : Sums) {
    FileOf(Line.At).Optimized = true;
    std::vector<unsigned> &Listed = FileOf(Line.At).Lines.emplace_back();
    Listed.push_back(Line.At.Line);
    for (const BlockSum &Sum : Line.Sums)
      Listed.push_back(Sum.appendTo(Layout));
  }
  for (CountedFunction &Function : Counted.Functions)
    for (unsigned Block = 0; Branches && Block < Function.Code.size();
         ++Block) {
      const Place *Where = Function.Source.atEndOf(Block);
      if (!mayDiverge(Function.Code[Block]) || !Where ||
          !Counted.counts(Where->At))
        continue;
      Function.Votes[Block] = Layout.NumCounters;
      FileOf(Where->At).Branches.push_back(
          {Where->At.Line, Where->At.Column,
           BlockSum(Function, {Block}).appendTo(Layout)});
      static_assert(Divergence::LanesAt == 0);
      for (unsigned Vote = 1; Vote < Divergence::NumCounters; ++Vote)
        BlockSum().appendTo(Layout);
    }
  std::map<unsigned, LambdaLines> Lambdas;
  if (Lines)
    for (const CountedFunction &Function : Counted.Functions)
      noteLambdas(M, Function.Code.function(), Lambdas);
  for (auto &[File, InFile] : Lambdas)
    if (Counted.Files.contains(File) && !InFile.empty())
      FileOf({.File = File}).Lambdas.merge(InFile);
  if (Found.empty())
    Layout.Functions.pop_back();
  else
    Layout.Functions.back().Name = nameOfSites(Found);
}

} // namespace warpheat::ptx

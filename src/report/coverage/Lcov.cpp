#include "report/coverage/Formats.h"

#include "support/Messages.h"

using namespace llvm;

namespace warpheat {

static void printBranches(raw_ostream &Out, const CodeCounts &Code) {
  unsigned Line = 0;
  unsigned Block = 0;
  for (const auto &[Condition, Ways] : Code.Branches) {
    Block = std::exchange(Line, Condition.Start.Line) == Condition.Start.Line
                ? Block + 1
                : 0;
    const bool WasReached = Ways[0].value_or(0) + Ways[1].value_or(0) != 0;
    for (const auto [Way, Count] : enumerate(Ways))
      if (Count)
        Out << formatv("BRDA:{0},{1},{2},{3}\n", Line, Block, Way,
                       WasReached ? utostr(*Count) : "-");
  }
}

void printLcov(raw_ostream &Out, const CoverageReport &Report) {
  for (const auto &[Path, File] : Report.Files) {
    if (StringRef(Path).find_first_of("\r\n") != StringRef::npos) {
      say("left {0} out of the lcov file, which cannot hold a line break",
          Path);
      continue;
    }
    const CodeCounts Code = File.together();
    const Summary Sum = Code.summary();
    auto PrintTally = [&](StringRef Key, const Tally &Own) {
      Out << formatv("{0}F:{1}\n{0}H:{2}\n", Key, Own.Total, Own.Covered);
    };
    Out << "SF:" << Path << '\n';
    for (const auto &[Start, Function] : Code.Functions)
      Out << "FN:" << Start.Line << ',' << Function.name() << '\n';
    for (const FunctionCoverage &Function : make_second_range(Code.Functions))
      Out << "FNDA:" << Function.Count << ',' << Function.name() << '\n';
    PrintTally("FN", Sum[Functions]);
    printBranches(Out, Code);
    PrintTally("BR", Sum[Branches]);
    for (const auto &[Line, Count] : Code.Lines)
      Out << "DA:" << Line << ',' << Count << '\n';
    PrintTally("L", Sum[Lines]);
    Out << "end_of_record\n";
  }
}

/// An lcov file has no place for its writer's name. But lcov itself adds other
/// keys, and llvm-cov puts these in another order.
static bool isOwnLcov(StringRef Text) {
  constexpr StringLiteral Keys[] = {"SF",  "FN",  "FNDA", "FNF", "FNH", "BRDA",
                                    "BRF", "BRH", "DA",   "LF",  "LH"};
  const StringLiteral *Last = Keys;
  for (StringRef Line : split(Text.rtrim(), '\n')) {
    Line = Line.rtrim('\r');
    Last = Line == "end_of_record"
               ? Keys
               : std::find(Last, std::end(Keys), Line.split(':').first);
    if (Last == std::end(Keys))
      return false;
  }
  return Text.starts_with("SF:");
}

const OutputKind LcovKind = {"an lcov file", isOwnLcov};

} // namespace warpheat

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

} // namespace warpheat

#include "report/coverage/Formats.h"

#include "report/coverage/LcovRecord.h"
#include "support/Files.h"
#include "support/Messages.h"

using namespace llvm;

namespace warpheat {

static void printTotals(raw_ostream &Out, StringRef Key,
                        const CoveredShare &Sum) {
  Out << formatv("{0}F:{1}\n{0}H:{2}\n", Key, Sum.Total, Sum.Covered);
}

static void printFunctions(raw_ostream &Out, const LcovRecord &Record) {
  for (const auto &[Line, Function] : Record.Functions)
    Out << "FN:" << Line << ',' << Function.Name << '\n';
  CoveredShare Sum;
  for (const auto &[Name, Count] : make_second_range(Record.Functions)) {
    Out << "FNDA:" << Count << ',' << Name << '\n';
    Sum.add(Count != 0);
  }
  printTotals(Out, "FN", Sum);
}

static void printBranches(raw_ostream &Out, const LcovRecord &Record) {
  CoveredShare Sum;
  unsigned LastLine = 0;
  unsigned Block = 0;
  for (const auto &[Line, Counts] : Record.Branches) {
    Block = std::exchange(LastLine, Line) == Line ? Block + 1 : 0;
    for (const auto [Outcome, Count] : enumerate(Counts))
      if (Count) {
        Out << formatv("BRDA:{0},{1},{2},{3}\n", Line, Block, Outcome,
                       wasReached(Counts) ? utostr(*Count) : "-");
        Sum.add(*Count != 0);
      }
  }
  printTotals(Out, "BR", Sum);
}

static void printLines(raw_ostream &Out, const LcovRecord &Record) {
  CoveredShare Sum;
  for (const auto &[Line, Count] : Record.Lines) {
    Out << "DA:" << Line << ',' << Count << '\n';
    Sum.add(Count != 0);
  }
  printTotals(Out, "L", Sum);
}

/// Prints the file's record and returns an empty string, or returns why the
/// file must be left out.
static StringRef printRecord(raw_ostream &Out, StringRef Path,
                             const FileCoverage &File) {
  if (Path.find_first_of("\r\n") != StringRef::npos)
    return "since its path contains a line break";
  const std::optional<std::string> Text = expectedToOptional(readFile(Path));
  if (!Text)
    return "since genhtml refuses a source that it cannot read";
  const LcovRecord Record = LcovRecord::of(
      File.together(), count(*Text, '\n') + (Text->ends_with('\n') ? 0 : 1));
  Out << "SF:" << Path << '\n';
  printFunctions(Out, Record);
  printBranches(Out, Record);
  printLines(Out, Record);
  Out << "end_of_record\n";
  return "";
}

/// The output cannot name the files that are left out, since lcov 2.0 has no
/// comments.
void printLcov(raw_ostream &Out, const CoverageReport &Report) {
  for (const auto &[Path, File] : Report.Files)
    if (const StringRef Cause = printRecord(Out, Path, File); !Cause.empty())
      say("left {0} out of the lcov file, {1}", Path, Cause);
}

/// An lcov file does not record which tool wrote it. But lcov itself adds other
/// keys, and llvm-cov puts these keys in another order.
static bool isWarpheatLcov(StringRef Text) {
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

const OutputKind LcovKind = {"an lcov file", isWarpheatLcov};

} // namespace warpheat

#include "report/Coverage.h"

#include "report/Table.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

#include <map>

using namespace llvm;
using namespace llvm::coverage;

namespace warpheat {

static constexpr size_t RangesShown = 8;

namespace {

struct Tally {
  uint64_t Covered = 0;
  uint64_t Total = 0;

  void add(bool Ran) {
    Covered += Ran;
    ++Total;
  }

  /// Rounded down, so that only all is 100%.
  std::string text() const {
    if (Total == 0)
      return "-";
    const uint64_t Thousandths = Covered * 1000 / Total;
    return formatv("{0}/{1} {2,3}.{3}%", Covered, Total, Thousandths / 10,
                   Thousandths % 10);
  }
};

struct Summary {
  Tally Lines, Functions, Branches;

  Row row(StringRef Name, StringRef Missed) const {
    return {Name.str(), Lines.text(), Functions.text(), Branches.text(),
            Missed.str()};
  }
};

} // namespace

/// Each way of each branch, and whether any instance took it.
static std::map<std::pair<LineColPair, bool>, bool>
branchWays(const CoverageData &File) {
  std::map<std::pair<LineColPair, bool>, bool> Ways;
  for (const CountedRegion &Branch : File.getBranches()) {
    if (!Branch.TrueFolded)
      Ways[{Branch.startLoc(), true}] |= Branch.ExecutionCount != 0;
    if (!Branch.FalseFolded)
      Ways[{Branch.startLoc(), false}] |= Branch.FalseExecutionCount != 0;
  }
  return Ways;
}

static void addFile(Summary &Sum, const CoverageMapping &Coverage,
                    const CoverageData &File) {
  for (const LineCoverageStats &Line : getLineCoverageStats(File))
    if (Line.isMapped())
      Sum.Lines.add(Line.getExecutionCount() != 0);
  for (const InstantiationGroup &Function :
       Coverage.getInstantiationGroups(File.getFilename()))
    Sum.Functions.add(Function.getTotalExecutionCount() != 0);
  for (const auto &[Way, Taken] : branchWays(File))
    Sum.Branches.add(Taken);
}

/// Such as "4, 9-12".
static std::string missedLines(const CoverageData &File) {
  SmallVector<std::pair<unsigned, unsigned>> Ranges;
  bool InRange = false;
  for (const LineCoverageStats &Line : getLineCoverageStats(File)) {
    if (!Line.isMapped())
      continue;
    const bool Missed = Line.getExecutionCount() == 0;
    if (Missed && !InRange)
      Ranges.emplace_back(Line.getLine(), 0);
    if (Missed)
      Ranges.back().second = Line.getLine();
    InRange = Missed;
  }
  SmallVector<std::string> Parts;
  for (const auto [First, Last] : ArrayRef(Ranges).take_front(RangesShown))
    Parts.push_back(utostr(First) + (First == Last ? "" : "-" + utostr(Last)));
  if (Ranges.size() > RangesShown)
    Parts.emplace_back("...");
  return join(Parts, ", ");
}

void printCoverage(raw_ostream &Out, const CoverageMapping &Coverage) {
  SmallString<128> Here;
  std::ignore = sys::fs::current_path(Here);
  Here += sys::path::get_separator();

  std::vector<Row> Rows = {
      {"File", "Lines", "Functions", "Branches", "Lines that did not run"}};
  Summary All;
  const std::vector<StringRef> Paths = Coverage.getUniqueSourceFiles();
  for (StringRef Path : Paths) {
    const CoverageData File = Coverage.getCoverageForFile(Path);
    Summary Own;
    addFile(Own, Coverage, File);
    addFile(All, Coverage, File);
    Path.consume_front(Here);
    Rows.push_back(Own.row(Path, missedLines(File)));
  }
  if (Paths.size() > 1)
    Rows.push_back(All.row("All files", ""));
  printTable(Out, "lrrrl", Rows);
}

} // namespace warpheat

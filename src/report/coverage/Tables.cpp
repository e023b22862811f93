#include "report/coverage/Formats.h"

#include "report/Table.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace warpheat {

static constexpr size_t RangesShown = 8;

/// Returns the lines that did not run, as text such as "4, 9-12".
static std::string missedLines(const LineCounts &Lines) {
  SmallVector<std::pair<unsigned, unsigned>> Ranges;
  bool InRange = false;
  for (const auto &[Line, Count] : Lines) {
    if (Count == 0 && !InRange)
      Ranges.emplace_back(Line, 0);
    if (Count == 0)
      Ranges.back().second = Line;
    InRange = Count == 0;
  }
  SmallVector<std::string> Parts;
  for (const auto [First, Last] : ArrayRef(Ranges).take_front(RangesShown))
    Parts.push_back(utostr(First) + (First == Last ? "" : "-" + utostr(Last)));
  if (Ranges.size() > RangesShown)
    Parts.emplace_back("...");
  return join(Parts, ", ");
}

static Row rowOf(const CoverageReport &Report, StringRef Name,
                 const Summary &Sum, StringRef Missed) {
  Row Cells = {Name.str()};
  for (const CoveredShare &Share :
       ArrayRef<CoveredShare>(Sum).take_front(Report.measures().size()))
    Cells.push_back(Share.Total == 0 ? "-"
                                     : formatv("{0}/{1} {2,6}", Share.Covered,
                                               Share.Total, Share.percent())
                                           .str());
  Cells.push_back(Missed.str());
  return Cells;
}

/// Returns false if that side has no code.
static bool printSide(raw_ostream &Out, const Twine &Title,
                      const CoverageReport &Report,
                      CodeCounts FileCoverage::*Side) {
  std::vector<Row> Rows = {{"File"}};
  append_range(Rows[0], map_range(Report.measures(),
                                  [](StringRef Name) { return Name.str(); }));
  Rows[0].emplace_back("Lines that did not run");
  Summary Total;
  for (const auto &[Path, File] : Report.Files) {
    if ((File.*Side).Lines.empty())
      continue;
    const Summary FileSummary = (File.*Side).summary();
    Total.add(FileSummary);
    Rows.push_back(rowOf(Report, shortPath(Path), FileSummary,
                         missedLines((File.*Side).Lines)));
  }
  if (Rows.size() == 1)
    return false;
  if (Rows.size() > 2)
    Rows.push_back(rowOf(Report, "All files", Total, ""));
  Out << '\n' << Title << ":\n";
  printTable(Out, "l" + std::string(Report.measures().size(), 'r') + "l", Rows);
  return true;
}

void printDivergence(raw_ostream &Out, const CoverageReport &Report) {
  if (all_of(make_second_range(Report.Files),
             [](const FileCoverage &File) { return File.Warps.empty(); }))
    return;
  std::vector<Row> Rows = {
      {"Branch", "Warp visits", "Divergent", "Active lanes"}};
  for (const auto &[Path, Where, Warps] : Report.mostDivergent(RowsShown))
    Rows.push_back(
        {formatv("{0}:{1}:{2}", shortPath(Path), Where.Line, Where.Column),
         formatCount(Warps.Visits), formatv("{0:P1}", Warps.splitShare()),
         formatv("{0:F1}", Warps.meanLanes())});
  if (Rows.size() == 1) {
    Out << "\nNo branch diverged.\n";
    return;
  }
  Out << "\nBranches that split most warps:\n";
  printTable(Out, "lrrr", Rows);
}

static void printNeverLaunched(raw_ostream &Out, const CoverageReport &Report) {
  const std::vector<CoverageReport::Kernel> Kernels =
      Report.kernelsNeverLaunched();
  if (Kernels.empty())
    return;
  std::vector<Row> Rows;
  for (const auto &[Path, Line, Symbol] :
       ArrayRef(Kernels).take_front(RowsShown))
    Rows.push_back(
        {formatFunction(Symbol), formatv("{0}:{1}", shortPath(Path), Line)});
  if (Kernels.size() > RowsShown)
    Rows.push_back({formatv("and {0} more", Kernels.size() - RowsShown), ""});
  Out << "\nKernels that were never launched:\n";
  printTable(Out, "ll", Rows);
}

static void printLeftOut(raw_ostream &Out, const CoverageReport &Report) {
  // Group the files by cause, since one cause may apply to a whole project.
  std::map<std::pair<StringRef, StringRef>, std::vector<StringRef>> ByCause;
  for (const auto &[Path, Side, Reason] : Report.LeftOut)
    ByCause[{Side, Reason}].push_back(shortPath(Path));
  for (const auto &[Cause, Paths] : ByCause) {
    Out << formatv("\nThe {0} code of these files is left out, since {1}:\n",
                   Cause.first, Cause.second);
    for (const StringRef Path : Paths)
      Out << "  " << Path << '\n';
  }
}

void printTables(raw_ostream &Out, const CoverageReport &Report) {
  const bool HasDevice = printSide(Out, "Device code for " + Report.Device,
                                   Report, &FileCoverage::Device);
  printNeverLaunched(Out, Report);
  if (printSide(Out, "Host code", Report, &FileCoverage::Host) && HasDevice) {
    const Summary Total = Report.summary();
    Out << formatv("\nTogether: {0} of lines, {1} of functions and {2} of "
                   "branches.\n",
                   Total[Lines].percent(), Total[Functions].percent(),
                   Total[Branches].percent());
  }
  printLeftOut(Out, Report);
}

} // namespace warpheat

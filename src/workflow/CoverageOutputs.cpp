#include "workflow/CoverageOutputs.h"

#include "report/coverage/Formats.h"
#include "report/html/Site.h"
#include "support/Files.h"
#include "support/Messages.h"

#include <set>

using namespace llvm;

namespace warpheat {
namespace {

struct ReportFile {
  StringRef Path;
  const OutputKind *Kind;
  void (*Print)(raw_ostream &, const CoverageReport &);
};

} // namespace

static std::vector<ReportFile> filesOf(const CoverageOutputs &Given) {
  std::vector<ReportFile> Files = {
      {Given.Lcov, &LcovKind, printLcov},
      {Given.Cobertura, &CoberturaKind, printCobertura},
      {Given.Json, &JsonKind, printJson}};
  erase_if(Files, [](const ReportFile &File) { return File.Path.empty(); });
  return Files;
}

Error CoverageOutputs::check(StringRef Program) const {
  std::set<std::string> Taken = {normalPath(Program)};
  auto Take = [&](StringRef Path) {
    return Taken.insert(normalPath(Path)).second
               ? Error::success()
               : failure("{0} is named for two outputs; give each its own",
                         Path);
  };
  if (!HtmlFolder.empty())
    if (Error Failure = joinErrors(checkSite(HtmlFolder), Take(HtmlFolder)))
      return Failure;
  for (const ReportFile &File : filesOf(*this)) {
    if (Error Failure = checkOutput(File.Path, *File.Kind))
      return Failure;
    if (Error Failure =
            isStream(File.Path) ? Error::success() : Take(File.Path))
      return Failure;
  }
  return Error::success();
}

Error CoverageOutputs::deliver(const CoverageReport &Report) const {
  printTables(outs(), Report);
  printDivergence(outs(), Report);
  outs().flush();
  Error All =
      HtmlFolder.empty() ? Error::success() : writeSite(HtmlFolder, Report);
  auto Note = [&](Error More) {
    All = joinErrors(std::move(All), std::move(More));
  };
  for (const ReportFile &File : filesOf(*this)) {
    std::string Text;
    raw_string_ostream Out(Text);
    File.Print(Out, Report);
    Note(writeOutput(File.Path, *File.Kind, Text));
  }

  const Summary Sum = Report.summary();
  for (const auto [Name, Own, Wanted] : zip_equal(MeasureNames, Sum, Least))
    if (100 * static_cast<double>(Own.Covered) <
        Wanted * static_cast<double>(Own.Total))
      Note(failure("{0} of {1} ran ({2} of {3}), and --fail-under-{1} asks "
                   "for {4}%",
                   Own.percent(), Name.lower(), Own.Covered, Own.Total,
                   formatv("{0}", format("%g", Wanted))));
  // A share of the rest says nothing of the whole, which a gate is there to
  // check.
  if (!Report.LeftOut.empty() &&
      any_of(Least, [](double Wanted) { return Wanted > 0; }))
    Note(failure("--fail-under needs figures for all of the code, and some "
                 "files are left out, such as {0}; fix their cause, or name "
                 "them with --exclude",
                 shortPath(Report.LeftOut.begin()->Path)));
  return All;
}

} // namespace warpheat

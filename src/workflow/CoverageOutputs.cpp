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

static std::vector<ReportFile> filesOf(const CoverageOutputs &Outputs) {
  std::vector<ReportFile> Files = {
      {Outputs.Lcov, &LcovKind, printLcov},
      {Outputs.Cobertura, &CoberturaKind, printCobertura},
      {Outputs.Json, &JsonKind, printJson}};
  erase_if(Files, [](const ReportFile &File) { return File.Path.empty(); });
  return Files;
}

Error CoverageOutputs::check(const BuildCommand &Build) const {
  std::set<std::string> UsedPaths;
  if (Build.Kind == BuildKind::Compiler)
    UsedPaths.insert(normalPath(Build.Program));
  auto Reserve = [&](StringRef Path) {
    return UsedPaths.insert(normalPath(Path)).second
               ? Error::success()
               : failure("{0} is named for two outputs; give each its own",
                         Path);
  };
  if (!HtmlFolder.empty())
    if (Error Failure = joinErrors(checkSite(HtmlFolder), Reserve(HtmlFolder)))
      return Failure;
  for (const ReportFile &File : filesOf(*this)) {
    if (Error Failure = checkOutput(File.Path, *File.Kind))
      return Failure;
    if (Error Failure =
            isStream(File.Path) ? Error::success() : Reserve(File.Path))
      return Failure;
  }
  return Error::success();
}

Error CoverageOutputs::deliver(const CoverageReport &Report) const {
  printTables(outs(), Report);
  printDivergence(outs(), Report);
  outs().flush();
  Error Failures =
      HtmlFolder.empty() ? Error::success() : writeSite(HtmlFolder, Report);
  auto AddFailure = [&](Error Failure) {
    Failures = joinErrors(std::move(Failures), std::move(Failure));
  };
  for (const ReportFile &File : filesOf(*this)) {
    std::string Text;
    raw_string_ostream Out(Text);
    File.Print(Out, Report);
    AddFailure(writeOutput(File.Path, *File.Kind, Text));
  }

  const Summary Totals = Report.summary();
  for (const auto [Name, Counts, Threshold] :
       zip_equal(MeasureNames, Totals, Thresholds))
    if (100 * static_cast<double>(Counts.Covered) <
        Threshold * static_cast<double>(Counts.Total))
      AddFailure(
          failure("{0} of {1} ran ({2} of {3}), and --fail-under-{1} asks "
                  "for {4}%",
                  Counts.percent(), Name.lower(), Counts.Covered, Counts.Total,
                  formatv("{0}", format("%g", Threshold))));
  // A threshold applies to all of the code, so it cannot be checked if some
  // files are left out.
  if (!Report.LeftOut.empty() &&
      any_of(Thresholds, [](double Threshold) { return Threshold > 0; }))
    AddFailure(
        failure("--fail-under needs figures for all of the code, and some "
                "files are left out, such as {0}; fix their cause, or name "
                "them with --exclude",
                shortPath(Report.LeftOut.begin()->Path)));
  return Failures;
}

} // namespace warpheat

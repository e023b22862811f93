#include "cli/CoverageOutputs.h"

#include "report/coverage/Formats.h"
#include "report/html/Site.h"
#include "support/Files.h"
#include "support/Messages.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace warpheat {

Error CoverageOutputs::prepare() const {
  for (const std::string *File : {&Lcov, &Cobertura, &Json}) {
    if (sys::fs::is_directory(*File))
      return failure("{0} is a folder; name a file to write", *File);
    if (sys::path::has_parent_path(*File))
      if (Error Failure = makeFolder(sys::path::parent_path(*File)))
        return Failure;
  }
  return HtmlFolder.empty() ? Error::success() : makeFolder(HtmlFolder);
}

static Error write(const std::string &Path, const CoverageReport &Report,
                   void (*Print)(raw_ostream &, const CoverageReport &)) {
  if (Path.empty())
    return Error::success();
  std::string Text;
  raw_string_ostream Out(Text);
  Print(Out, Report);
  return writeFile(Path, Text);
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
  Note(write(Lcov, Report, printLcov));
  Note(write(Cobertura, Report, printCobertura));
  Note(write(Json, Report, printJson));

  const Summary Sum = Report.summary();
  for (const auto [Name, Own, Wanted] : zip_equal(MeasureNames, Sum, Least))
    if (100 * static_cast<double>(Own.Covered) <
        Wanted * static_cast<double>(Own.Total))
      Note(failure("{0} of {1} ran ({2} of {3}), and --fail-under-{1} asks "
                   "for {4}%",
                   Own.percent(), Name.lower(), Own.Covered, Own.Total,
                   formatv("{0}", format("%g", Wanted))));
  return All;
}

} // namespace warpheat

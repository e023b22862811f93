#include "report/coverage/Python.h"

#include "abi/LoadedModules.h"
#include "support/Messages.h"

using namespace llvm;

namespace warpheat {

static Span spanOf(const auto &Part) {
  const auto Line = static_cast<unsigned>(Part.Line);
  const auto Column = static_cast<unsigned>(Part.Column);
  return {{Line, Column}, {Line, Column + 1}};
}

static CodeCounts countsOf(const PythonOutline &Outline,
                           ArrayRef<uint64_t> Counts) {
  CodeCounts Code;
  const auto Line = static_cast<unsigned>(Outline.Line);
  const uint64_t Entries = Outline.Entries.valueFor(Counts);
  Code.addFunction({Line, 1},
                   {.Count = Entries,
                    .LastLine = static_cast<unsigned>(Outline.LastLine),
                    .IsCompiled = true,
                    .IsKernel = Outline.IsKernel,
                    .Instantiations = {{Outline.Name, {.Count = Entries}}}});
  Code.Lines[Line] = Entries;
  for (const PythonOutline::Statement &Statement : Outline.Statements) {
    const Span Where = spanOf(Statement);
    const uint64_t Runs = Code.Regions[Where] = Statement.Runs.valueFor(Counts);
    Code.Lines[Where.Start.Line] = std::max(Code.Lines[Where.Start.Line], Runs);
  }
  for (const PythonOutline::Branch &Branch : Outline.Branches)
    Code.addBranch(spanOf(Branch), {Branch.Taken.valueFor(Counts),
                                    Branch.NotTaken.valueFor(Counts)});
  return Code;
}

void addPythonCoverage(CoverageReport &Report, ArrayRef<PythonOutline> Outlines,
                       const StatementCounts &Counts,
                       const PathFilter &Filter) {
  std::set<StringRef> Installed;
  for (const PythonOutline &Outline : Outlines) {
    const auto Counted = Counts.find(Outline.Id);
    if (!Filter.admits(Outline.Path))
      continue;
    // Like coverage.py, the report omits other people's packages.
    if (abi::isInPythonPackage(Outline.Path) && !Filter.hasIncludes()) {
      if (Counted != Counts.end())
        Installed.insert(Outline.Path);
    } else if (!Outline.LeftOut.empty()) {
      Report.LeftOut.insert({Outline.Path, DeviceSide,
                             formatv("{0}; this concerns only the function {1}",
                                     Outline.LeftOut, Outline.Name)});
    } else {
      Report.Files[Outline.Path].Device.add(countsOf(
          Outline, Counted == Counts.end() ? ArrayRef<uint64_t>()
                                           : ArrayRef(Counted->second)));
    }
  }
  if (!Installed.empty())
    say("kernels also ran in {0} of installed packages, such as {1}; to report "
        "a package, name it with --include",
        counted(Installed.size(), "file"), *Installed.begin());
}

} // namespace warpheat

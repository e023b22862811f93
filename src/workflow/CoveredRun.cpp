#include "workflow/CoveredRun.h"

#include "jit/CodeCounter.h"
#include "profile/Merge.h"
#include "profile/PythonOutlines.h"
#include "report/coverage/Python.h"
#include "support/Cache.h"
#include "support/LeftOut.h"
#include "support/Messages.h"
#include "support/Toolkits.h"

#include "llvm/Support/FileSystem.h"

#include <filesystem>

using namespace llvm;

namespace warpheat {

static constexpr StringLiteral PythonFolder = "python";
static constexpr StringLiteral RawLink = "raw";

/// A kernel that comes from a framework's cache is not compiled, and so not
/// seen. Triton's cubins carry their marked PTX, so they can be kept for the
/// next run. The others' records last only for this one.
static void redirectCaches(StringRef Folder, StringRef Cache,
                           Environment &Variables) {
  Variables["TRITON_CACHE_DIR"] = joinPath(Cache, "triton");
  Variables["TRITON_DISABLE_LINE_INFO"] = "0";
  Variables["CUPY_CACHE_IN_MEMORY"] = "1";
  for (const char *Name :
       {"CUPY_CACHE_DIR", "TORCH_EXTENSIONS_DIR", "TORCHINDUCTOR_CACHE_DIR"})
    Variables[Name] = joinPath(Folder, StringRef(Name).lower());
}

/// The Python part finds the shared folder by its own path, so it is copied.
static Error addPythonPart(StringRef Folder, Environment &Variables) {
  const std::string Copy = joinPath(Folder, PythonFolder);
  std::error_code Cause;
  std::filesystem::copy(libraryPath(PythonFolder), Copy,
                        std::filesystem::copy_options::recursive, Cause);
  prependToPath(Variables, "PYTHONPATH", Copy);
  return Cause ? createFileError(libraryPath(PythonFolder), Cause)
               : Error::success();
}

Error prepareCoveredRun(StringRef Folder, StringRef RawFolder,
                        RunSettings &Settings) {
  std::string Cache;
  std::string Strings;
  if (Error Failure =
          joinErrors(makeCacheFolder(keyOfThisBuild("cover")).moveInto(Cache),
                     makeCacheFolder(jit::StringsLink).moveInto(Strings))) {
    consumeError(std::move(Failure));
    say("there is no cache to write in, so the files for source strings last "
        "only until the report is written; set {0} to keep them",
        CacheVariable);
    Cache = Strings = joinPath(Folder, "cache");
    if (Error Unwritable = makeFolder(Cache))
      return Unwritable;
  }
  const std::string Records = joinPath(Folder, jit::RecordsFolder);
  if (Error Failure = makeFolder(Records))
    return Failure;
  const std::pair<StringRef, std::string> Links[] = {
      {jit::CubinsLink, Cache},
      {jit::StringsLink, Strings},
      {RawLink, RawFolder.str()},
      {"warpheat", warpheatPath()}};
  for (const auto &[Name, Target] : Links)
    if (Error Failure = addLink(Folder, Name, Target))
      return Failure;

  Settings.Job.Driver = abi::DriverMode::Cover;
  Settings.Job.TablesFolder = Folder.str();
  Settings.Job.RecordsFolder = Records;
  Settings.Job.Tool = warpheatPath();
  Settings.Job.Toolkits = namedToolkits();
  redirectCaches(Folder, Cache, Settings.Variables);
  return addPythonPart(Folder, Settings.Variables);
}

static void printUncovered(ArrayRef<LeftOutFile> Notes) {
  std::map<StringRef, std::vector<StringRef>> ModulesByReason;
  for (const auto &[Name, Kind, Reason] : Notes)
    if (Kind == jit::UnknownSources)
      ModulesByReason[Reason].push_back(Name.empty() ? "a module"
                                                     : StringRef(Name));
  constexpr size_t MaxNamed = 5;
  for (const auto &[Reason, Names] : ModulesByReason)
    say("did not cover {0}{1}, since {2}",
        join(ArrayRef(Names).take_front(MaxNamed), ", "),
        Names.size() > MaxNamed
            ? " and " + counted(Names.size() - MaxNamed, "other")
            : "",
        Reason);
}

Error addCoverageOfRun(CoverageReport &Report, StringRef Folder,
                       const Profile &Counted, const PathFilter &Filter) {
  std::vector<LeftOutFile> Notes;
  std::vector<PythonOutline> Outlines;
  StatementCounts Counts;
  if (Error Failure =
          joinErrors(joinErrors(readLeftOut(Folder).moveInto(Notes),
                                readOutlines(Folder).moveInto(Outlines)),
                     statementCountsIn(Counted).moveInto(Counts)))
    return Failure;
  if (Report.Device.empty())
    Report.Device = "a run that loaded no kernel";
  const std::set<LeftOutFile> InUncountedModules = Report.LeftOut;
  addPythonCoverage(Report, Outlines, Counts, Filter);
  // Lines that ran in a module without counters must not be shown as missed.
  for (const LeftOutFile &File : InUncountedModules)
    if (File.Side == DeviceSide && Report.Files.contains(File.Path))
      Report.Files[File.Path].Device = {};

  sort(Notes);
  printUncovered(Notes);
  for (const auto &[Path, Kind, Detail] : Notes) {
    if (!Report.Files.contains(Path))
      continue;
    if (Kind == jit::Version && Detail != jit::versionOf(Path))
      Report.Files[Path].Stale = SourceChanged;
    if (Kind == jit::OnlyOptimized)
      say("{0} came as optimized PTX, so only its lines that access memory are "
          "listed; for all lines and true counts, have --run or --build "
          "compile it",
          shortPath(Path));
  }
  return Error::success();
}

Error printPythonCounts(StringRef Folder) {
  const std::string Raw = followLinks(joinPath(Folder, RawLink));
  const auto Files = expectedToOptional(findFiles(Raw, ".profraw"));
  // Another process may be in the middle of creating a file.
  Expected<Profile> Counted =
      Files && !Files->empty() ? merge(*Files, /*SkipBad=*/true) : Profile();
  Expected<StatementCounts> Counts =
      Counted ? statementCountsIn(*Counted) : Counted.takeError();
  if (!Counts)
    return Counts.takeError();
  outs() << asJson(*Counts) << '\n';
  return Error::success();
}

} // namespace warpheat

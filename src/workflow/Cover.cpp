#include "workflow/Cover.h"

#include "abi/CpuImage.h"
#include "abi/GcovFolder.h"
#include "profile/Counts.h"
#include "profile/Mappings.h"
#include "report/coverage/Gcov.h"
#include "report/coverage/Heat.h"
#include "report/coverage/Trim.h"
#include "support/Heartbeat.h"
#include "support/Messages.h"
#include "support/Signals.h"
#include "support/Toolkits.h"
#include "tune/Gpu.h"
#include "workflow/CoveredModules.h"
#include "workflow/CoveredRun.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace warpheat {

static constexpr StringLiteral CoverageBuild = "coverage";

static Error chooseDevice(Device &RunsOn) {
  if (RunsOn == Device::Cpu)
    return Error::success();
  Expected<std::vector<Gpu>> Gpus = findGpus();
  // Another warpheat command's --run may have started this one on the CPU
  // device.
  Error Missing = Gpus && Gpus->front().Name == abi::CpuDeviceName
                      ? failure("no GPU: libcuda.so.1 is the CPU device's")
                      : Gpus.takeError();
  if (!Missing || RunsOn == Device::Gpu)
    return Missing;
  say("using the CPU device, since there is {0}", toString(std::move(Missing)));
  RunsOn = Device::Cpu;
  return Error::success();
}

namespace {

class CoverageWorkflow {
public:
  CoverageWorkflow(const UserProject &Project, const CoverOptions &Options,
                   const PathFilter &Filter, const ScratchFolder &Scratch)
      : Runs(Project, Scratch), Build(Project.Build), Options(Options),
        Filter(Filter), Scratch(Scratch) {}

  Error run();

  Training Runs;

private:
  std::string coverFolder() const { return Scratch.file("cover"); }
  bool hasBuild() const { return Build.Kind != BuildKind::None; }
  bool mayNeedOptimization() const;
  Error make(const BuildConfig &Config);
  Error build();
  Error addTarget(StringRef Target, ArrayRef<std::string> Objects);
  Error addDevice(bool RunFailed);
  Error addHost(ArrayRef<std::string> Objects);
  Error addGccHost();
  Error addLeftOut();
  void findStaleSources(ArrayRef<std::string> Objects);
  Error report(bool RunFailed);

  const BuildCommand &Build;
  const CoverOptions &Options;
  const PathFilter &Filter;
  const ScratchFolder &Scratch;
  const CoveredModules Modules{coverFolder(), Build.onCpu()};
  std::vector<LeftOutFile> NeverLoaded;
  Profile RunProfile;
  bool LacksDeviceCounts = true;
  CoverageReport Report;
};

} // namespace

/// Returns true if a failed build's output names LLVM's profile runtime, or a
/// flag that conflicts with the counters.
static bool blamesCounters(StringRef Log) {
  return Log.contains("__llvm_profile") || Log.contains("host code has both") ||
         Regex("(cannot (find|open)|no such file)[^\n]*libclang_rt\\.profile|"
               "not allowed with '-fprofile-",
               Regex::IgnoreCase)
             .match(Log);
}

/// Returns true if a failed build's output suggests code that builds only when
/// optimized, such as a use of an undefined `static const` member.
bool CoverageWorkflow::mayNeedOptimization() const {
  return Regex("undefined (reference|symbol)|immediate|impossible constraint|"
               "declared with attribute|#error")
             .match(Runs.Program->log()) &&
         any_of(expectedToOptional(GcovCompile::readAll(coverFolder()))
                    .value_or(std::vector<GcovCompile>()),
                std::mem_fn(&GcovCompile::IsOptimized));
}

Error CoverageWorkflow::make(const BuildConfig &Config) {
  std::ignore = sys::fs::remove_directories(coverFolder());
  if (Error Failure = makeFolder(coverFolder()))
    return Failure;
  return Runs.Program->make(CoverageBuild, Config);
}

Error CoverageWorkflow::build() {
  BuildConfig Config = {.Options = {.Divergence = Build.Divergence,
                                    .ForCover = true,
                                    .CoverFolder = coverFolder(),
                                    .CoversHost = !Options.DeviceOnly}};
  Command Flags = {"-fprofile-instr-generate=" + Runs.fixedPattern(),
                   "-fcoverage-mapping"};
  if (Options.Mcdc)
    Flags.emplace_back("-fcoverage-mcdc");
  for (const std::string &Flag : Flags) {
    if (Options.DeviceOnly)
      Config.Flags.emplace_back("-Xarch_device");
    Config.Flags.push_back(Flag);
  }
  if (!Options.DeviceOnly)
    Config.Flags.emplace_back("-fprofile-update=atomic");
  Error Failure = make(Config);
  if (Failure && numSignals() == 0 && mayNeedOptimization()) {
    consumeError(std::move(Failure));
    say("the build may have failed because GCC's optimization was turned off "
        "for coverage; building again with optimization");
    Config.Options.OptimizesHost = true;
    Failure = make(Config);
  }
  if (Failure)
    return joinErrors(std::move(Failure),
                      Options.DeviceOnly || !blamesCounters(Runs.Program->log())
                          ? Error::success()
                          : failure("the build fails with counters in host "
                                    "code; --device-only leaves those out"));
  Expected<std::vector<Mapping>> Mappings = Runs.Program->mappings();
  if (!Mappings)
    return Mappings.takeError();
  if (Mappings->empty() && !Modules.exist() && !Build.Jit)
    return failure("{0} has no device code to cover; the command must compile "
                   "the kernels' source; for kernels that are compiled at run "
                   "time, add --jit",
                   Build.describe());
  // The build may have run what it built.
  Expected<std::vector<std::string>> Counts =
      findFiles(coverFolder(), abi::GcovCountsSuffix);
  if (!Counts)
    return Counts.takeError();
  for (const std::string &File : *Counts)
    std::ignore = sys::fs::remove(File);
  return Error::success();
}

/// Adds one target's coverage to the report. The counts go through a scratch
/// file, since LLVM's reader accepts only files.
Error CoverageWorkflow::addTarget(StringRef Target,
                                  ArrayRef<std::string> Objects) {
  std::optional<std::string> Counts;
  if (const auto Entry = RunProfile.find(Target); Entry != RunProfile.end())
    if (Error Failure = writeFile(Counts.emplace(Scratch.file("counts")),
                                  Entry->second.Counts))
      return Failure;
  return addCoverage(Report,
                     Target == HostTarget ? &FileCoverage::Host
                                          : &FileCoverage::Device,
                     Objects, Counts, Filter);
}

static StringRef deviceDescription(StringRef Target,
                                   const BuildCommand &Build) {
  if (isHostDevice(Target))
    return "OpenMP's host device";
  return Build.onCpu() ? "the CPU device" : "a GPU";
}

Error CoverageWorkflow::addDevice(bool RunFailed) {
  // The mappings are read after the run, since it may have compiled more.
  std::vector<Mapping> Mappings;
  if (Error Failure = Runs.Program->mappings().moveInto(Mappings))
    return Failure;
  if (Error Failure = Modules.collect(Mappings, NeverLoaded))
    return Failure;
  if (Mappings.empty() && (!NeverLoaded.empty() || Build.Jit))
    return Error::success();
  // The code of Python functions needs no mapping.
  if (!Build.Jit)
    std::erase_if(Mappings, [](const Mapping &M) { return M.Bytes.empty(); });
  if (Mappings.empty()) {
    say("all of the kernels are in system headers, so there is no device code "
        "to report");
    LacksDeviceCounts = false;
    return Error::success();
  }
  std::vector<std::string> Targets = deviceTargets(RunProfile);
  erase_if(Targets, [&](StringRef Target) {
    return none_of(Mappings,
                   [&](const Mapping &M) { return M.Target == Target; });
  });
  // A table of zeros would wrongly suggest that nothing ran.
  if (Targets.empty() && RunFailed)
    return failure("no device counts were saved, so there is no table");
  LacksDeviceCounts = Targets.empty();
  if (Targets.empty())
    Targets.push_back(Mappings.front().Target);
  Report.Device = formatv("{0}, run on {1}", join(Targets, " and "),
                          deviceDescription(Targets.front(), Build));

  const std::string Path = Scratch.file("mappings");
  for (const std::string &Target : Targets) {
    if (none_of(Mappings, [&](const Mapping &M) {
          return M.Target == Target && !M.Bytes.empty();
        }))
      continue;
    Expected<std::string> Joined = joinMappings(Mappings, Target);
    if (!Joined)
      return Joined.takeError();
    if (Error Failure = writeFile(Path, *Joined))
      return Failure;
    if (Error Failure = addTarget(Target, Path))
      return Failure;
  }
  return Error::success();
}

Error CoverageWorkflow::addHost(ArrayRef<std::string> Objects) {
  const std::vector<std::string> MappedObjects = withHostMappings(Objects);
  if (MappedObjects.empty())
    return Error::success();
  bool HasCounts = false;
  if (const auto Host = RunProfile.find(HostTarget); Host != RunProfile.end())
    if (Error Failure =
            readCounts("the host's profile", Host->second.Counts,
                       [&](NamedInstrProfRecord &) { HasCounts = true; })
                .takeError())
      return Failure;
  if (HasCounts)
    return addTarget(HostTarget, MappedObjects);
  say("left out host code, since {0}", NoHostCounts);
  CoverageReport Uncounted;
  if (Error Failure = addCoverage(Uncounted, &FileCoverage::Host, MappedObjects,
                                  std::nullopt, Filter))
    return Failure;
  for (const std::string &Path : make_first_range(Uncounted.Files))
    Report.LeftOut.insert({Path, HostSide, NoHostCounts});
  return Error::success();
}

Error CoverageWorkflow::addGccHost() {
  Expected<std::vector<GcovCompile>> Compiles =
      GcovCompile::readAll(coverFolder());
  return Compiles ? addGcovCoverage(Report, *Compiles, Filter)
                  : Compiles.takeError();
}

Error CoverageWorkflow::addLeftOut() {
  Expected<std::vector<LeftOutFile>> LeftOutFiles = readLeftOut(coverFolder());
  if (!LeftOutFiles)
    return LeftOutFiles.takeError();
  append_range(*LeftOutFiles, Runs.Program->leftOut());
  append_range(*LeftOutFiles, NeverLoaded);
  Report.LeftOut.insert(LeftOutFiles->begin(), LeftOutFiles->end());
  // Files that no longer exist, such as a configure step's probes, are not
  // reported.
  std::erase_if(Report.LeftOut, [&](const LeftOutFile &File) {
    return !Filter.admits(File.Path) || !sys::fs::exists(File.Path) ||
           (File.Side != HostSide && File.Side != DeviceSide);
  });
  return Error::success();
}

void CoverageWorkflow::findStaleSources(ArrayRef<std::string> Objects) {
  sys::TimePoint<> BuildTime;
  for (const std::string &Object : Objects)
    BuildTime = std::max(BuildTime, modificationTime(Object));
  for (auto &[Path, File] : Report.Files) {
    if (!sys::fs::exists(Path))
      File.Stale = SourceMissing;
    // The sources that the run compiled are checked by their text.
    else if (modificationTime(Path) > BuildTime &&
             (!Build.Jit || !File.Host.Lines.empty()))
      File.Stale = SourceChanged;
  }
  Report.warnOfStaleSources();
}

Error CoverageWorkflow::report(bool RunFailed) {
  Report.NumMeasures += Options.Mcdc ? 1 : 0;
  if (Error Failure = Runs.counts().moveInto(RunProfile))
    return Failure;
  if (Error Failure = addDevice(RunFailed))
    return Failure;
  Expected<std::vector<std::string>> Objects = Runs.Program->objects();
  if (!Objects)
    return Objects.takeError();
  if (Error Failure = Options.DeviceOnly ? Error::success() : addHost(*Objects))
    return Failure;
  if (Error Failure = addGccHost())
    return Failure;
  if (Error Failure = addLeftOut())
    return Failure;
  if (Build.Jit)
    if (Error Failure =
            addCoverageOfRun(Report, Modules.Folder, RunProfile, Filter))
      return Failure;
  addDivergence(Report, RunProfile);
  Report.mergeLinkedFiles();
  findStaleSources(*Objects);
  trimToSources(Report);
  if (Report.Files.empty() && !hasBuild() && LacksDeviceCounts) {
    for (const LeftOutFile &File : Report.LeftOut)
      say("left out {0}, since {1}", shortPath(File.Path), File.Reason);
    return failure("the run loaded no kernels that can be covered; to cover a "
                   "program's own source, give --build, or a compiler command "
                   "after --");
  }
  if (Report.Files.empty())
    return failure("no file is left to report; check --include, --exclude and "
                   "the LCOV_EXCL comments, and that the kernels are not in "
                   "system headers");
  return joinErrors(Options.deliver(Report),
                    LacksDeviceCounts
                        ? failure("the run left no device counts; it must "
                                  "launch kernels of {0}, and exit normally",
                                  Build.describe())
                        : Error::success());
}

Error CoverageWorkflow::run() {
  RunSettings Settings;
  if (hasBuild()) {
    say("[1/2] building with counters");
    if (Error Failure = build())
      return Failure;
    say("[2/2] running");
  }
  if (Build.Jit) {
    Settings.Job.CountsDivergence = Build.Divergence;
    if (Error Failure =
            prepareCoveredRun(Modules.Folder, Runs.rawFolder(), Settings))
      return Failure;
  }
  if (Error Failure =
          Modules.prepareRun(Runs.fixedPattern(), Settings.Variables))
    return Failure;
  Error RunFailure = [&] {
    // The run's own output may show that it is alive.
    std::optional<Heartbeat> Alive;
    if (!Build.Jit)
      Alive.emplace("running");
    return Runs.runInstrumented(CoverageBuild, Settings);
  }();
  if (!RunFailure && Runs.lostCounts())
    RunFailure = failure("some device code ran without being counted");
  const bool Failed = static_cast<bool>(RunFailure);
  return joinErrors(std::move(RunFailure), report(Failed));
}

Error cover(UserProject Project, const CoverOptions &Options,
            const PathFilter &Filter) {
  if (Error Failure = Options.check(Project.Build))
    return Failure;
  if (Error Failure = chooseDevice(Project.Build.RunsOn))
    return Failure;
  Project.Build.Jit |= Project.Build.Kind == BuildKind::None;
  // The report of `pytest --cov` must be seen, since it has the kernels' lines.
  Project.Commands.ShowsOutput = Project.Build.Jit;
  for (const Command &Words : map_range(Project.Commands.Runs, splitWords))
    noteToolkitsOf(Words);
  Expected<ScratchFolder> Scratch = ScratchFolder::create();
  if (!Scratch)
    return Scratch.takeError();
  CoverageWorkflow Workflow(Project, Options, Filter, *Scratch);
  Error Failure = Workflow.run();
  return joinErrors(std::move(Failure), Workflow.Runs.Program->undo());
}

} // namespace warpheat

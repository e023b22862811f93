#include "workflow/Optimize.h"

#include "launcher/clang/OpenMp.h"
#include "profile/Counts.h"
#include "profile/Merge.h"
#include "report/Decisions.h"
#include "report/Show.h"
#include "support/Messages.h"
#include "support/Signals.h"
#include "support/Toolkits.h"
#include "tune/CudaTimer.h"
#include "tune/Experiment.h"
#include "workflow/CompiledProgram.h"
#include "workflow/LoadedProgram.h"

using namespace llvm;

namespace warpheat {

static bool isTimed(const BuildCommand &Build) {
  return !Build.onCpu() || std::getenv(abi::TuneOnCpuVariable);
}

namespace {

class Optimizer {
public:
  Optimizer(const UserProject &Project, const OptimizeOptions &Options,
            std::vector<Gpu> Gpus, const ScratchFolder &Scratch)
      : Compiled(Project, Scratch),
        Session(Compiled, Project.Commands.checks(), std::move(Gpus),
                isTimed(Project.Build) ? 4 : 3, Scratch),
        Build(Project.Build), Options(Options),
        ProfileFolder(Options.ProfileFolder) {}

  Error run();

private:
  Error train();
  Error optimizeFromPlain();
  Error optimizeUntimed();

  CompiledProgram Compiled;
  Training &Runs = Compiled.Runs;
  Experiment Session;
  const BuildCommand &Build;
  const OptimizeOptions &Options;
  StringRef ProfileFolder;
};

} // namespace

/// Builds with counters and runs, which gives the profile.
Error Optimizer::train() {
  constexpr StringLiteral InstrumentedBuild = "instrumented";
  if (Error Failure =
          Compiled.makeInstrumented(InstrumentedBuild, Build.Divergence))
    return Failure;
  return Session.runWithGpuLock(InstrumentedBuild, [&]() -> Error {
    if (Error Failure = Runs.runInstrumented(InstrumentedBuild))
      return Failure;
    if (Error Failure = Runs.counts().moveInto(Session.Trained))
      return Failure;
    if (deviceTargets(Session.Trained).empty())
      return failure(
          "training left no device counts; the command must compile the "
          "kernels' source, and --run must run {0} to a normal exit",
          Build.describe());
    return Error::success();
  });
}

/// Tunes, and puts the decision into the experiment's profile.
static Expected<Tuning> tune(Experiment &Session, const KernelTimes &PlainTimes,
                             const OptimizeOptions &Options) {
  Expected<Tuning> Tuned =
      Options.WeightsOnly
          ? tuneWeights(Session)
          : tuneVariants(Session, PlainTimes, Seconds(Options.BudgetSeconds));
  if (!Tuned)
    return Tuned;
  // The search mistakes an interrupted run for a candidate that failed.
  if (Error Failure = checkInterrupt())
    return Failure;
  if (Error Failure = Session.repairResults())
    return Failure;
  Session.noteRunTimes(*Tuned);
  addLambdaLines(*Tuned, Session.Trained);
  Session.decide(*Tuned);
  return Tuned;
}

static void printShowHint(StringRef ProfileFolder) {
  outs() << formatv(
      "`warpheat show {0}` says what was tried for each kernel.\n",
      quoted({ProfileFolder.str()}));
}

Error Optimizer::optimizeFromPlain() {
  // This run also warms the caches, and gives the output to compare with.
  Expected<KernelTimes> PlainTimes =
      Compiled.survey(Session, Session.gpu().Target);
  if (!PlainTimes)
    return PlainTimes.takeError();
  Session.announce("building with counters, and training");
  if (Error Failure = train())
    return Failure;
  Expected<Tuning> Tuned = tune(Session, *PlainTimes, Options);
  if (!Tuned)
    return Tuned.takeError();
  if (Error Failure = Runs.Program->install(Tuned->changesBuild() ? TunedBuild
                                                                  : PlainBuild))
    return Failure;
  if (Error Failure = writeProfile(ProfileFolder, Session.Trained))
    return Failure;

  outs() << '\n';
  printSummary(outs(), *Tuned);
  outs() << formatv(
      "\n{0} is the {1} build, and {2} is its profile.\n", Build.describe(),
      Tuned->changesBuild() ? "optimized" : "plain", ProfileFolder);
  printShowHint(ProfileFolder);
  if (Tuned->changesBuild())
    outs() << formatv("To keep the gain, build with `warpheat` before the "
                      "compiler, and:\n  {0}={1}\n",
                      ProfileVariable, quoted({absolutePath(ProfileFolder)}));
  return Error::success();
}

Error Optimizer::optimizeUntimed() {
  if (Error Failure = Runs.run(PlainBuild))
    return Failure;
  Session.announce("building with counters, and training on the CPU device");
  if (Error Failure = train())
    return Failure;
  Session.announce("building with the profile, and running once");
  if (Error Failure = Session.makeWithProfile(ProfiledBuild).takeError())
    return Failure;
  if (Error Failure = Runs.run(ProfiledBuild))
    return Failure;
  if (Error Failure = writeProfile(ProfileFolder, Session.Trained))
    return Failure;

  outs() << '\n';
  if (Error Failure = printProfile(outs(), ProfileFolder, Session.Trained))
    return Failure;
  outs() << formatv(
      "\n{0} is built for the CPU device, with the profile {1}.\n"
      "Nothing was timed. To learn what helps, run optimize on a GPU.\n",
      Build.describe(), ProfileFolder);
  return Error::success();
}

Error Optimizer::run() {
  Session.announce("making the plain build, and running once");
  if (Error Failure = Compiled.makePlain(/*KeepsPtx=*/isTimed(Build)))
    // A partial build for the CPU device must not be left in the user's tree.
    return joinErrors(std::move(Failure),
                      Build.onCpu() ? Runs.Program->undo() : Error::success());
  Error Failure = isTimed(Build) ? optimizeFromPlain() : optimizeUntimed();
  if (!Failure) {
    Runs.Program->keep();
    return Failure;
  }
  // Only the first failure is reported.
  consumeError(Session.repairResults());
  if (Error InstallFailure = Runs.Program->install(PlainBuild))
    return joinErrors(
        std::move(Failure),
        failure("{0} may be instrumented, so build it again ({1})",
                Build.describe(), toString(std::move(InstallFailure))));
  Runs.Program->keep();
  return joinErrors(std::move(Failure),
                    failure("{0} is the plain build", Build.describe()));
}

static Error optimizeLoaded(const Workload::Options &Commands,
                            const OptimizeOptions &Options,
                            const std::vector<Gpu> &Gpus,
                            const ScratchFolder &Scratch) {
  if (!Gpus.front().isNvidia())
    return failure("without a build, optimize tunes only CUDA programs; give "
                   "--build or a compiler command");
  const std::string &Target = Gpus.front().Target;
  Workload Runs(Commands, Scratch);
  LoadedProgram Loaded(Runs, /*Compiled=*/nullptr, Scratch);
  Experiment Session(Loaded, Commands.checks(), Gpus, /*NumSteps=*/3, Scratch);
  Session.announce("running once, to see which code the program loads");
  if (Error Failure = Loaded.makeSurvey())
    return Failure;
  Expected<KernelTimes> PlainTimes = Session.time(SurveyBuild);
  if (Error Failure = PlainTimes ? Loaded.readSurvey(Target, *PlainTimes)
                                 : PlainTimes.takeError())
    return Failure;
  Session.Trained[HostTarget.str()].Counts = emptyCounts();
  Session.Trained[Target].Counts = emptyCounts();
  Expected<Tuning> Tuned = tune(Session, *PlainTimes, Options);
  if (!Tuned) {
    // Only the first failure is reported.
    consumeError(Session.repairResults());
    return Tuned.takeError();
  }
  if (Error Failure = writeProfile(Options.ProfileFolder, Session.Trained))
    return Failure;

  outs() << '\n';
  printSummary(outs(), *Tuned);
  outs() << formatv("\nThe profile is {0}.\n", Options.ProfileFolder);
  printShowHint(Options.ProfileFolder);
  if (!Tuned->changesBuild())
    return Error::success();
  Loaded.cache(TunedBuild, Session.Trained);
  outs() << formatv("To keep the gain, run the program with:\n"
                    "  warpheat run {0} -- COMMAND\n",
                    quoted({Options.ProfileFolder}));
  return Error::success();
}

static std::string defaultProfile(const BuildCommand &Build) {
  if (Build.Kind == BuildKind::Compiler)
    return Build.Program + ".heat";
  return Build.Kind == BuildKind::Shell ? "build.heat" : "run.heat";
}

Error optimize(const UserProject &Project, OptimizeOptions Options) {
  if (Options.ProfileFolder.empty())
    Options.ProfileFolder = defaultProfile(Project.Build);
  if (Error Failure = checkWritable(Options.ProfileFolder))
    return Failure;
  std::vector<Gpu> Gpus;
  const std::string HostDevice = hostDeviceIn(Project.Build.Compiler);
  if (Project.Build.onCpu() && isTimed(Project.Build)) {
    Gpus = {{"the CPU device, by a test's clock", "", "cpu"}};
  } else if (!Project.Build.onCpu() && !HostDevice.empty()) {
    Gpus = {{"OpenMP's host device", HostDevice, "host"}};
  } else if (!Project.Build.onCpu()) {
    if (Error Missing = findGpus().moveInto(Gpus))
      return failure("optimize times kernels, and there is {0}{1}",
                     toString(std::move(Missing)),
                     Project.Build.Kind != BuildKind::None
                         ? "; --device cpu trains without one"
                         : "");
  }
  Expected<ScratchFolder> Scratch = ScratchFolder::create();
  if (!Scratch)
    return Scratch.takeError();
  for (const Command &Words : map_range(Project.Commands.Runs, splitWords))
    noteToolkitsOf(Words);
  noteToolkitsOf(Project.Build.Compiler);
  noteToolkitsOf(splitWords(Project.Build.Shell));
  if (!Gpus.empty() && Gpus.front().isNvidia()) {
    Expected<CudaTimer> Timer = chooseCudaTimer(Gpus, *Scratch);
    if (!Timer)
      return Timer.takeError();
    Gpus.front().Timer = Timer->Path;
  }
  if (Project.Build.Kind == BuildKind::None)
    return optimizeLoaded(Project.Commands, Options, Gpus, *Scratch);
  return Optimizer(Project, Options, std::move(Gpus), *Scratch).run();
}

} // namespace warpheat

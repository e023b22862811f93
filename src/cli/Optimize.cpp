#include "cli/Optimize.h"

#include "cli/Builds.h"
#include "launcher/Launcher.h"
#include "profile/Merge.h"
#include "report/Show.h"
#include "support/Messages.h"
#include "tune/Gpu.h"
#include "tune/Tuner.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

#include <csignal>

using namespace llvm;

namespace warpheat {

static constexpr StringLiteral PlainBuild = "plain";
static constexpr StringLiteral InstrumentedBuild = "instrumented";
static constexpr StringLiteral ProfiledBuild = "profiled";
static constexpr StringLiteral TunedBuild = "tuned";

static volatile std::sig_atomic_t Interrupted = 0;

/// The step that is running is stopped, and the plain build goes back.
static void stopCleanlyOnSignals() {
  for (const int Signal : {SIGINT, SIGTERM, SIGHUP})
    std::ignore = std::signal(Signal, [](int Received) {
      Interrupted = 1;
      signalRunningChild(Received);
    });
}

namespace {

class Optimizer {
public:
  Optimizer(const OptimizeOptions &Options, std::vector<Gpu> Gpus,
            const ScratchFolder &Scratch)
      : Options(Options), Gpus(std::move(Gpus)), Scratch(Scratch),
        Program(Options.Compiler, Options.Program, Scratch),
        Commands(Options.Commands, Scratch) {}

  Error run();

private:
  Error optimizeFromPlain();
  Error train();
  Expected<Race> raceWithProfile(StringRef Build);
  Expected<Tuning> tune();
  void decide(Tuning &Tuned);
  Error runBuild(StringRef Build, const Environment &Variables);
  Expected<KernelTimes> timeBuild(StringRef Build);

  const OptimizeOptions &Options;
  std::vector<Gpu> Gpus;
  const ScratchFolder &Scratch;
  Builds Program;
  Workload Commands;
  Profile Trained;
};

} // namespace

Error Optimizer::runBuild(StringRef Build, const Environment &Variables) {
  Error Failure = Interrupted ? Error::success() : Program.install(Build);
  if (!Failure && !Interrupted)
    Failure = Commands.run(Variables);
  if (Interrupted) {
    consumeError(std::move(Failure));
    return failure("interrupted");
  }
  if (Failure)
    return failure("with the {0} build, {1}", Build,
                   toString(std::move(Failure)));
  return Error::success();
}

Expected<KernelTimes> Optimizer::timeBuild(StringRef Build) {
  return timeKernels(
      [&](const Environment &Variables) { return runBuild(Build, Variables); });
}

Error Optimizer::train() {
  if (Error Failure = Program.make(InstrumentedBuild, "-fprofile-generate-gpu"))
    return Failure;
  const std::string RawFolder = Scratch.file("raw");
  if (Error Failure =
          runBuild(InstrumentedBuild,
                   {{"LLVM_PROFILE_FILE", joinPath(RawFolder, "%m.profraw")}}))
    return Failure;
  for (const StringRef Line : split(Commands.errors(), '\n'))
    if (Line.starts_with("warpheat: "))
      errs() << Line << '\n';

  if (sys::fs::exists(RawFolder))
    if (Error Failure = merge({RawFolder}).moveInto(Trained))
      return Failure;
  if (deviceTargets(Trained).empty())
    return failure(
        "training left no device counts; the command must compile the "
        "kernels' source, and --run must run {0} to a normal exit",
        Options.Program);
  return Error::success();
}

/// Builds with the profile as it stands, and times that against the plain
/// build.
Expected<Race> Optimizer::raceWithProfile(StringRef Build) {
  const std::string Folder = Scratch.file(Build + ".heat");
  if (Error Failure = writeProfile(Folder, Trained))
    return Failure;
  if (Error Failure = Program.make(Build, "-fprofile-use-gpu=" + Folder))
    return Failure;
  return race([&] { return timeBuild(PlainBuild); },
              {[&] { return timeBuild(Build); }});
}

/// Records the decision for each trained target, and names the GPU in it.
void Optimizer::decide(Tuning &Tuned) {
  for (const std::string &Target : deviceTargets(Trained)) {
    const auto Used = find_if(Gpus, [&](const Gpu &Candidate) {
      return StringRef(Target).starts_with(Candidate.Target);
    });
    Tuned.Gpu = (Used != Gpus.end() ? *Used : Gpus.front()).Name;
    Trained[Target].Tuned = Tuned;
  }
}

static Tuning keepPlain(const Race &Lost, StringRef When) {
  const Trial &Result = Lost.Trials.front();
  if (!Result.Failure.empty())
    say("dropped branch weights: {0}", Result.Failure);
  const std::string Cause =
      Result.Failure.empty()
          ? formatv("branch weights measured {0:F3}x{1}, which is no clear win",
                    Result.Speedup, When)
          : StringRef(Result.Failure).split('\n').first.str();
  return {.Reason = "Kept the plain build: " + Cause + ".",
          .Kernels = Lost.Kernels};
}

Expected<Tuning> Optimizer::tune() {
  say("[3/4] building with the profile, and timing both builds {0} times",
      RoundsPerRace);
  Expected<Race> First = raceWithProfile(ProfiledBuild);
  if (!First)
    return First.takeError();
  if (!First->Winner) {
    say("[4/4] no win to confirm");
    return keepPlain(*First, "");
  }

  const double Speedup = First->Trials.front().Speedup;
  say("[4/4] confirming {0:F3}x with the final build", Speedup);
  Tuning Tuned = {.BranchWeights = true};
  decide(Tuned);
  Expected<Race> Second = raceWithProfile(TunedBuild);
  if (!Second)
    return Second.takeError();
  if (!Second->Winner)
    return keepPlain(*Second, " when timed again");
  Tuned.Reason = formatv("Kept branch weights: they measured {0:F3}x, and "
                         "{1:F3}x when timed again.",
                         Speedup, Second->Trials.front().Speedup);
  Tuned.Kernels = Second->Kernels;
  return Tuned;
}

Error Optimizer::optimizeFromPlain() {
  // This run also warms the caches, and gives the output to compare with.
  if (Error Failure = timeBuild(PlainBuild).takeError())
    return Failure;
  say("[2/4] building with counters, and training");
  if (Error Failure = train())
    return Failure;
  Expected<Tuning> Tuned = tune();
  if (!Tuned)
    return Tuned.takeError();

  decide(*Tuned);
  if (Error Failure =
          Program.install(Tuned->BranchWeights ? TunedBuild : PlainBuild))
    return Failure;
  if (Error Failure = writeProfile(Options.ProfileFolder, Trained))
    return Failure;

  outs() << '\n';
  printTuning(outs(), *Tuned);
  outs() << formatv(
      "\n{0} is the {1} build, and {2} is its profile.\n", Options.Program,
      Tuned->BranchWeights ? "optimized" : "plain", Options.ProfileFolder);
  if (Tuned->BranchWeights) {
    SmallString<128> Folder(Options.ProfileFolder);
    std::ignore = sys::fs::make_absolute(Folder);
    outs() << formatv("To keep the gain, build with `warpheat` before the "
                      "compiler, and:\n  {0}={1}\n",
                      ProfileVariable, quoted({std::string(Folder)}));
  }
  return Error::success();
}

Error Optimizer::run() {
  say("[1/4] building plainly, and running once");
  if (Error Failure = Program.make(PlainBuild, ""))
    return Failure;
  Error Failure = optimizeFromPlain();
  if (!Failure)
    return Failure;
  if (Error Stuck = Program.install(PlainBuild))
    return joinErrors(
        std::move(Failure),
        failure("{0} may be instrumented, so build it again ({1})",
                Options.Program, toString(std::move(Stuck))));
  return joinErrors(std::move(Failure),
                    failure("{0} is the plain build", Options.Program));
}

Error optimize(const OptimizeOptions &Options) {
  if (Error Failure = checkWritable(Options.ProfileFolder))
    return Failure;
  Expected<std::vector<Gpu>> Gpus = findGpus();
  if (!Gpus)
    return failure("optimize times kernels, and there is {0}",
                   toString(Gpus.takeError()));
  if (Error Failure = checkTimer())
    return Failure;
  Expected<ScratchFolder> Scratch = ScratchFolder::create();
  if (!Scratch)
    return Scratch.takeError();
  stopCleanlyOnSignals();
  return Optimizer(Options, std::move(*Gpus), *Scratch).run();
}

} // namespace warpheat

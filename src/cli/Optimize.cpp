#include "cli/Optimize.h"

#include "launcher/Launcher.h"
#include "report/Show.h"
#include "support/Messages.h"
#include "tune/Gpu.h"
#include "tune/Tuner.h"

#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace warpheat {

static constexpr StringLiteral PlainBuild = "plain";
static constexpr StringLiteral InstrumentedBuild = "instrumented";
static constexpr StringLiteral ProfiledBuild = "profiled";
static constexpr StringLiteral TunedBuild = "tuned";

namespace {

class Optimizer {
public:
  Optimizer(const Subject &Given, StringRef ProfileFolder,
            std::vector<Gpu> Gpus, const ScratchFolder &Scratch)
      : Build(Given.Build), ProfileFolder(ProfileFolder), Gpus(std::move(Gpus)),
        Scratch(Scratch), Runs(Given, Scratch) {}

  Error run();

private:
  Error optimizeFromPlain();
  Error optimizeUntimed();
  Error train();
  Error makeWithProfile(StringRef Name);
  Expected<Race> raceWithProfile(StringRef Name);
  Expected<Tuning> tune();
  void decide(Tuning &Tuned);
  Expected<KernelTimes> timeBuild(StringRef Name);

  const BuildCommand &Build;
  StringRef ProfileFolder;
  std::vector<Gpu> Gpus;
  const ScratchFolder &Scratch;
  Training Runs;
  Profile Trained;
};

} // namespace

Expected<KernelTimes> Optimizer::timeBuild(StringRef Name) {
  return timeKernels(
      [&](const Environment &Variables) { return Runs.run(Name, Variables); });
}

Error Optimizer::train() {
  if (Error Failure =
          Runs.Program.make(InstrumentedBuild, {"-fprofile-generate-gpu"}))
    return Failure;
  if (Error Failure = Runs.runCounting(InstrumentedBuild))
    return Failure;
  if (Error Failure = Runs.counts().moveInto(Trained))
    return Failure;
  if (deviceTargets(Trained).empty())
    return failure(
        "training left no device counts; the command must compile the "
        "kernels' source, and --run must run {0} to a normal exit",
        Build.Program);
  return Error::success();
}

/// With the profile as it stands.
Error Optimizer::makeWithProfile(StringRef Name) {
  const std::string Folder = Scratch.file(Name + ".heat");
  if (Error Failure = writeProfile(Folder, Trained))
    return Failure;
  return Runs.Program.make(Name, {"-fprofile-use-gpu=" + Folder});
}

Expected<Race> Optimizer::raceWithProfile(StringRef Name) {
  if (Error Failure = makeWithProfile(Name))
    return Failure;
  return race([&] { return timeBuild(PlainBuild); },
              {[&] { return timeBuild(Name); }});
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
          Runs.Program.install(Tuned->BranchWeights ? TunedBuild : PlainBuild))
    return Failure;
  if (Error Failure = writeProfile(ProfileFolder, Trained))
    return Failure;

  outs() << '\n';
  printTuning(outs(), *Tuned);
  outs() << formatv("\n{0} is the {1} build, and {2} is its profile.\n",
                    Build.Program, Tuned->BranchWeights ? "optimized" : "plain",
                    ProfileFolder);
  if (Tuned->BranchWeights) {
    SmallString<128> Folder(ProfileFolder);
    std::ignore = sys::fs::make_absolute(Folder);
    outs() << formatv("To keep the gain, build with `warpheat` before the "
                      "compiler, and:\n  {0}={1}\n",
                      ProfileVariable, quoted({std::string(Folder)}));
  }
  return Error::success();
}

Error Optimizer::optimizeUntimed() {
  if (Error Failure = Runs.run(PlainBuild))
    return Failure;
  say("[2/3] building with counters, and training on the CPU device");
  if (Error Failure = train())
    return Failure;
  say("[3/3] building with the profile, and running once");
  if (Error Failure = makeWithProfile(ProfiledBuild))
    return Failure;
  if (Error Failure = Runs.run(ProfiledBuild))
    return Failure;
  if (Error Failure = writeProfile(ProfileFolder, Trained))
    return Failure;

  outs() << '\n';
  if (Error Failure = printProfile(outs(), ProfileFolder, Trained))
    return Failure;
  outs() << formatv(
      "\n{0} is built for the CPU device, with branch weights from {1}.\n"
      "Nothing was timed. To learn whether they help, run optimize on a GPU.\n",
      Build.Program, ProfileFolder);
  return Error::success();
}

Error Optimizer::run() {
  say("[1/{0}] building plainly, and running once", Build.onCpu() ? 3 : 4);
  if (Error Failure = Runs.Program.make(PlainBuild, {}))
    return Failure;
  Error Failure = Build.onCpu() ? optimizeUntimed() : optimizeFromPlain();
  if (!Failure)
    return Failure;
  if (Error Stuck = Runs.Program.install(PlainBuild))
    return joinErrors(
        std::move(Failure),
        failure("{0} may be instrumented, so build it again ({1})",
                Build.Program, toString(std::move(Stuck))));
  return joinErrors(std::move(Failure),
                    failure("{0} is the plain build", Build.Program));
}

Error optimize(const Subject &Given, StringRef ProfileFolder) {
  if (Error Failure = checkWritable(ProfileFolder))
    return Failure;
  std::vector<Gpu> Gpus;
  if (!Given.Build.onCpu()) {
    if (Error Missing = findGpus().moveInto(Gpus))
      return failure("optimize times kernels, and there is {0}; --device cpu "
                     "trains without one",
                     toString(std::move(Missing)));
    if (Error Failure = checkTimer())
      return Failure;
  }
  Expected<ScratchFolder> Scratch = ScratchFolder::create();
  if (!Scratch)
    return Scratch.takeError();
  stopCleanlyOnSignals();
  return Optimizer(Given, ProfileFolder, std::move(Gpus), *Scratch).run();
}

} // namespace warpheat

#include "cli/Optimize.h"

#include "cli/Experiment.h"
#include "launcher/OpenMp.h"
#include "report/Decisions.h"
#include "report/Show.h"
#include "support/Messages.h"
#include "support/Signals.h"

using namespace llvm;

namespace warpheat {

/// Tests tune programs for the CPU device, with a timer and times of their own.
static bool isTimed(const BuildCommand &Build) {
  return !Build.onCpu() || std::getenv("WARPHEAT_DEBUG_TUNE_ON_CPU");
}

namespace {

class Optimizer : Experiment {
public:
  Optimizer(const Subject &Given, const OptimizeOptions &Options,
            std::vector<Gpu> Gpus, const ScratchFolder &Scratch)
      : Experiment(Given, std::move(Gpus), Scratch), Build(Given.Build),
        Options(Options), ProfileFolder(Options.ProfileFolder) {}

  Error run();

private:
  Error optimizeFromPlain();
  Error optimizeUntimed();

  const BuildCommand &Build;
  const OptimizeOptions &Options;
  StringRef ProfileFolder;
};

} // namespace

Error Optimizer::optimizeFromPlain() {
  // This run also warms the caches, and gives the output to compare with.
  Expected<KernelTimes> Plain = time(PlainBuild);
  if (!Plain)
    return Plain.takeError();
  say("[2/4] building with counters, and training");
  if (Error Failure = train())
    return Failure;
  Expected<Tuning> Tuned =
      Options.WeightsOnly
          ? tuneWeights(*this)
          : tuneVariants(*this, *Plain, Seconds(Options.BudgetSeconds));
  if (!Tuned)
    return Tuned.takeError();
  // The search takes a run that was interrupted for a candidate that failed.
  if (Error Failure = checkInterrupt())
    return Failure;
  if (Error Failure = repairResults())
    return Failure;

  decide(*Tuned);
  if (Error Failure = Runs.Program->install(Tuned->changesBuild() ? TunedBuild
                                                                  : PlainBuild))
    return Failure;
  if (Error Failure = writeProfile(ProfileFolder, Trained))
    return Failure;

  outs() << '\n';
  printTuning(outs(), *Tuned);
  outs() << formatv(
      "\n{0} is the {1} build, and {2} is its profile.\n", Build.Program,
      Tuned->changesBuild() ? "optimized" : "plain", ProfileFolder);
  if (Tuned->changesBuild())
    outs() << formatv("To keep the gain, build with `warpheat` before the "
                      "compiler, and:\n  {0}={1}\n",
                      ProfileVariable, quoted({absolutePath(ProfileFolder)}));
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
      "\n{0} is built for the CPU device, with the profile {1}.\n"
      "Nothing was timed. To learn what helps, run optimize on a GPU.\n",
      Build.Program, ProfileFolder);
  return Error::success();
}

Error Optimizer::run() {
  say("[1/{0}] building plainly, and running once", isTimed(Build) ? 4 : 3);
  if (Error Failure = Runs.Program->make(PlainBuild, {}))
    // Half a build for the CPU device is not the user's own.
    return joinErrors(std::move(Failure),
                      Build.onCpu() ? Runs.Program->undo() : Error::success());
  Error Failure = isTimed(Build) ? optimizeFromPlain() : optimizeUntimed();
  if (!Failure) {
    Runs.Program->keep();
    return Failure;
  }
  // The first failure is the one to tell.
  consumeError(repairResults());
  if (Error Stuck = Runs.Program->install(PlainBuild))
    return joinErrors(
        std::move(Failure),
        failure("{0} may be instrumented, so build it again ({1})",
                Build.Program, toString(std::move(Stuck))));
  Runs.Program->keep();
  return joinErrors(std::move(Failure),
                    failure("{0} is the plain build", Build.Program));
}

Error optimize(const Subject &Given, const OptimizeOptions &Options) {
  if (Error Failure = checkWritable(Options.ProfileFolder))
    return Failure;
  std::vector<Gpu> Gpus;
  const std::string HostDevice = hostDeviceIn(Given.Build.Compiler);
  if (Given.Build.onCpu() && isTimed(Given.Build)) {
    Gpus = {{"the CPU device, by a test's clock", "", "cpu"}};
  } else if (!Given.Build.onCpu() && !HostDevice.empty()) {
    Gpus = {{"OpenMP's host device", HostDevice, "host"}};
  } else if (!Given.Build.onCpu()) {
    if (Error Missing = findGpus().moveInto(Gpus))
      return failure("optimize times kernels, and there is {0}; --device cpu "
                     "trains without one",
                     toString(std::move(Missing)));
    if (Gpus.front().isNvidia())
      if (Error Failure = checkTimer())
        return Failure;
  }
  Expected<ScratchFolder> Scratch = ScratchFolder::create();
  if (!Scratch)
    return Scratch.takeError();
  return Optimizer(Given, Options, std::move(Gpus), *Scratch).run();
}

} // namespace warpheat

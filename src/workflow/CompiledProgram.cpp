#include "workflow/CompiledProgram.h"

using namespace llvm;

namespace warpheat {

Error CompiledProgram::makePlain(bool KeepsPtx) {
  if (Error Failure = makeFolder(ptxFolder()))
    return Failure;
  Recipe Plain;
  if (KeepsPtx)
    Plain.Options.PtxFolder = ptxFolder();
  return Runs.Program->make(PlainBuild, Plain);
}

/// Whatever keeps the library in front of the driver from working leaves the
/// slower way, which does without it.
Expected<KernelTimes> CompiledProgram::timeFirstRun(Experiment &Lab,
                                                    StringRef Target) {
  Expected<std::vector<std::string>> Kept = findFiles(ptxFolder(), ".ptx");
  if (!Kept)
    return Kept.takeError();
  Loaded = std::make_unique<LoadedProgram>(Runs.Commands, Runs.Program.get(),
                                           Scratch);
  Jobs.insert(SurveyBuild);
  std::optional<KernelTimes> Times;
  if (!Kept->empty() && !errorToBool(Loaded->makeSurvey()))
    Times = expectedToOptional(Lab.time(SurveyBuild));
  if (!Times || errorToBool(Loaded->readSurvey(Target, *Times)) ||
      !expectedToOptional(Loaded->Seen.addBuild(ptxFolder())).value_or(false))
    Loaded.reset();
  return Times ? std::move(*Times) : Lab.time(PlainBuild);
}

Expected<KernelTimes> CompiledProgram::survey(Experiment &Lab,
                                              StringRef Target) {
  Expected<KernelTimes> Times = timeFirstRun(Lab, Target);
  if (Times)
    append_range(Launched, make_first_range(*Times));
  return Times;
}

Recipe CompiledProgram::forLaunchedKernels(StringRef Build,
                                           LaunchOptions Options) const {
  Recipe How = {.Flags = {"-fprofile-generate-gpu"},
                .Options = std::move(Options)};
  for (const std::string &Kernel : Launched)
    How.Changes[Kernel] = Build;
  // What was recorded must be saved before that call.
  if (!Launched.empty())
    How.Changes["cudaDeviceReset"] = Build;
  return How;
}

Error CompiledProgram::makeCounting(StringRef Build, bool Divergence) {
  return Runs.Program->make(
      Build,
      forLaunchedKernels(Build, {.Heat = true, .Divergence = Divergence}));
}

Error CompiledProgram::run(StringRef Build, RunSettings Settings) {
  return Jobs.contains(Build) ? Loaded->run(Build, std::move(Settings))
                              : Runs.run(Build, std::move(Settings));
}

Expected<BuiltKernels> CompiledProgram::makeAndDescribe(StringRef Build,
                                                        Recipe How) {
  const std::string Folder = Scratch.file(Build + "-kernels");
  if (Error Failure = makeFolder(Folder))
    return Failure;
  How.Options.KernelsFolder = Folder;
  if (Error Failure = Runs.Program->make(Build, How))
    return Failure;
  Expected<std::vector<std::string>> Files =
      findFiles(Folder, BuiltKernelsSuffix);
  if (!Files)
    return Files.takeError();
  return readBuiltKernels(*Files);
}

/// Counters can change what occupancy queries answer, and so the launches.
Expected<BuiltKernels> CompiledProgram::makeRecording(StringRef Build) {
  if (!Loaded)
    return makeAndDescribe(
        Build, forLaunchedKernels(Build, {.OnlyLaunchFacts = true}));
  Jobs.insert(Build);
  return Loaded->makeRecording(Build);
}

Expected<BuiltKernels> CompiledProgram::makeWithProfile(StringRef Build,
                                                        const Profile &Contents,
                                                        VariantSet Which) {
  if (Loaded && Which != VariantSet::Chosen) {
    Jobs.insert(Build);
    return Loaded->makeWithProfile(Build, Contents, Which);
  }
  const std::string Folder = Scratch.file(Build + ".heat");
  if (Error Failure = writeProfile(Folder, Contents))
    return Failure;
  Recipe How = {.Flags = {"-fprofile-use-gpu=" + Folder},
                .Options = {.Variants = Which}};
  for (const auto &[Kernel, Wanted] :
       wantedVariants(Contents, deviceTargets(Contents).front(), Which))
    How.Changes[Kernel] = formatv("{0} {1}", Build, asJson(Wanted));
  if (Which == VariantSet::Trials)
    return makeAndDescribe(Build, How);
  if (Error Failure = Runs.Program->make(Build, How))
    return Failure;
  return BuiltKernels();
}

} // namespace warpheat

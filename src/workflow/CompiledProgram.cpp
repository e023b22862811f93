#include "workflow/CompiledProgram.h"

using namespace llvm;

namespace warpheat {

Error CompiledProgram::makePlain(bool KeepsPtx) {
  if (Error Failure = makeFolder(ptxFolder()))
    return Failure;
  BuildConfig Plain;
  if (KeepsPtx)
    Plain.Options.PtxFolder = ptxFolder();
  return Runs.Program->make(PlainBuild, Plain);
}

/// Times the first run, with the driver library if possible. If that library
/// cannot be used, Loaded ends up null, and each set of candidates needs a
/// build of its own, which is slower.
Expected<KernelTimes> CompiledProgram::timeFirstRun(Experiment &Session,
                                                    StringRef Target) {
  Expected<std::vector<std::string>> PtxFiles = findFiles(ptxFolder(), ".ptx");
  if (!PtxFiles)
    return PtxFiles.takeError();
  Loaded = std::make_unique<LoadedProgram>(Runs.Commands, Runs.Program.get(),
                                           Scratch);
  LoadedBuilds.insert(SurveyBuild);
  std::optional<KernelTimes> Times;
  if (!PtxFiles->empty() && !errorToBool(Loaded->makeSurvey()))
    Times = expectedToOptional(Session.time(SurveyBuild));
  if (!Times || errorToBool(Loaded->readSurvey(Target, *Times)) ||
      !expectedToOptional(Loaded->Surveyed.addBuild(ptxFolder()))
           .value_or(false))
    Loaded.reset();
  return Times ? std::move(*Times) : Session.time(PlainBuild);
}

Expected<KernelTimes> CompiledProgram::survey(Experiment &Session,
                                              StringRef Target) {
  Expected<KernelTimes> Times = timeFirstRun(Session, Target);
  if (Times)
    append_range(Launched, make_first_range(*Times));
  return Times;
}

BuildConfig CompiledProgram::forLaunchedKernels(StringRef Build,
                                                LaunchOptions Options) const {
  BuildConfig Config = {.Flags = {"-fprofile-generate-gpu"},
                        .Options = std::move(Options)};
  for (const std::string &Kernel : Launched)
    Config.Changes[Kernel] = Build;
  // Files that call cudaDeviceReset change too, since counts and launch facts
  // must be saved before that call.
  if (!Launched.empty())
    Config.Changes["cudaDeviceReset"] = Build;
  return Config;
}

Error CompiledProgram::makeInstrumented(StringRef Build, bool Divergence) {
  return Runs.Program->make(
      Build,
      forLaunchedKernels(Build, {.Heat = true, .Divergence = Divergence}));
}

Error CompiledProgram::run(StringRef Build, RunSettings Settings) {
  return LoadedBuilds.contains(Build) ? Loaded->run(Build, std::move(Settings))
                                      : Runs.run(Build, std::move(Settings));
}

Expected<BuiltKernels> CompiledProgram::makeAndDescribe(StringRef Build,
                                                        BuildConfig Config) {
  const std::string Folder = Scratch.file(Build + "-kernels");
  if (Error Failure = makeFolder(Folder))
    return Failure;
  Config.Options.KernelsFolder = Folder;
  if (Error Failure = Runs.Program->make(Build, Config))
    return Failure;
  Expected<std::vector<std::string>> Files =
      findFiles(Folder, BuiltKernelsSuffix);
  if (!Files)
    return Files.takeError();
  return readBuiltKernels(*Files);
}

/// This build has no counters, since they can change the results of occupancy
/// queries, and so the launches.
Expected<BuiltKernels> CompiledProgram::makeRecording(StringRef Build) {
  if (!Loaded)
    return makeAndDescribe(
        Build, forLaunchedKernels(Build, {.OnlyLaunchFacts = true}));
  LoadedBuilds.insert(Build);
  return Loaded->makeRecording(Build);
}

Expected<BuiltKernels> CompiledProgram::makeWithProfile(StringRef Build,
                                                        const Profile &Contents,
                                                        VariantSet Set) {
  if (Loaded && Set != VariantSet::Chosen) {
    LoadedBuilds.insert(Build);
    return Loaded->makeWithProfile(Build, Contents, Set);
  }
  const std::string Folder = Scratch.file(Build + ".heat");
  if (Error Failure = writeProfile(Folder, Contents))
    return Failure;
  BuildConfig Config = {.Flags = {"-fprofile-use-gpu=" + Folder},
                        .Options = {.Variants = Set}};
  for (const auto &[Kernel, KernelVariants] :
       variantsToBuild(Contents, deviceTargets(Contents).front(), Set))
    Config.Changes[Kernel] = formatv("{0} {1}", Build, asJson(KernelVariants));
  if (Set == VariantSet::Trials)
    return makeAndDescribe(Build, Config);
  if (Error Failure = Runs.Program->make(Build, Config))
    return Failure;
  return BuiltKernels();
}

} // namespace warpheat

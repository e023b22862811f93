#include "cli/CompiledProgram.h"

#include "launcher/Instrument.h"
#include "launcher/Variants.h"

using namespace llvm;

namespace warpheat {

Expected<BuiltKernels> CompiledProgram::makeAndDescribe(StringRef Build,
                                                        Recipe How) {
  const std::string Folder = Scratch.file(Build + "-kernels");
  if (Error Failure = makeFolder(Folder))
    return Failure;
  How.Variables[KernelsFolderVariable] = Folder;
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
  return makeAndDescribe(Build, {.Flags = {"-fprofile-generate-gpu"},
                                 .Options = {.CounterUpdate = NoCounters}});
}

Expected<BuiltKernels> CompiledProgram::makeWithProfile(StringRef Build,
                                                        const Profile &Contents,
                                                        VariantSet Which) {
  const std::string Folder = Scratch.file(Build + ".heat");
  if (Error Failure = writeProfile(Folder, Contents))
    return Failure;
  Recipe How = {.Flags = {"-fprofile-use-gpu=" + Folder}};
  if (Which == VariantSet::All) {
    How.Variables[BuildAllVariable] = "1";
    return makeAndDescribe(Build, How);
  }
  if (Which == VariantSet::Twins)
    How.Variables[BuildTwinsVariable] = "1";
  if (Error Failure = Runs.Program->make(Build, How))
    return Failure;
  return BuiltKernels();
}

} // namespace warpheat

#ifndef WARPHEAT_WORKFLOW_COMPILEDPROGRAM_H
#define WARPHEAT_WORKFLOW_COMPILEDPROGRAM_H

#include "tune/Experiment.h"
#include "workflow/LoadedProgram.h"
#include "workflow/Training.h"

namespace warpheat {

/// A program that the user's compiler or build command makes.
///
/// If nvcc has compiled its hot kernels, candidates are tried as they are for a
/// LoadedProgram: in side modules, which are loaded beside the plain program.
/// Only the winners are compiled in. Otherwise each set of candidates is a
/// build of its own.
class CompiledProgram final : public Program {
public:
  CompiledProgram(const UserProject &Project, const ScratchFolder &Scratch)
      : Runs(Project, Scratch), Scratch(Scratch) {}

  /// Makes the plain build. With \p KeepsPtx, it also saves nvcc's PTX.
  llvm::Error makePlain(bool KeepsPtx);
  /// Runs the program for the first time, and finds out whether side modules
  /// can be used. Returns the kernels' times. For \p Target, see Survey::read.
  llvm::Expected<KernelTimes> survey(Experiment &Session,
                                     llvm::StringRef Target);
  /// Makes a build that counts source lines in the kernels that survey saw
  /// launched, or in all kernels if survey was not called.
  llvm::Error makeInstrumented(llvm::StringRef Build, bool Divergence);

  llvm::Expected<BuiltKernels> makeRecording(llvm::StringRef Build) override;
  llvm::Expected<BuiltKernels> makeWithProfile(llvm::StringRef Build,
                                               const Profile &Contents,
                                               VariantSet Set) override;
  bool compilesVariantsIn() const override { return true; }
  llvm::Error run(llvm::StringRef Build, RunSettings Settings) override;
  void limitTime(unsigned Seconds) override {
    Runs.Commands.limitTime(Seconds);
  }

  Training Runs;

private:
  std::string ptxFolder() const { return Scratch.file("ptx"); }
  llvm::Expected<KernelTimes> timeFirstRun(Experiment &Session,
                                           llvm::StringRef Target);
  BuildConfig forLaunchedKernels(llvm::StringRef Build,
                                 LaunchOptions Options) const;
  /// Makes a build, and returns the compiler's descriptions of its kernels.
  llvm::Expected<BuiltKernels> makeAndDescribe(llvm::StringRef Build,
                                               BuildConfig Config);

  const ScratchFolder &Scratch;
  std::vector<std::string> Launched;
  /// This is null if side modules cannot be used.
  std::unique_ptr<LoadedProgram> Loaded;
  /// The names of the builds that Loaded makes and runs.
  llvm::StringSet<> LoadedBuilds;
};

} // namespace warpheat

#endif

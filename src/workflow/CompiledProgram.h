#ifndef WARPHEAT_WORKFLOW_COMPILEDPROGRAM_H
#define WARPHEAT_WORKFLOW_COMPILEDPROGRAM_H

#include "tune/Experiment.h"
#include "workflow/LoadedProgram.h"
#include "workflow/Training.h"

namespace warpheat {

/// A program that the user's compiler or build command makes.
///
/// If nvcc has compiled its hot kernels, candidates are tried as with no build:
/// in side modules, beside the plain program. Only the winners are built in.
/// Otherwise each set of candidates is a build of its own.
class CompiledProgram final : public Program {
public:
  CompiledProgram(const Subject &Given, const ScratchFolder &Scratch)
      : Runs(Given, Scratch), Scratch(Scratch) {}

  /// With \p KeepsPtx, nvcc's PTX is kept aside.
  llvm::Error makePlain(bool KeepsPtx);
  /// Makes the first run, and finds out whether side modules will do. \p Target
  /// is as for Survey::read.
  llvm::Expected<KernelTimes> survey(Experiment &Lab, llvm::StringRef Target);
  /// Makes a build that counts the lines of the kernels which that run has
  /// launched; or of all, if there was none.
  llvm::Error makeCounting(llvm::StringRef Build, bool Divergence);

  llvm::Expected<BuiltKernels> makeRecording(llvm::StringRef Build) override;
  llvm::Expected<BuiltKernels> makeWithProfile(llvm::StringRef Build,
                                               const Profile &Contents,
                                               VariantSet Which) override;
  bool compilesVariantsIn() const override { return true; }
  llvm::Error run(llvm::StringRef Build, RunSettings Settings) override;
  void limitTime(unsigned Seconds) override {
    Runs.Commands.limitTime(Seconds);
  }

  Training Runs;

private:
  std::string ptxFolder() const { return Scratch.file("ptx"); }
  llvm::Expected<KernelTimes> timeFirstRun(Experiment &Lab,
                                           llvm::StringRef Target);
  Recipe forLaunchedKernels(llvm::StringRef Build, LaunchOptions Options) const;
  /// Returns what the compiles say of their kernels.
  llvm::Expected<BuiltKernels> makeAndDescribe(llvm::StringRef Build,
                                               Recipe How);

  const ScratchFolder &Scratch;
  std::vector<std::string> Launched;
  /// Null if side modules will not do.
  std::unique_ptr<LoadedProgram> Loaded;
  /// The builds that are jobs of that.
  llvm::StringSet<> Jobs;
};

} // namespace warpheat

#endif

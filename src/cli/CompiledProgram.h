#ifndef WARPHEAT_CLI_COMPILEDPROGRAM_H
#define WARPHEAT_CLI_COMPILEDPROGRAM_H

#include "cli/Training.h"
#include "tune/Program.h"

namespace warpheat {

/// A program whose builds are made by the user's compiler or build command.
class CompiledProgram final : public Program {
public:
  CompiledProgram(const Subject &Given, const ScratchFolder &Scratch)
      : Runs(Given, Scratch), Scratch(Scratch) {}

  llvm::Expected<BuiltKernels> makeRecording(llvm::StringRef Build) override;
  llvm::Expected<BuiltKernels> makeWithProfile(llvm::StringRef Build,
                                               const Profile &Contents,
                                               VariantSet Which) override;
  llvm::Error run(llvm::StringRef Build, Environment Variables) override {
    return Runs.run(Build, std::move(Variables));
  }
  void limitTime(unsigned Seconds) override { Runs.limitTime(Seconds); }

  Training Runs;

private:
  /// Returns what the compiles say of their kernels.
  llvm::Expected<BuiltKernels> makeAndDescribe(llvm::StringRef Build,
                                               Recipe How);

  const ScratchFolder &Scratch;
};

} // namespace warpheat

#endif

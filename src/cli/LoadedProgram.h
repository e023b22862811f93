#ifndef WARPHEAT_CLI_LOADEDPROGRAM_H
#define WARPHEAT_CLI_LOADEDPROGRAM_H

#include "cli/DriverJobs.h"
#include "tune/Program.h"
#include "tune/Workload.h"

#include <set>

namespace warpheat {

/// Runs as the plain build does, and saves the modules that it uses.
constexpr llvm::StringLiteral SurveyBuild = "surveyed";

/// A program that is never compiled. Its builds are jobs for the library in
/// front of the driver, with variants of the PTX that it loads.
class LoadedProgram final : public Program {
public:
  /// \p Target is the GPU's, such as "sm_90".
  LoadedProgram(const Workload::Options &Commands, llvm::StringRef Target,
                const ScratchFolder &Scratch)
      : Commands(Commands, Scratch), Architecture(Target.split('_').second),
        Scratch(Scratch) {}

  llvm::Error makeSurvey();
  /// Takes in what a run of that build has saved, and the times of that run.
  llvm::Error readSurvey(const KernelTimes &Times);

  llvm::Expected<BuiltKernels> makeRecording(llvm::StringRef Build) override;
  llvm::Expected<BuiltKernels> makeWithProfile(llvm::StringRef Build,
                                               const Profile &Contents,
                                               VariantSet Which) override;
  llvm::Error run(llvm::StringRef Build, Environment Variables) override;
  void limitTime(unsigned Seconds) override { Commands.limitTime(Seconds); }

  /// Gives the user's cache the tables of that build, so that `warpheat run`
  /// finds them there. It is no fault if that fails.
  void cache(llvm::StringRef Build, const Profile &Contents) const;

private:
  struct UsedModule {
    /// The file that it came from.
    std::string Origin;
    /// The stable names of those that were launched.
    std::set<std::string> Kernels;
  };

  std::string folderOf(llvm::StringRef Build) const {
    return Scratch.file(Build + "-job");
  }
  /// Returns the paths of the images that have a kernel for which \p IsWanted
  /// holds.
  std::vector<std::string>
  imagesWith(llvm::function_ref<bool(const std::string &)> IsWanted) const;
  void sayWhatIsOutOfReach(llvm::ArrayRef<std::string> Images,
                           llvm::ArrayRef<codegen::CompiledTable> Tables) const;

  Workload Commands;
  const std::string Architecture;
  const ScratchFolder &Scratch;
  KernelTimes Plain;
  /// As in a TableOrder.
  std::vector<std::string> Exposed;
  /// The builds with variants.
  std::set<std::string> NotYetRun;
  /// By the path of the saved image.
  std::map<std::string, UsedModule> Used;
};

} // namespace warpheat

#endif

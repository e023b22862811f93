#ifndef WARPHEAT_WORKFLOW_LOADEDPROGRAM_H
#define WARPHEAT_WORKFLOW_LOADEDPROGRAM_H

#include "build/Builds.h"
#include "tune/Program.h"
#include "tune/Workload.h"
#include "workflow/DriverJobs.h"
#include "workflow/Survey.h"

#include <set>

namespace warpheat {

/// Runs as the plain build does, and saves the modules that it uses.
constexpr llvm::StringLiteral SurveyBuild = "surveyed";

/// A program that is not compiled again. Its builds are jobs for the library in
/// front of the driver, with variants of the PTX that it loads.
class LoadedProgram final : public Program {
public:
  /// \p Compiled has the plain build; it is null if the user has built that.
  LoadedProgram(Workload &Commands, Builds *Compiled,
                const ScratchFolder &Scratch)
      : Commands(Commands), Compiled(Compiled), Scratch(Scratch) {}

  llvm::Error makeSurvey();
  /// Takes in what a run of that build has saved, and the times of that run.
  /// \p Target is as for Survey::read.
  llvm::Error readSurvey(llvm::StringRef Target, const KernelTimes &Times);

  llvm::Expected<BuiltKernels> makeRecording(llvm::StringRef Build) override;
  llvm::Expected<BuiltKernels> makeWithProfile(llvm::StringRef Build,
                                               const Profile &Contents,
                                               VariantSet Which) override;
  bool compilesVariantsIn() const override { return false; }
  llvm::Error run(llvm::StringRef Build, RunSettings Settings) override;
  void limitTime(unsigned Seconds) override { Commands.limitTime(Seconds); }

  /// Gives the user's cache the tables of that build, so that `warpheat run`
  /// finds them there. It is no fault if that fails.
  void cache(llvm::StringRef Build, const Profile &Contents) const;

  Survey Seen;

private:
  std::string folderOf(llvm::StringRef Build) const {
    return Scratch.file(Build + "-job");
  }
  llvm::Error addJob(llvm::StringRef Build, abi::DriverMode Mode,
                     TableOrders Orders);
  /// Writes the job with all of its tables, so that no run waits for one.
  llvm::Expected<BuiltKernels> makeJob(llvm::StringRef Build,
                                       abi::DriverMode For,
                                       const codegen::TableOrder &Order);

  Workload &Commands;
  Builds *Compiled;
  const ScratchFolder &Scratch;
  std::unique_ptr<codegen::SideCompiler> Compiler;
  /// By build.
  std::map<std::string, DriverJob> Jobs;
  /// The builds with variants.
  std::set<std::string> NotYetRun;
};

} // namespace warpheat

#endif

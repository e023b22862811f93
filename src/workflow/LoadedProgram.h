#ifndef WARPHEAT_WORKFLOW_LOADEDPROGRAM_H
#define WARPHEAT_WORKFLOW_LOADEDPROGRAM_H

#include "build/Builds.h"
#include "tune/Program.h"
#include "tune/Workload.h"
#include "workflow/DriverJobs.h"
#include "workflow/Survey.h"

#include <set>

namespace warpheat {

/// The build that runs like the plain one, and saves the modules that it uses.
constexpr llvm::StringLiteral SurveyBuild = "surveyed";

/// A program that is not compiled again. Each of its builds is a job for the
/// driver library, with variants of the PTX that the program loads.
class LoadedProgram final : public Program {
public:
  /// \p Compiled holds the plain build. It is null if the user built the
  /// program.
  LoadedProgram(Workload &Commands, Builds *Compiled,
                const ScratchFolder &Scratch)
      : Commands(Commands), Compiled(Compiled), Scratch(Scratch) {}

  /// Makes SurveyBuild.
  llvm::Error makeSurvey();
  /// Reads what a run of SurveyBuild has saved. \p Times are from that run. For
  /// \p Target, see Survey::read.
  llvm::Error readSurvey(llvm::StringRef Target, const KernelTimes &Times);

  llvm::Expected<BuiltKernels> makeRecording(llvm::StringRef Build) override;
  llvm::Expected<BuiltKernels> makeWithProfile(llvm::StringRef Build,
                                               const Profile &Contents,
                                               VariantSet Set) override;
  bool compilesVariantsIn() const override { return false; }
  llvm::Error run(llvm::StringRef Build, RunSettings Settings) override;
  void limitTime(unsigned Seconds) override { Commands.limitTime(Seconds); }

  /// Copies a build's tables to the user's cache, where `warpheat run` finds
  /// them. Failures are ignored.
  void cache(llvm::StringRef Build, const Profile &Contents) const;

  Survey Surveyed;

private:
  std::string folderOf(llvm::StringRef Build) const {
    return Scratch.file(Build + "-job");
  }
  llvm::Error addJob(llvm::StringRef Build, abi::DriverMode Mode,
                     TableRequests Requests);
  /// Writes the job with all of its tables, so that no run waits for one.
  llvm::Expected<BuiltKernels> makeJob(llvm::StringRef Build,
                                       abi::DriverMode Mode,
                                       const codegen::TableRequest &Request);

  Workload &Commands;
  Builds *Compiled;
  const ScratchFolder &Scratch;
  std::unique_ptr<codegen::SideCompiler> Compiler;
  /// The job of each build, by the build's name.
  std::map<std::string, DriverJob> Jobs;
  /// The builds with variants that have not run yet.
  std::set<std::string> NotYetRun;
};

} // namespace warpheat

#endif

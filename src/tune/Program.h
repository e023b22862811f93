#ifndef WARPHEAT_TUNE_PROGRAM_H
#define WARPHEAT_TUNE_PROGRAM_H

#include "profile/BuiltKernels.h"
#include "profile/Wanted.h"
#include "tune/RunSettings.h"

namespace warpheat {

/// The build that the user has without Warpheat.
constexpr llvm::StringLiteral PlainBuild = "plain";

/// The user's program, in each of the forms that tuning needs. Such a *build*
/// is either compiled anew, or is the plain program with the library in front
/// of the driver and a job for that.
class Program {
public:
  virtual ~Program() = default;

  /// Makes a build that records launch facts. Returns its kernels.
  virtual llvm::Expected<BuiltKernels> makeRecording(llvm::StringRef Build) = 0;
  /// Makes a build with variants. For trials, it returns what became of each.
  virtual llvm::Expected<BuiltKernels> makeWithProfile(llvm::StringRef Build,
                                                       const Profile &Contents,
                                                       VariantSet Which) = 0;
  /// False if variants stay apart from each other and from the program's code.
  virtual bool compilesVariantsIn() const = 0;
  /// Runs the user's commands with that build.
  virtual llvm::Error run(llvm::StringRef Build, RunSettings Settings) = 0;
  /// From now on a command that takes longer is stopped, and fails.
  virtual void limitTime(unsigned Seconds) = 0;
};

} // namespace warpheat

#endif

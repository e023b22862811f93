#ifndef WARPHEAT_TUNE_PROGRAM_H
#define WARPHEAT_TUNE_PROGRAM_H

#include "profile/BuiltKernels.h"
#include "profile/VariantSet.h"
#include "tune/RunSettings.h"

namespace warpheat {

/// The build that the user has without Warpheat.
constexpr llvm::StringLiteral PlainBuild = "plain";

/// The user's program, in each of the forms that tuning needs. Such a *build*
/// is either recompiled, or is the plain program run with the driver library
/// and a job for that library.
class Program {
public:
  virtual ~Program() = default;

  /// Makes a build that records launch facts. Returns its kernels.
  virtual llvm::Expected<BuiltKernels> makeRecording(llvm::StringRef Build) = 0;
  /// Makes a build with variants. For trials, it returns which were built and
  /// which declined.
  virtual llvm::Expected<BuiltKernels> makeWithProfile(llvm::StringRef Build,
                                                       const Profile &Contents,
                                                       VariantSet Variants) = 0;
  /// Returns false if variants are compiled separately from each other and from
  /// the program's code.
  virtual bool compilesVariantsIn() const = 0;
  /// Runs the user's commands with that build.
  virtual llvm::Error run(llvm::StringRef Build, RunSettings Settings) = 0;
  /// Sets the time after which a command is killed and fails.
  virtual void limitTime(unsigned Seconds) = 0;
};

} // namespace warpheat

#endif

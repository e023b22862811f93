// Builds and runs the user's program, for both `optimize` and `cover`.

#ifndef WARPHEAT_WORKFLOW_TRAINING_H
#define WARPHEAT_WORKFLOW_TRAINING_H

#include "build/Builds.h"
#include "profile/Profile.h"
#include "tune/Workload.h"

namespace warpheat {

/// A program, and how to build and run it.
struct UserProject {
  BuildCommand Build;
  Workload::Options Commands;
};

class Training {
public:
  Training(const UserProject &Project, const ScratchFolder &Scratch)
      : Program(Builds::of(Project.Build, Scratch)),
        Commands(Project.Commands, Scratch), Scratch(Scratch) {}

  /// Installs the named build, and runs the user's commands.
  llvm::Error run(llvm::StringRef Build, RunSettings Settings = {});
  /// Runs an instrumented build, and prints the runtime's messages.
  llvm::Error runInstrumented(llvm::StringRef Build, RunSettings Settings = {});
  std::string rawFolder() const { return Scratch.file("raw"); }
  /// Returns a pattern for raw files that is compiled into the program, and
  /// that LLVM_PROFILE_FILE does not override.
  std::string fixedPattern() const;
  /// Returns the counts from runInstrumented, or an empty profile if there are
  /// none.
  llvm::Expected<Profile> counts() const;

  /// Returns true if the last run did not save its counts.
  bool lostCounts() const;

  const std::unique_ptr<Builds> Program;
  Workload Commands;

private:
  const ScratchFolder &Scratch;
};

} // namespace warpheat

#endif

// What `optimize` and `cover` have in common.

#ifndef WARPHEAT_WORKFLOW_TRAINING_H
#define WARPHEAT_WORKFLOW_TRAINING_H

#include "build/Builds.h"
#include "profile/Profile.h"
#include "tune/Workload.h"

namespace warpheat {

/// A program, and how to build and run it.
struct Subject {
  BuildCommand Build;
  Workload::Options Commands;
};

class Training {
public:
  Training(const Subject &Given, const ScratchFolder &Scratch)
      : Program(Builds::of(Given.Build, Scratch)),
        Commands(Given.Commands, Scratch), Scratch(Scratch) {}

  /// Installs the named build, and runs the user's commands.
  llvm::Error run(llvm::StringRef Build, RunSettings Settings = {});
  /// The same for a build with counters. Passes on the runtime's messages.
  llvm::Error runCounting(llvm::StringRef Build, Environment Variables = {});
  /// For a build whose counts must arrive whatever its environment is.
  std::string fixedPattern() const;
  /// What those runs have counted; empty if nothing.
  llvm::Expected<Profile> counts() const;

  /// True if the last run did not save its counts.
  bool lostCounts() const;

  const std::unique_ptr<Builds> Program;
  Workload Commands;

private:
  const ScratchFolder &Scratch;
};

} // namespace warpheat

#endif

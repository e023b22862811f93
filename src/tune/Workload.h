#ifndef WARPHEAT_TUNE_WORKLOAD_H
#define WARPHEAT_TUNE_WORKLOAD_H

#include "support/Files.h"
#include "tune/KernelTimes.h"

#include <optional>
#include <vector>

namespace warpheat {

/// The user's shell commands, which run the program and check its result.
class Workload {
public:
  struct Options {
    std::vector<std::string> Runs;
    /// The command that checks a run's result; empty for none.
    std::string Check;
    /// Every run must print what the first did.
    bool CompareOutput = false;
    /// Whether the runs print to this process's standard output.
    bool ShowsOutput = false;

    /// Returns the names of the options that check a run's result, or an empty
    /// string.
    std::string checks() const {
      if (Check.empty())
        return CompareOutput ? "--compare-output" : "";
      return CompareOutput ? "--check and --compare-output" : "--check";
    }
  };

  Workload(Options Commands, const ScratchFolder &Scratch)
      : Commands(std::move(Commands)), Scratch(Scratch) {}

  /// Runs the commands with \p Settings, and then the check, which is not timed
  /// and writes no profile.
  llvm::Error run(RunSettings Settings);
  /// Sets the time after which a command is killed and fails.
  void limitTime(unsigned Seconds) { TimeLimit = Seconds; }
  /// Returns what the last run wrote to standard error.
  const std::string &errors() const { return Errors; }

private:
  llvm::Expected<std::string> runOne(const std::string &Line,
                                     Environment Variables);

  Options Commands;
  const ScratchFolder &Scratch;
  std::optional<std::string> FirstOutput;
  std::string Errors;
  /// The limit in seconds; zero for none.
  unsigned TimeLimit = 0;
};

/// Calls \p Run unless the user has interrupted, and names the build in its
/// failure.
llvm::Error runBuild(llvm::StringRef Build,
                     llvm::function_ref<llvm::Error()> Run);

} // namespace warpheat

#endif

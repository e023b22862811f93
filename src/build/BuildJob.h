// What `optimize` and `cover` ask of the processes of one build: of each
// launcher, and of the library that --build preloads.

#ifndef WARPHEAT_BUILD_BUILDJOB_H
#define WARPHEAT_BUILD_BUILDJOB_H

#include "build/InterceptJob.h"
#include "launcher/LaunchOptions.h"
#include "support/JobFiles.h"
#include "support/Process.h"

namespace warpheat {

/// What a launcher in the build does with its compiler command.
enum class CompileMode : uint8_t {
  /// It compiles with the job's options.
  Direct,
  /// It also adds the job's flags, and goes through the store (build/Store.h).
  Stored,
  /// It ignores the job, and compiles as it would for the user.
  AsUser
};

struct BuildJob {
  CompileMode Mode = CompileMode::Direct;
  LaunchOptions Options;
  /// The flags that replace the build's own profile flags for device code.
  Command Flags;
  /// The folder that stores the outputs compiled with Flags.
  std::string Store;
  /// The folder in which each compile leaves a CompileRecord.
  std::string RecordsFolder;
  InterceptJobOf<JobValues> Intercept;

  void members(auto &Map) {
    Map("mode", Mode, {"direct", "stored", "as-user"});
    Options.members(Map);
    Map("flag", Flags);
    Map("store", Store);
    Map("records-folder", RecordsFolder);
    Intercept.members(Map);
  }
};

/// Runs a compiler command, following the BuildJob of the enclosing build if
/// there is one. \p Options come from the launcher's command line. Returns the
/// exit status.
llvm::Expected<int> launchInAnyBuild(const Command &Words,
                                     const LaunchOptions &Options);

} // namespace warpheat

#endif

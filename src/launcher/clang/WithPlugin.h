#ifndef WARPHEAT_LAUNCHER_CLANG_WITHPLUGIN_H
#define WARPHEAT_LAUNCHER_CLANG_WITHPLUGIN_H

#include "launcher/clang/Driver.h"

namespace warpheat {

/// A command for Clang's driver, and what the driver printed for it.
struct ListedCommand {
  Command Driver;
  JobListing Listing;
  /// The driver's exit status.
  int Status = 0;
};

/// Runs the command of a Clang that loads the plugin. \p OnSuccess is null
/// except in a --build. Returns the exit status.
llvm::Expected<int> compileWithPlugin(ListedCommand Listed,
                                      const ProfileFlags &Flags,
                                      const LaunchOptions &Options,
                                      const ScratchFolder &Scratch,
                                      CompileObserver OnSuccess);

} // namespace warpheat

#endif

// An object with gcov's counters, whichever compiler makes it.

#ifndef WARPHEAT_LAUNCHER_GCOV_OBJECT_H
#define WARPHEAT_LAUNCHER_GCOV_OBJECT_H

#include "launcher/LaunchOptions.h"
#include "profile/GcovCompile.h"
#include "support/Process.h"

namespace warpheat {

/// Returns the pattern for GcovCompile::Excluded. \p Words are the compile's
/// command.
std::string excludedFiles(const Command &Words, llvm::StringRef Source,
                          std::vector<std::string> SystemFolders,
                          llvm::ArrayRef<std::string> GeneratedFiles);

/// Makes the object's folder, and writes \p Record there. Call it before the
/// compile, so that `cover` also knows of a compile that fails.
llvm::Error startGcovObject(GcovCompile &Record, const LaunchOptions &Options);

struct GcovRuntime {
  /// The compiler's library that saves the counts.
  std::string Archive;
  /// The object's folder.
  std::string Folder;
  /// The user's own flags ask for a .gcda file.
  bool UserWantsCounts = false;
  /// The code that saves the counts on a signal must be added too, since
  /// nothing else adds it.
  bool CatchesSignals = false;

  /// Links the runtime into \p Object. On failure it removes the object, which
  /// a build tool would otherwise treat as up to date.
  llvm::Error addTo(const std::string &Object,
                    const ScratchFolder &Scratch) const;
};

} // namespace warpheat

#endif

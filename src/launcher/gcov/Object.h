// An object with gcov's counters, whichever compiler makes it.

#ifndef WARPHEAT_LAUNCHER_GCOV_OBJECT_H
#define WARPHEAT_LAUNCHER_GCOV_OBJECT_H

#include "launcher/LaunchOptions.h"
#include "profile/GcovCompile.h"
#include "support/Process.h"

namespace warpheat {

/// Returns the pattern for GcovCompile::Excluded. \p Words are the compile's.
std::string excludedFiles(const Command &Words, llvm::StringRef Source,
                          std::vector<std::string> SystemFolders,
                          llvm::ArrayRef<std::string> GeneratedFiles);

/// Makes the object's folder, and writes \p Record there. That comes before the
/// compile, so that `cover` also knows of one that fails.
llvm::Error startGcovObject(GcovCompile &Record, const LaunchOptions &Options);

struct GcovRuntime {
  /// The compiler's library that saves the counts.
  std::string Archive;
  /// The object's folder.
  std::string Folder;
  /// The user's own flags ask for a file of counts.
  bool IsUsers = false;
  /// Nothing else adds the code that saves the counts on a signal.
  bool CatchesSignals = false;

  /// Removes the object if it fails, or a build tool would take that for done.
  llvm::Error addTo(const std::string &Object,
                    const ScratchFolder &Scratch) const;
};

} // namespace warpheat

#endif

// What the launcher tells `cover` of an object with gcov's counters.

#ifndef WARPHEAT_PROFILE_GCOVCOMPILE_H
#define WARPHEAT_PROFILE_GCOVCOMPILE_H

#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace warpheat {

struct GcovCompile {
  /// The folder of abi/GcovFolder.h.
  std::string Folder;
  /// Absolute.
  std::string Source;
  /// Where the compiler ran.
  std::string WorkingFolder;
  /// Or else Clang compiled the object.
  bool IsGccs = false;
  /// Regular expressions for the files that are not the user's code, joined by
  /// semicolons, as -fprofile-exclude-files takes them.
  std::string Excluded;
  /// The user's command asks for optimization.
  bool IsOptimized = false;

  void members(auto &Map) {
    Map("folder", Folder);
    Map("source", Source);
    Map("working_folder", WorkingFolder);
    Map("gcc", IsGccs);
    Map("excluded", Excluded);
    Map("optimized", IsOptimized);
  }

  /// Writes it into its folder.
  llvm::Error write() const;
  /// Reads those of the folders below \p Parent.
  static llvm::Expected<std::vector<GcovCompile>>
  readAll(llvm::StringRef Parent);
};

} // namespace warpheat

#endif

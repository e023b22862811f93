// The record that the launcher leaves for `cover` about an object that has
// gcov's counters.

#ifndef WARPHEAT_PROFILE_GCOVCOMPILE_H
#define WARPHEAT_PROFILE_GCOVCOMPILE_H

#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace warpheat {

struct GcovCompile {
  /// The object's folder; see abi/GcovFolder.h.
  std::string Folder;
  /// The absolute path of the source file.
  std::string Source;
  /// Where the compiler ran.
  std::string WorkingFolder;
  /// Whether GCC compiled the object, rather than Clang.
  bool IsFromGcc = false;
  /// Regular expressions for the files that are not the user's code, joined by
  /// semicolons, as -fprofile-exclude-files takes them.
  std::string Excluded;
  /// Whether the user's command asks for optimization.
  bool IsOptimized = false;

  void members(auto &Map) {
    Map("folder", Folder);
    Map("source", Source);
    Map("working_folder", WorkingFolder);
    Map("gcc", IsFromGcc);
    Map("excluded", Excluded);
    Map("optimized", IsOptimized);
  }

  /// Writes this record into Folder.
  llvm::Error write() const;
  /// Reads the records in all folders below \p Parent.
  static llvm::Expected<std::vector<GcovCompile>>
  readAll(llvm::StringRef Parent);
};

} // namespace warpheat

#endif

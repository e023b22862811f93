// An option that names an output is easy to get wrong: `--lcov app.cu`. So an
// output replaces only what is missing, empty, or an earlier output of the same
// kind.

#ifndef WARPHEAT_SUPPORT_OUTPUTS_H
#define WARPHEAT_SUPPORT_OUTPUTS_H

#include "llvm/Support/Error.h"

namespace warpheat {

struct OutputKind {
  /// The kind's name in messages, such as "an lcov file".
  llvm::StringLiteral Name;
  /// Returns true if a file with these contents is an output of this kind.
  bool (*Recognizes)(llvm::StringRef Contents);
};

/// Returns true for `-`, a descriptor such as /dev/stdout, a terminal or a
/// pipe. Writing to those replaces nothing.
bool isStream(llvm::StringRef Path);

/// Fails unless the folder can be written to, or can be made. Messages name
/// \p Output as what cannot be written. Changes nothing.
llvm::Error checkFolder(llvm::StringRef Folder, llvm::StringRef Output);

/// Fails if writeOutput would, except for a full disk. Changes nothing.
llvm::Error checkOutput(llvm::StringRef Path, const OutputKind &Kind);

/// Writes a file atomically, and creates its folder. A symbolic link stays a
/// link, and a file keeps its permissions.
llvm::Error writeOutput(llvm::StringRef Path, const OutputKind &Kind,
                        llvm::StringRef Contents);

/// Makes other writers of the folder wait while this object lives. It does
/// nothing on a file system that cannot lock a folder.
class FolderLock {
public:
  explicit FolderLock(llvm::StringRef Folder);
  FolderLock(const FolderLock &) = delete;
  ~FolderLock();

private:
  const int Descriptor;
};

} // namespace warpheat

#endif

#ifndef WARPHEAT_SUPPORT_FILES_H
#define WARPHEAT_SUPPORT_FILES_H

#include "llvm/Support/Chrono.h"
#include "llvm/Support/Error.h"

#include <optional>
#include <string>
#include <vector>

namespace warpheat {

/// The size of the largest file that readFile accepts.
constexpr uint64_t MaxFileBytes = uint64_t{4} << 30;
/// Marks the name of a temporary file that will be renamed into place.
constexpr char StagedInfix[] = ".warpheat-";

std::string joinPath(llvm::StringRef Folder, const llvm::Twine &Name);

std::string absolutePath(llvm::StringRef Path);
/// Returns the absolute path, without "." or "..".
std::string normalPath(llvm::StringRef Path);
/// Returns the path relative to the current folder if it lies below that
/// folder, and otherwise unchanged.
llvm::StringRef shortPath(llvm::StringRef Absolute);

/// Returns where a chain of symbolic links ends, even if nothing is there.
std::string followLinks(llvm::StringRef Path);
/// Returns the descriptor that a name such as `-` or /dev/stdout stands for.
std::optional<int> descriptorNamed(llvm::StringRef Path);

/// Makes a symbolic link in \p Folder, unless that has the name already.
llvm::Error addLink(llvm::StringRef Folder, llvm::StringRef Name,
                    llvm::StringRef To);
/// Creates the folder and its parents, unless they exist.
llvm::Error makeFolder(llvm::StringRef Path);
/// Copies a file atomically, with its permissions.
llvm::Error copyFile(const std::string &From, const std::string &To);
llvm::Expected<std::string> readFile(llvm::StringRef Path);
/// Writes a file atomically, keeping its permissions and any symbolic link to
/// it. Use support/Outputs.h for a path that the user gave.
llvm::Error writeFile(llvm::StringRef Path, llvm::StringRef Contents);

/// Returns when a regular file was last modified, or the epoch for anything
/// else.
llvm::sys::TimePoint<> modificationTime(const llvm::Twine &Path);

/// Returns the names in \p Folder, or none if it cannot be listed.
std::vector<std::string> namesInFolder(llvm::StringRef Folder);
/// Returns the sorted paths, at any depth below \p Folder, that end in
/// \p Suffix.
llvm::Expected<std::vector<std::string>> findFiles(llvm::StringRef Folder,
                                                   llvm::StringRef Suffix);

/// Returns the path of this program.
std::string warpheatPath();
/// Returns the path of a file that was built or installed with this program.
std::string libraryPath(llvm::StringRef Name);

/// A temporary folder, removed with all that it holds. Its path is safe in a
/// shell command, in LD_PRELOAD and in LLVM_PROFILE_FILE, whatever TMPDIR is.
class ScratchFolder {
public:
  static llvm::Expected<ScratchFolder> create();
  ScratchFolder(ScratchFolder &&Other) noexcept
      : Folder(std::exchange(Other.Folder, {})), Path(std::move(Other.Path)) {}
  ~ScratchFolder();

  const std::string &path() const { return Path; }
  std::string file(const llvm::Twine &Name) const {
    return joinPath(Path, Name);
  }
  /// Returns a link in this folder to libraryPath(Name). The library's own path
  /// may contain a space, which LD_PRELOAD does not allow.
  std::string library(llvm::StringRef Name) const;

private:
  explicit ScratchFolder(llvm::StringRef Folder)
      : Folder(Folder), Path(Folder) {}
  std::string Folder;
  /// Folder itself, or a link to it if its path has special characters.
  std::string Path;
};

} // namespace warpheat

#endif

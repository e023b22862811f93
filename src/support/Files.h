#ifndef WARPHEAT_SUPPORT_FILES_H
#define WARPHEAT_SUPPORT_FILES_H

#include "llvm/Support/Chrono.h"
#include "llvm/Support/Error.h"

#include <optional>
#include <string>
#include <vector>

namespace warpheat {

/// Of a file that is read whole.
constexpr uint64_t MaxFileBytes = uint64_t{4} << 30;
/// In the name of a file that has yet to take its place.
constexpr char StagedInfix[] = ".warpheat-";

std::string joinPath(llvm::StringRef Folder, const llvm::Twine &Name);

std::string absolutePath(llvm::StringRef Path);
/// Absolute, and without "." or "..".
std::string normalPath(llvm::StringRef Path);
/// From the current folder, if it lies below that.
llvm::StringRef shortPath(llvm::StringRef Absolute);

/// Returns where a chain of symbolic links ends, even if nothing is there.
std::string followLinks(llvm::StringRef Path);
/// Returns the descriptor that a name such as `-` or /dev/stdout stands for.
std::optional<int> descriptorNamed(llvm::StringRef Path);

/// With its parents, unless it is there.
llvm::Error makeFolder(llvm::StringRef Path);
/// With the permissions, and whole or not at all.
llvm::Error copyFile(const std::string &From, const std::string &To);
llvm::Expected<std::string> readFile(llvm::StringRef Path);
/// Writes a file whole or not at all, keeping its permissions and any symbolic
/// link to it. For a path that the user gave, see support/Outputs.h.
llvm::Error writeFile(llvm::StringRef Path, llvm::StringRef Contents);

/// Of a regular file; else the start of 1970.
llvm::sys::TimePoint<> changeTime(const llvm::Twine &Path);

/// Returns the names in \p Folder, or none if it cannot be listed.
std::vector<std::string> namesInFolder(llvm::StringRef Folder);
/// The files at any depth below \p Folder whose names end in \p Suffix, sorted.
llvm::Expected<std::vector<std::string>> findFiles(llvm::StringRef Folder,
                                                   llvm::StringRef Suffix);

/// This program.
std::string warpheatPath();
/// A file that was built or installed with this program.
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
  /// A link here to libraryPath(Name), which may have a space. LD_PRELOAD
  /// cannot.
  std::string library(llvm::StringRef Name) const;

private:
  explicit ScratchFolder(llvm::StringRef Folder)
      : Folder(Folder), Path(Folder) {}
  std::string Folder;
  /// The same, or a link to it that has a plainer name.
  std::string Path;
};

} // namespace warpheat

#endif

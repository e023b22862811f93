// Two commands that build in one place would run each other's programs. So each
// claims the files and folders that it builds, and waits while another has
// them.
//
// A claim is a lock on one byte of a folder. That leaves no file in the user's
// tree, ends with the process however that dies, and does not depend on the
// user or on TMPDIR. A folder can take only read locks, which do not exclude
// each other; so a command sets its own lock, looks for others, and steps back
// if there are any. The byte's offset says what is claimed, and by whom. That
// lets a command ignore the claims of one whose --run or --build started it.

#ifndef WARPHEAT_BUILD_CLAIMS_H
#define WARPHEAT_BUILD_CLAIMS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FileSystem/UniqueID.h"

#include <atomic>
#include <map>
#include <optional>
#include <set>
#include <thread>

namespace warpheat {

/// A path names one file, or with a slash at its end, every file in a folder.
class Claims {
public:
  Claims();
  Claims(const Claims &) = delete;
  ~Claims();

  /// Waits until it has all of \p Paths, and holds none of them until then.
  llvm::Error take(llvm::ArrayRef<std::string> Paths);
  /// Returns how many enclosing commands have claimed this very file.
  unsigned depth(llvm::StringRef Path);
  /// From now on, takes the claims that the processes of a build ask for in the
  /// folder \p Requests; see build/intercept/Requests.h.
  llvm::Error serve(const std::string &Requests);

private:
  /// Identifies a command.
  using Owner = int64_t;

  struct OpenFolder {
    int Descriptor = -1;
    /// The claims that this command has in it.
    std::set<int64_t> Slots = {};
  };

  OpenFolder *openFolder(llvm::StringRef Path);
  std::optional<Owner> tryTake(llvm::StringRef Path);
  void release();
  llvm::Error waitFor(Owner Holder, llvm::StringRef Path);
  void answer(const std::string &Requests);

  const Owner Self;
  /// This command, and those that it is nested in.
  std::set<Owner> Family;
  std::map<llvm::sys::fs::UniqueID, OpenFolder> Folders;
  /// The root folder, whose locks say which command waits for which.
  const int Waits;
  std::set<Owner> Announced;
  /// A locked file that tells the build that this command is alive.
  int Presence = -1;
  std::atomic<bool> IsEnding = false;
  std::thread Server;
};

} // namespace warpheat

#endif

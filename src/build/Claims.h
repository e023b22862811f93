// Two commands that build in one place would run each other's programs. So each
// claims the files and folders that it builds, and waits while another has
// them.
//
// A claim is a lock on one byte of a folder. Such a lock leaves no file in the
// user's tree, ends with the process however it dies, and does not depend on
// the user or on TMPDIR. A folder allows only read locks, which do not exclude
// each other; so a command sets its own lock, looks for others, and backs off
// if there are any. The byte's offset encodes what is claimed, and by whom.
// That lets a command ignore the claims of the command whose --run or --build
// started it.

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

/// The claims of this command. A path names one file or, if it ends in a slash,
/// every file in a folder.
class Claims {
public:
  Claims();
  Claims(const Claims &) = delete;
  ~Claims();

  /// Waits until all of \p Paths can be claimed, and holds no claim meanwhile.
  llvm::Error acquire(llvm::ArrayRef<std::string> Paths);
  /// Returns how many enclosing commands have claimed this very file.
  unsigned depth(llvm::StringRef Path);
  /// Starts a thread that acquires the claims which a build's processes request
  /// in the folder \p Requests; see build/intercept/Requests.h.
  llvm::Error serve(const std::string &Requests);

private:
  /// Identifies a command.
  using Owner = int64_t;

  struct OpenFolder {
    int Descriptor = -1;
    /// The buckets that this command has claimed in the folder.
    std::set<int64_t> Buckets = {};
  };

  OpenFolder *openFolder(llvm::StringRef Path);
  std::optional<Owner> tryAcquire(llvm::StringRef Path);
  void release();
  llvm::Error waitFor(Owner Holder, llvm::StringRef Path);
  void answerRequests(const std::string &Requests);

  const Owner Self;
  std::set<Owner> SelfAndAncestors;
  std::map<llvm::sys::fs::UniqueID, OpenFolder> Folders;
  /// A descriptor of the root folder, whose locks record which command waits
  /// for which.
  const int Waits;
  /// The holders for which a "waiting" message has been printed.
  std::set<Owner> Announced;
  /// A locked file, which shows the build that this command is still alive.
  int Presence = -1;
  std::atomic<bool> IsStopping = false;
  std::thread Server;
};

} // namespace warpheat

#endif

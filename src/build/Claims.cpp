#include "build/Claims.h"

#include "build/InterceptJob.h"
#include "support/Files.h"
#include "support/Messages.h"
#include "support/Signals.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/xxhash.h"

#include <climits>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

using namespace llvm;
using namespace std::chrono_literals;

namespace warpheat {

// A claim locks the byte at Bucket * NumOwners + Owner, where the bucket is a
// hash of the file's name. A wait locks the byte at FirstWait + Waiter *
// NumOwners + Holder.
static constexpr int64_t NumOwners = int64_t{1} << 31;
static constexpr int64_t NumBuckets = int64_t{1} << 30;
static constexpr int64_t WholeFolder = 0;
static constexpr int64_t FirstWait = NumBuckets * NumOwners;
static constexpr int64_t NumProcessIds = int64_t{1} << 22;
/// Each open folder needs a file descriptor, and the limit may be only 1,024.
static constexpr size_t MaxFolders = 512;

/// Returns a number for a process. It includes the PID namespace, since process
/// ids repeat between containers that share a tree.
static int64_t ownerOf(pid_t Process) {
  sys::fs::UniqueID PidNamespace(0, 0);
  std::ignore = sys::fs::getUniqueID("/proc/self/ns/pid", PidNamespace);
  return static_cast<int64_t>(
      ((PidNamespace.getFile() * NumProcessIds) + Process) % NumOwners);
}

static int64_t bucketOf(StringRef Path) {
  const StringRef Name = Path.rsplit('/').second;
  return Name.empty()
             ? WholeFolder
             : 1 + static_cast<int64_t>(xxh3_64bits(Name) % (NumBuckets - 1));
}

/// Locks or unlocks a range of bytes. A length of 0 extends to the end.
static void setLock(int File, short LockType, int64_t Start, int64_t Length) {
  struct flock Lock = {.l_type = LockType, .l_start = Start, .l_len = Length};
  fcntl(File, F_OFD_SETLK, &Lock);
}

/// Returns the offsets in [Begin, End) that other descriptors have locked.
static std::vector<int64_t> lockedOffsets(int File, int64_t Begin,
                                          int64_t End) {
  struct flock Lock = {
      .l_type = F_WRLCK, .l_start = Begin, .l_len = End - Begin};
  if (Begin >= End || fcntl(File, F_OFD_GETLK, &Lock) != 0 ||
      Lock.l_type == F_UNLCK || Lock.l_len == 0)
    return {};
  std::vector<int64_t> Offsets = lockedOffsets(File, Begin, Lock.l_start);
  Offsets.push_back(Lock.l_start);
  append_range(Offsets, lockedOffsets(File, Lock.l_start + Lock.l_len, End));
  return Offsets;
}

Claims::Claims()
    : Self(ownerOf(getpid())), SelfAndAncestors{Self},
      Waits(open("/", O_RDONLY | O_CLOEXEC)) {
  for (const pid_t Ancestor : ancestors())
    SelfAndAncestors.insert(ownerOf(Ancestor));
}

Claims::~Claims() {
  IsStopping = true;
  if (Server.joinable())
    Server.join();
  release();
  close(Waits);
  close(Presence);
}

void Claims::release() {
  for (const OpenFolder &Folder : make_second_range(Folders))
    close(Folder.Descriptor);
  Folders.clear();
}

static std::string folderOf(StringRef Path) {
  return Path.rsplit('/').first.str() + "/";
}

/// Returns null if the folder cannot be opened. A claim in it then counts as
/// granted, as it does on a file system without locks.
Claims::OpenFolder *Claims::openFolder(StringRef Path) {
  sys::fs::UniqueID Identity;
  if (sys::fs::getUniqueID(folderOf(Path), Identity))
    return nullptr;
  if (Folders.contains(Identity))
    return &Folders[Identity];
  // A configure step makes and removes a folder for each of its probes.
  std::erase_if(Folders, [](const auto &Entry) {
    sys::fs::file_status Status;
    return !sys::fs::status(Entry.second.Descriptor, Status) &&
           Status.getLinkCount() == 0 && close(Entry.second.Descriptor) == 0;
  });
  if (Folders.size() == MaxFolders)
    return nullptr;
  return &(
      Folders[Identity] = {open(folderOf(Path).c_str(), O_RDONLY | O_CLOEXEC)});
}

/// Tries to claim \p Path. Returns the command that holds a conflicting claim,
/// or nothing on success.
std::optional<Claims::Owner> Claims::tryAcquire(StringRef Path) {
  OpenFolder *Folder = openFolder(Path);
  const int64_t Bucket = bucketOf(Path);
  if (!Folder || Folder->Buckets.contains(Bucket) ||
      Folder->Buckets.contains(WholeFolder))
    return std::nullopt;
  setLock(Folder->Descriptor, F_RDLCK, (Bucket * NumOwners) + Self, 1);
  for (const int64_t Offset : lockedOffsets(Folder->Descriptor, 0, FirstWait))
    if (!SelfAndAncestors.contains(Offset % NumOwners) &&
        (Bucket == WholeFolder ||
         is_contained({WholeFolder, Bucket}, Offset / NumOwners))) {
      setLock(Folder->Descriptor, F_UNLCK, (Bucket * NumOwners) + Self, 1);
      return Offset % NumOwners;
    }
  Folder->Buckets.insert(Bucket);
  return std::nullopt;
}

/// Records that this command and its ancestors wait for \p Holder. Fails on a
/// deadlock: if \p Holder waits for one of them, directly or not.
Error Claims::waitFor(Owner Holder, StringRef Path) {
  std::vector<Owner> Awaited = {Holder};
  for (size_t I = 0; I < Awaited.size(); ++I) {
    if (SelfAndAncestors.contains(Awaited[I]))
      return failure(
          "another warpheat command (process {0}) is building in {1}, "
          "and waits for this one; run them one after the other",
          Holder % NumProcessIds, normalPath(folderOf(Path)));
    const int64_t First = FirstWait + (Awaited[I] * NumOwners);
    for (const int64_t Offset : lockedOffsets(Waits, First, First + NumOwners))
      if (!is_contained(Awaited, Offset - First))
        Awaited.push_back(Offset - First);
  }
  for (const Owner Waiter : SelfAndAncestors)
    setLock(Waits, F_RDLCK, FirstWait + (Waiter * NumOwners) + Holder, 1);
  if (Announced.insert(Holder).second)
    say("waiting for another warpheat command (process {0}), which is building "
        "in {1}",
        Holder % NumProcessIds, normalPath(folderOf(Path)));
  return Error::success();
}

Error Claims::acquire(ArrayRef<std::string> Paths) {
  while (true) {
    setLock(Waits, F_UNLCK, 0, 0);
    std::optional<Owner> Holder;
    const std::string *Busy = find_if(Paths, [&](StringRef Path) {
      Holder = tryAcquire(absolutePath(Path));
      return Holder.has_value();
    });
    if (!Holder)
      return Error::success();
    release();
    if (Error Failure =
            joinErrors(checkInterrupt(), waitFor(*Holder, absolutePath(*Busy))))
      return Failure;
    // The delay is random, since two commands that start together may both back
    // off.
    std::this_thread::sleep_for(20ms +
                                1ms * (sys::Process::GetRandomNumber() % 80));
  }
}

unsigned Claims::depth(StringRef Path) {
  const std::string Absolute = absolutePath(Path);
  const int64_t First = bucketOf(Absolute) * NumOwners;
  const OpenFolder *Folder = openFolder(Absolute);
  if (!Folder)
    return 0;
  return count_if(lockedOffsets(Folder->Descriptor, First, First + NumOwners),
                  [&](int64_t Offset) {
                    return SelfAndAncestors.contains(Offset - First);
                  });
}

void Claims::answerRequests(const std::string &Requests) {
  setLock(Waits, F_UNLCK, 0, 0);
  for (const std::string &Request :
       expectedToOptional(findFiles(Requests, RequestSuffix))
           .value_or(std::vector<std::string>())) {
    const std::string Path = expectedToOptional(readFile(Request)).value_or("");
    if (const std::optional<Owner> Holder = tryAcquire(Path)) {
      Error Deadlock = waitFor(*Holder, Path);
      if (!Deadlock)
        continue;
      setLock(Waits, F_UNLCK, 0, 0);
      consumeError(writeFile(joinPath(Requests, RefusalName),
                             toString(std::move(Deadlock))));
    }
    std::ignore = sys::fs::remove(Request);
  }
}

Error Claims::serve(const std::string &Requests) {
  if (Error Failure = makeFolder(Requests))
    return Failure;
  char Host[HOST_NAME_MAX + 1] = "";
  gethostname(Host, HOST_NAME_MAX);
  const std::string Path = joinPath(Requests, Twine(PresencePrefix) + Host);
  Presence = open(Path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  // If this file is missing, the build requests no claims.
  if (flock(Presence, LOCK_EX) != 0)
    std::ignore = sys::fs::remove(Path);
  Server = std::thread([this, Requests] {
    for (; !IsStopping; std::this_thread::sleep_for(10ms))
      answerRequests(Requests);
  });
  return Error::success();
}

} // namespace warpheat

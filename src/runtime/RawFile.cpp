#include "runtime/RawFile.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace warpheat::runtime {

using abi::RawImageStart;

/// The same in every shared library of a process, though each has a runtime of
/// its own. The kernel's random bytes also seed the stack guard, so only a
/// digest of them leaves the process.
static uint64_t processStamp() {
  uint64_t Random[2];
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the C library's interface.
  memcpy(Random, reinterpret_cast<void *>(getauxval(AT_RANDOM)),
         sizeof(Random));
  return (static_cast<uint64_t>(getpid()) << 32) |
         ((Random[0] * Random[1]) >> 32);
}

static void makeParentFolders(FileName Name) {
  for (char *Slash = strchr(Name.Path + 1, '/'); Slash;
       Slash = strchr(Slash + 1, '/')) {
    *Slash = '\0';
    mkdir(Name.Path, 0777);
    *Slash = '/';
  }
}

/// Repeats \p Transfer, a read or a write, until all of \p Bytes have moved.
template <typename Call>
static const char *transferAll(Call Transfer, int Descriptor,
                               const Buffer &Bytes) {
  for (size_t Done = 0; Done < Bytes.size();) {
    const ssize_t Moved =
        Transfer(Descriptor, Bytes.at(Done), Bytes.size() - Done);
    if (Moved > 0)
      Done += Moved;
    else if (Moved == 0)
      return "the file changed while it was locked";
    else if (errno != EINTR)
      return strerror(errno);
  }
  return nullptr;
}

RawFile::~RawFile() {
  if (Placeholder)
    unlink(Name.Path);
  if (Descriptor >= 0)
    close(Descriptor);
}

const char *RawFile::lock() {
  makeParentFolders(Name);
  for (;;) {
    Descriptor = ::open(Name.Path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (Descriptor < 0)
      return strerror(errno);
    while (flock(Descriptor, LOCK_EX) != 0)
      if (errno != EINTR)
        return strerror(errno);

    // Whoever held the lock before may have put a new file in this one's place.
    struct stat Locked = {};
    struct stat Named = {};
    if (fstat(Descriptor, &Locked) != 0)
      return strerror(errno);
    if (stat(Name.Path, &Named) == 0 && Named.st_ino == Locked.st_ino) {
      Placeholder = Locked.st_size == 0;
      return Images.grow(Locked.st_size) ? nullptr : strerror(ENOMEM);
    }
    close(Descriptor);
  }
}

bool RawFile::holdsWholeImages() const {
  for (size_t Offset = 0; Offset < Images.size();) {
    const size_t Left = Images.size() - Offset;
    if (Left < sizeof(RawImageStart))
      return false;
    const uint64_t Size = Images.at<RawImageStart>(Offset)->ImageSize;
    if (Size < sizeof(RawImageStart) || Size > Left || Size % 8 != 0)
      return false;
    Offset += Size;
  }
  return true;
}

const char *RawFile::open() {
  if (const char *Failure = lock())
    return Failure;
  if (const char *Failure = transferAll(::read, Descriptor, Images))
    return Failure;

  const bool Whole = holdsWholeImages();
  if (Name.Pooled)
    return Whole ? nullptr : "it is damaged, so remove it and run again";
  if (!Whole || (Images.size() != 0 &&
                 Images.at<RawImageStart>()->Process != processStamp()))
    Images.clear();
  return nullptr;
}

const char *RawFile::add(const ModuleCounts &Counts) {
  const RawImageStart &Blank = Counts.blankImage();
  for (size_t Offset = 0; Offset < Images.size();) {
    const auto *Image = Images.at<RawImageStart>(Offset);
    if (Image->Magic != Blank.Magic || Image->Version != Blank.Version)
      return "it holds another kind of counters, so build all files with the "
             "same profile flags and remove it";
    if (Image->LayoutHash == Blank.LayoutHash &&
        Image->ImageSize == Blank.ImageSize) {
      Counts.addTo(Images.at(Offset));
      return nullptr;
    }
    Offset += Image->ImageSize;
  }

  char *Added = Images.grow(Blank.ImageSize);
  if (!Added)
    return strerror(ENOMEM);
  memcpy(Added, &Blank, Blank.ImageSize);
  reinterpret_cast<RawImageStart *>(Added)->Process = processStamp();
  Counts.addTo(Added);
  return nullptr;
}

const char *RawFile::save() {
  // The lock makes this name ours.
  char Staged[sizeof(Name.Path) + sizeof(".new")];
  (void)snprintf(Staged, sizeof(Staged), "%s.new", Name.Path);
  const int Out =
      ::open(Staged, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (Out < 0)
    return strerror(errno);

  const char *Failure = transferAll(::write, Out, Images);
  if (close(Out) != 0 && !Failure)
    Failure = strerror(errno);
  if (!Failure && rename(Staged, Name.Path) != 0)
    Failure = strerror(errno);
  if (Failure)
    unlink(Staged);
  else
    Placeholder = false;
  return Failure;
}

} // namespace warpheat::runtime

// A program may have globals named `read`, `close` or `flock`, which would take
// the C library's place. So the runtime calls nothing whose name is a common
// word.

#include "runtime/RawFile.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/auxv.h>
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

RawFile::~RawFile() {
  if (Placeholder)
    (void)remove(Name.Path);
  if (File)
    (void)fclose(File);
}

const char *RawFile::lock() {
  makeParentFolders(Name);
  for (;;) {
    File = fopen(Name.Path, "a+e");
    if (!File)
      return strerror(errno);
    const struct flock Whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    while (fcntl(fileno(File), F_OFD_SETLKW, &Whole) != 0)
      if (errno != EINTR)
        return strerror(errno);

    // Whoever held the lock before may have put a new file in this one's place.
    struct stat Locked = {};
    struct stat Named = {};
    if (fstat(fileno(File), &Locked) != 0)
      return strerror(errno);
    if (fstatat(AT_FDCWD, Name.Path, &Named, 0) == 0 &&
        Named.st_ino == Locked.st_ino) {
      Placeholder = Locked.st_size == 0;
      return Images.grow(Locked.st_size) ? nullptr : strerror(ENOMEM);
    }
    (void)fclose(File);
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
  if (fseek(File, 0, SEEK_SET) != 0 ||
      fread(Images.at(), 1, Images.size(), File) != Images.size())
    return strerror(errno);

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
  FILE *Out = fopen(Staged, "we");
  if (!Out)
    return strerror(errno);

  const char *Failure = nullptr;
  if (fwrite(Images.at(), 1, Images.size(), Out) != Images.size())
    Failure = strerror(errno);
  if (fclose(Out) != 0 && !Failure)
    Failure = strerror(errno);
  if (!Failure && rename(Staged, Name.Path) != 0)
    Failure = strerror(errno);
  if (Failure)
    (void)remove(Staged);
  else
    Placeholder = false;
  return Failure;
}

} // namespace warpheat::runtime

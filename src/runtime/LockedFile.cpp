// A program may have globals named `read`, `close` or `flock`, which would take
// the C library's place. So the runtime calls nothing whose name is a common
// word.

#include "runtime/LockedFile.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

namespace warpheat::runtime {

/// The kernel's random bytes also seed the stack guard, so only a digest of
/// them leaves the process.
uint64_t processStamp() {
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

LockedFile::~LockedFile() {
  if (Placeholder)
    (void)remove(Name.Path);
  if (File)
    (void)fclose(File);
}

const char *LockedFile::lock() {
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
      Size = Locked.st_size;
      return fseek(File, 0, SEEK_SET) == 0 ? nullptr : strerror(errno);
    }
    (void)fclose(File);
  }
}

} // namespace warpheat::runtime

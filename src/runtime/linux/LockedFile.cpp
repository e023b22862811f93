#include "runtime/LockedFile.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace warpheat::runtime {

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
    const struct flock WholeFile = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    while (fcntl(fileno(File), F_OFD_SETLKW, &WholeFile) != 0)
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
      return nullptr;
    }
    (void)fclose(File);
  }
}

const char *LockedFile::readStart(char *To, size_t Bytes) const {
  return fseek(File, 0, SEEK_SET) == 0 && fread(To, 1, Bytes, File) == Bytes
             ? nullptr
             : strerror(errno);
}

const char *LockedFile::append(size_t Kept, const Buffer &Added) {
  const int Descriptor = fileno(File);
  const auto End = static_cast<off_t>(Kept);
  errno = ENOSPC;
  if (ftruncate(Descriptor, End) == 0 &&
      pwrite(Descriptor, Added.at(), Added.size(), End) ==
          static_cast<ssize_t>(Added.size())) {
    keep();
    return nullptr;
  }
  const char *Failure = strerror(errno);
  return ftruncate(Descriptor, End) == 0 ? Failure : strerror(errno);
}

const char *LockedFile::replace(const Buffer &Contents) {
  // Only the holder of the lock uses this name.
  const SuffixedName Staged(Name, ".new");
  FILE *Out = fopen(Staged.Path, "we");
  if (!Out)
    return strerror(errno);

  const char *Failure = nullptr;
  if (fwrite(Contents.at(), 1, Contents.size(), Out) != Contents.size())
    Failure = strerror(errno);
  if (fclose(Out) != 0 && !Failure)
    Failure = strerror(errno);
  if (!Failure && rename(Staged.Path, Name.Path) != 0)
    Failure = strerror(errno);
  if (Failure)
    (void)remove(Staged.Path);
  else
    keep();
  return Failure;
}

} // namespace warpheat::runtime

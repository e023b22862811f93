#include "launcher/intercept/Originals.h"

#include "launcher/InterceptProtocol.h"
#include "launcher/intercept/Paths.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

namespace warpheat {

/// Returns where the copy of a file goes, or "" if it gets none. \p Whole
/// receives the file's real path.
static PathText copyOf(const char *Path, char *Whole) {
  const char *Folder = getenv(GeneratedVariable);
  // make looks at the system's libraries too, which it never rebuilds.
  if (!Folder || !realpath(Path, Whole) || matches("/usr/lib*", Whole))
    return PathText("%s", "");
  return PathText("%s/%lu", Folder, hashOf("", Whole));
}

void saveOriginal(const char *Path) {
  char Whole[PATH_MAX];
  const PathText Copy = copyOf(Path, Whole);
  const int From = open(Path, O_RDONLY | O_CLOEXEC);
  const int To = open(Copy, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (struct stat Status; To >= 0 && fstat(From, &Status) == 0) {
    off_t Copied = 0;
    while (sendfile(To, From, &Copied, Status.st_size) > 0) {
    }
    const timespec Times[] = {Status.st_atim, Status.st_mtim};
    if (Copied == Status.st_size && fchmod(To, Status.st_mode) == 0 &&
        futimens(To, Times) == 0)
      (void)symlink(Whole, PathText("%s%s", Copy.text(), OriginalSuffix));
  }
  close(From);
  close(To);
}

static PathText linkOf(const char *Path) {
  char Whole[PATH_MAX];
  return PathText("%s%s", copyOf(Path, Whole).text(), OriginalSuffix);
}

static bool hasOriginal(const char *Path) {
  return access(linkOf(Path), F_OK) == 0;
}

static bool findOriginal(const char *Path, struct stat &Original) {
  char Whole[PATH_MAX];
  return hasOriginal(Path) &&
         fstatat(AT_FDCWD, copyOf(Path, Whole), &Original, 0) == 0;
}

bool isOriginalNoNewer(const char *Tool, const struct stat &Output) {
  struct stat Original;
  return findOriginal(Tool, Original) && !isNewer(Original, Output);
}

void forgetStaleOriginal(const char *Output, int Count, char **Words) {
  struct stat Original;
  if (!findOriginal(Output, Original))
    return;
  for (int I = 1; I < Count; ++I)
    if (struct stat Input; fstatat(AT_FDCWD, Words[I], &Input, 0) == 0 &&
                           S_ISREG(Input.st_mode) && isNewer(Input, Original) &&
                           !hasOriginal(Words[I]))
      unlink(linkOf(Output));
}

} // namespace warpheat

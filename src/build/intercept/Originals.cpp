#include "build/intercept/Originals.h"

#include "build/intercept/Job.h"
#include "build/intercept/Paths.h"
#include "build/intercept/Products.h"
#include "build/intercept/Writes.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

namespace warpheat {

/// Returns the path for a file's saved copy, or "" if it cannot have one.
/// \p RealPath receives the file's real path.
static PathText copyPathOf(const char *Path, char *RealPath) {
  const char *Folder = Job.GeneratedFolder;
  if (!Folder || !realpath(Path, RealPath))
    return PathText("%s", "");
  return PathText("%s/%lu", Folder, hashOf("", RealPath));
}

static bool isOlder(const char *Path, const char *Other) {
  struct stat First;
  struct stat Second;
  return fstatat(AT_FDCWD, Path, &First, 0) == 0 && S_ISREG(First.st_mode) &&
         fstatat(AT_FDCWD, Other, &Second, 0) == 0 && isNewer(Second, First);
}

bool isOld(const char *Path) {
  const char *Folder = Job.GeneratedFolder;
  return Folder && isOlder(Path, PathText("%s/%s", Folder, StartedName));
}

bool isProtecting() {
  const char *Folder = Job.GeneratedFolder;
  return Folder && access(PathText("%s/%s", Folder, MarkingName), F_OK) == 0;
}

static PathText outdatedMarkOf(const PathText &Copy) {
  return PathText("%s.outdated", Copy.text());
}

void noteOutdated(const char *Path) {
  char RealPath[PATH_MAX];
  if (const PathText Copy = copyPathOf(Path, RealPath); *Copy.text())
    (void)symlink(RealPath, outdatedMarkOf(Copy));
}

/// Leaves a link to a file, which need not exist yet, for the warpheat command
/// to find. Returns the link's own path.
static PathText linkTo(const char *Path, const char *Suffix) {
  const char *Folder = Job.GeneratedFolder;
  char WorkingFolder[PATH_MAX] = "";
  if (!Folder ||
      (Path[0] != '/' && !getcwd(WorkingFolder, sizeof(WorkingFolder))))
    return PathText("%s", "");
  const PathText Link("%s/%lu%s", Folder, hashOf(WorkingFolder, Path), Suffix);
  (void)symlink(PathText("%s/%s", WorkingFolder, Path), Link);
  return Link;
}

void noteWritten(const char *Path) { linkTo(Path, WrittenSuffix); }

void noteLeftOut(int Count, char **Words) {
  // The first build links objects that only the second one recompiles.
  if (Job.ChangedAt == 0)
    return;
  for (int I = 1; I < Count; ++I)
    if (!matches("@(-o|--output?(-file)|-MT|-MQ)", Words[I - 1]) &&
        isOld(Words[I]) && Product::at(Words[I]).HoldsKernels)
      linkTo(Words[I], LeftOutSuffix);
}

bool copyWithTimes(const char *Path, const char *Copy) {
  struct stat Status;
  if (fstatat(AT_FDCWD, Path, &Status, 0) != 0 || access(Copy, F_OK) == 0)
    return false;
  const int From = open(Path, O_RDONLY | O_CLOEXEC);
  const int To = open(Copy, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  off_t Copied = 0;
  while (sendfile(To, From, &Copied, Status.st_size) > 0) {
  }
  const timespec Times[] = {Status.st_atim, Status.st_mtim};
  const bool IsComplete = Copied == Status.st_size &&
                          fchmod(To, Status.st_mode) == 0 &&
                          futimens(To, Times) == 0;
  close(From);
  close(To);
  return IsComplete;
}

void saveOriginal(const char *Path) {
  char RealPath[PATH_MAX];
  const PathText Copy = copyPathOf(Path, RealPath);
  // If make's target is a stamp file, the object is rebuilt although make has
  // never called stat on it.
  if (!isOld(Path) ||
      (access(outdatedMarkOf(Copy), F_OK) != 0 && kept() == Kept::Nothing))
    return;
  // ninja would assume that the restored file was built with the newest flags.
  if (!isProtecting() && isOlder(Path, "build.ninja"))
    return;
  const Product File = Product::at(Path);
  if (!File.isCompiled() || File.IsCovered)
    return;
  // The compile replaces the user's gcov notes, which fit only their own
  // object.
  if (File.UsesGcov && Job.Files == Outdated::HostFiles)
    return;
  // A linker replaces a symbolic link, and leaves the file that it leads to.
  if (char Text[PATH_MAX] = ""; readlink(Path, Text, PATH_MAX - 1) > 0) {
    const PathText Link = linkTo(Path, SymlinkSuffix);
    if (*Link.text())
      (void)symlink(Text, PathText("%s%s", Link.text(), SymlinkTextSuffix));
  }
  if (copyWithTimes(Path, Copy))
    (void)symlink(RealPath, PathText("%s%s", Copy.text(), OriginalSuffix));
}

static PathText originalLinkOf(const char *Path) {
  char RealPath[PATH_MAX];
  return PathText("%s%s", copyPathOf(Path, RealPath).text(), OriginalSuffix);
}

static bool hasOriginal(const char *Path) {
  return access(originalLinkOf(Path), F_OK) == 0;
}

static bool findOriginal(const char *Path, struct stat &Original) {
  char RealPath[PATH_MAX];
  return hasOriginal(Path) &&
         fstatat(AT_FDCWD, copyPathOf(Path, RealPath), &Original, 0) == 0;
}

bool isOriginalNoNewer(const char *Tool, const struct stat &Output) {
  struct stat Original;
  return findOriginal(Tool, Original) && !isNewer(Original, Output);
}

void forgetStaleOriginal(const char *Output, int Count, char **Words) {
  struct stat Original;
  if (isProtecting() || !findOriginal(Output, Original))
    return;
  for (int I = 1; I < Count; ++I)
    if (struct stat Input; fstatat(AT_FDCWD, Words[I], &Input, 0) == 0 &&
                           S_ISREG(Input.st_mode) && isNewer(Input, Original) &&
                           !hasOriginal(Words[I]))
      unlink(originalLinkOf(Output));
}

} // namespace warpheat

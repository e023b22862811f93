// Joined with each object that has gcov's counters for `cover`, beside its own
// copy of libgcov. It lists the objects, so that one call can save them all,
// and decides where the counts are saved.
//
// They go to the object's folder, whatever GCOV_PREFIX says. But if the user's
// own flags ask for counts, libgcov has its way, and the folder gets a link.

#include "abi/GcovFolder.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace warpheat;

// NOLINTBEGIN(misc-use-internal-linkage)
struct CountedObject {
  void (*Dump)();
  void (*Reset)();
  CountedObject *Next;
};

#pragma GCC visibility push(hidden)
extern const char Folder[] asm(WARPHEAT_GCOV_FOLDER);
extern const bool IsUsers asm(WARPHEAT_GCOV_IS_USERS);
int openCounts(const char *Path, int Flags, ...) asm(WARPHEAT_GCOV_OPEN);
void dumpOwn() asm(WARPHEAT_GCOV_DUMP);
void resetOwn() asm(WARPHEAT_GCOV_RESET);
#pragma GCC visibility pop
// One of each serves all the objects of a process.
__attribute__((weak)) CountedObject *Objects asm("__gcov_warpheat_objects");
__attribute__((weak)) void dumpAll() asm("__gcov_dump");
__attribute__((weak)) void resetAll() asm("__gcov_reset");
// NOLINTEND(misc-use-internal-linkage)

static CountedObject Own;

static constexpr mode_t ForEveryone = 0666;

/// GCC gives each compile a stamp, which notes and counts have at one offset.
static uint32_t stampOf(int File) {
  constexpr off_t Offset = 8;
  uint32_t Stamp = 0;
  return pread(File, &Stamp, sizeof(Stamp), Offset) > 0 ? Stamp : 0;
}

/// Since GCC 12, libgcov would add to the counts of an earlier build.
static void forgetEarlierBuild(int Counts) {
  char Path[PATH_MAX];
  (void)snprintf(Path, sizeof(Path), "%s/%s", Folder, abi::GcovNotesName);
  const int Notes = open(Path, O_RDONLY | O_CLOEXEC);
  if (Notes < 0)
    return;
  // libgcov takes the same lock, and gives it up when it has written the file.
  const struct flock Whole = {.l_type = F_WRLCK};
  if (fcntl(Counts, F_SETLKW, &Whole) == 0 && stampOf(Counts) != stampOf(Notes))
    (void)ftruncate(Counts, 0);
  close(Notes);
}

/// A hard link is best, since a test may remove the file.
static void linkToUsersFile(int Counts, const char *Path) {
  struct stat Status;
  char Real[PATH_MAX];
  char Link[PATH_MAX];
  if (fstat(Counts, &Status) != 0 || !realpath(Path, Real))
    return;
  (void)snprintf(Link, sizeof(Link), "%s/%lu-%lu%s", Folder, Status.st_dev,
                 Status.st_ino, abi::GcovCountsSuffix);
  if (link(Real, Link) != 0)
    (void)symlink(Real, Link);
}

// NOLINTNEXTLINE(cert-dcl50-cpp,modernize-avoid-variadic-functions)
int openCounts(const char *Path, int Flags, ...) {
  if (!IsUsers) {
    char Own[PATH_MAX];
    (void)snprintf(Own, sizeof(Own), "%s/all%s", Folder, abi::GcovCountsSuffix);
    return open(Own, Flags, ForEveryone);
  }
  const int Counts = open(Path, Flags, ForEveryone);
  if (Counts >= 0) {
    forgetEarlierBuild(Counts);
    linkToUsersFile(Counts, Path);
  }
  return Counts;
}

/// The runtime calls this when a signal ends the program, and a test may too.
void dumpAll() {
  for (const CountedObject *Object = Objects; Object; Object = Object->Next)
    Object->Dump();
}

void resetAll() {
  for (const CountedObject *Object = Objects; Object; Object = Object->Next)
    Object->Reset();
}

__attribute__((constructor)) static void addObject() {
  Own = {dumpOwn, resetOwn, Objects};
  Objects = &Own;
  // A child must not count again what ran before the fork. GCC sees to that
  // only in its GNU dialects, and only for a fork in code that it counts.
  pthread_atfork(nullptr, nullptr, resetOwn);
}

__attribute__((destructor)) static void removeObject() {
  for (CountedObject **Link = &Objects; *Link; Link = &(*Link)->Next)
    if (*Link == &Own) {
      *Link = Own.Next;
      return;
    }
}

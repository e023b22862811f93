// This file is linked into each object that has gcov's counters for `cover`,
// along with a private copy of libgcov. It lists the objects, so that one call
// can save the counts of all, and decides where they are saved.
//
// Counts go to the object's folder, regardless of GCOV_PREFIX. But if the
// user's own flags ask for counts, libgcov chooses the path as usual, and the
// folder gets a link to that file.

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
struct InstrumentedObject {
  void (*Dump)();
  void (*Reset)();
  InstrumentedObject *Next;
};

#pragma GCC visibility push(hidden)
extern const char Folder[] asm(WARPHEAT_GCOV_FOLDER);
extern const bool IsUsers asm(WARPHEAT_GCOV_IS_USERS);
int openCounts(const char *Path, int Flags, ...) asm(WARPHEAT_GCOV_OPEN);
void dumpThisObject() asm(WARPHEAT_GCOV_DUMP);
void resetThisObject() asm(WARPHEAT_GCOV_RESET);
#pragma GCC visibility pop
// All objects of a process share one definition of each of these.
__attribute__((weak))
InstrumentedObject *Objects asm("__gcov_warpheat_objects");
__attribute__((weak)) void dumpAll() asm("__gcov_dump");
__attribute__((weak)) void resetAll() asm("__gcov_reset");
// NOLINTEND(misc-use-internal-linkage)

static InstrumentedObject ThisObject;

static constexpr mode_t ForEveryone = 0666;

/// Returns the stamp that GCC gives each compile. It is at the same offset in
/// the notes file and the counts file.
static uint32_t stampOf(int File) {
  constexpr off_t Offset = 8;
  uint32_t Stamp = 0;
  return pread(File, &Stamp, sizeof(Stamp), Offset) > 0 ? Stamp : 0;
}

/// Empties a counts file from an earlier build, to which libgcov would add
/// since GCC 12.
static void forgetEarlierBuild(int Counts) {
  char Path[PATH_MAX];
  (void)snprintf(Path, sizeof(Path), "%s/%s", Folder, abi::GcovNotesName);
  const int Notes = open(Path, O_RDONLY | O_CLOEXEC);
  if (Notes < 0)
    return;
  // libgcov takes the same lock, and releases it when it has written the file.
  const struct flock WholeFile = {.l_type = F_WRLCK};
  if (fcntl(Counts, F_SETLKW, &WholeFile) == 0 &&
      stampOf(Counts) != stampOf(Notes))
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
    char InFolder[PATH_MAX];
    (void)snprintf(InFolder, sizeof(InFolder), "%s/all%s", Folder,
                   abi::GcovCountsSuffix);
    return open(InFolder, Flags, ForEveryone);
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
  for (const InstrumentedObject *Object = Objects; Object;
       Object = Object->Next)
    Object->Dump();
}

void resetAll() {
  for (const InstrumentedObject *Object = Objects; Object;
       Object = Object->Next)
    Object->Reset();
}

__attribute__((constructor)) static void addObject() {
  ThisObject = {dumpThisObject, resetThisObject, Objects};
  Objects = &ThisObject;
  // A child must not count again what ran before the fork. GCC ensures that
  // only in its GNU dialects, and only for a fork in instrumented code.
  pthread_atfork(nullptr, nullptr, resetThisObject);
}

__attribute__((destructor)) static void removeObject() {
  for (InstrumentedObject **Link = &Objects; *Link; Link = &(*Link)->Next)
    if (*Link == &ThisObject) {
      *Link = ThisObject.Next;
      return;
    }
}

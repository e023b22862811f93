#include "build/intercept/Writes.h"

#include "build/intercept/Job.h"
#include "build/intercept/Originals.h"
#include "build/intercept/Paths.h"
#include "build/intercept/Products.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

namespace warpheat {

/// Holds the value of KeptVariable: a Kept, and the hash of the recipe's
/// target.
static char KeptState[sizeof(NothingKept)] = "-";

bool isSourceName(const char *Path) {
  return matches("*.@(c|cc|cpp|cxx|C|cu|hip|h|hh|hpp|hxx|cuh|inc|inl|ipp|def|"
                 "[fF]?(90)|py)",
                 Path);
}

Kept kept() { return static_cast<Kept>(KeptState[0]); }

void inheritKept() {
  if (const char *Value = getenv(KeptVariable))
    (void)snprintf(KeptState, sizeof(KeptState), "%s", Value);
}

void setKept(Kept Files, const char *Target) {
  // Bash has its own setenv, which does not work before main.
  char *Value = getenv(KeptVariable);
  char WorkingFolder[PATH_MAX];
  if (!Value || strlen(Value) != strlen(NothingKept) ||
      !getcwd(WorkingFolder, sizeof(WorkingFolder)))
    return;
  (void)snprintf(KeptState, sizeof(KeptState), "%c%016lx",
                 static_cast<char>(Files), hashOf(WorkingFolder, Target));
  memcpy(Value, KeptState, sizeof(KeptState));
}

/// Returns the path of a file whose existence means that the recipe no longer
/// keeps \p Files.
static PathText releaseFileOf(Kept Files) {
  return PathText("%s/%s.%c", Job.GeneratedFolder, KeptState + 1,
                  static_cast<char>(Files));
}

void noteCompiler(int Count, char **Words) {
  if (kept() == Kept::Nothing)
    return;
  (void)symlink(".", releaseFileOf(Kept::Text));
  // The recipe may go on to embed this device code in a source.
  for (int I = 1; I < Count; ++I)
    if (matches("-?(-)@(ptx|cubin|fatbin|genco|*-device-only)", Words[I]))
      (void)symlink(".", releaseFileOf(Kept::Sources));
  setKept(Kept::Nothing, "");
}

/// Returns true if the recipe keeps files of this name. \p RealPath receives
/// the real path, even of a file that is missing.
static bool isKeptName(int Folder, const char *Path, char *RealPath) {
  if (kept() == Kept::Nothing || !Path || !Job.GeneratedFolder)
    return false;
  const PathText FullPath = Folder == AT_FDCWD || Path[0] == '/'
                                ? PathText("%s", Path)
                                : PathText("/proc/self/fd/%d/%s", Folder, Path);
  if (!realpath(FullPath, RealPath)) {
    const char *Name = basename(FullPath.text());
    const int Length = static_cast<int>(Name - FullPath.text());
    char Parent[PATH_MAX];
    if (!realpath(PathText("%.*s.", Length, FullPath.text()), Parent))
      return false;
    (void)snprintf(RealPath, PATH_MAX, "%s/%s", Parent, Name);
  }
  // The build tools' own records must stay up to date.
  return (isSourceName(RealPath) ||
          (kept() == Kept::Text &&
           access(releaseFileOf(Kept::Text), F_OK) != 0)) &&
         !matches("@(*/CMake@(Files/*|Cache.txt)|*/.ninja_*|"
                  "*.@(ninja|cmake|d|log|Po|Plo|rsp))",
                  RealPath) &&
         access(releaseFileOf(Kept::Sources), F_OK) != 0;
}

static PathText recordOf(const char *RealPath, const char *Suffix) {
  return PathText("%s/%lu%s", Job.GeneratedFolder, hashOf("", RealPath),
                  Suffix);
}

static bool isUsersText(const char *RealPath) {
  return (isOld(RealPath) ||
          access(recordOf(RealPath, KeptSuffix), F_OK) == 0) &&
         Product::at(RealPath).Type == Product::Text;
}

/// Saves a kept file that is about to be removed, so that mustKeep can restore
/// it if the recipe then writes it again. The removal itself has to happen, or
/// `rm -r` would fail.
static void beforeRemoval(int Folder, const char *Path) {
  char RealPath[PATH_MAX];
  if (!isKeptName(Folder, Path, RealPath) || access(RealPath, F_OK) != 0)
    return;
  const PathText Copy = recordOf(RealPath, ".removed");
  (void)remove(Copy);
  if (isUsersText(RealPath))
    copyWithTimes(RealPath, Copy);
}

/// Returns true if a file that is about to be written is to stay as it was, and
/// records that.
static bool mustKeep(int Folder, const char *Path) {
  char RealPath[PATH_MAX];
  if (!isKeptName(Folder, Path, RealPath) ||
      !(copyWithTimes(recordOf(RealPath, ".removed"), RealPath) ||
        isUsersText(RealPath)))
    return false;
  (void)symlink(RealPath, recordOf(RealPath, KeptSuffix));
  // The file may be a stamp, for which other rules wait.
  if (!isSourceName(RealPath))
    (void)utimensat(AT_FDCWD, RealPath, nullptr, 0);
  return true;
}

/// Returns true if the move would replace a kept file, and then removes \p From
/// instead.
static bool discardMove(int FromFolder, const char *From, int ToFolder,
                        const char *To) {
  beforeRemoval(FromFolder, From);
  return mustKeep(ToFolder, To) && unlinkat(FromFolder, From, 0) == 0;
}

/// Returns the path of a scratch file to write instead of a kept file.
static PathText discardPath() {
  const PathText Path("%s/%d.discarded", Job.GeneratedFolder, getpid());
  (void)remove(Path);
  return Path;
}

} // namespace warpheat

using namespace warpheat;

// Each of these replaces the C library's function, to which it passes the call.
#define REPLACE(Result, Name, ...)                                             \
  __attribute__((visibility("default"))) Result wrap##Name(__VA_ARGS__) asm(   \
      #Name);                                                                  \
  static auto *next##Name() {                                                  \
    static void *Next;                                                         \
    if (!Next)                                                                 \
      Next = dlsym(RTLD_NEXT, #Name);                                          \
    return reinterpret_cast<decltype(&wrap##Name)>(Next);                      \
  }                                                                            \
  Result wrap##Name(__VA_ARGS__)

#define OPEN_BODY(Folder, Call)                                                \
  va_list Rest;                                                                \
  va_start(Rest, Flags);                                                       \
  const bool HasMode = (Flags & O_CREAT) || (Flags & O_TMPFILE) == O_TMPFILE;  \
  const mode_t Mode = HasMode ? va_arg(Rest, mode_t) : 0;                      \
  va_end(Rest);                                                                \
  if ((Flags & (O_TRUNC | O_APPEND | O_EXCL)) && mustKeep(Folder, Path))       \
    return nextopen()(discardPath(), Flags | O_CREAT, 0600);                   \
  return Call;

#define FOPEN_BODY(Next)                                                       \
  if (Mode[0] != 'r' && mustKeep(AT_FDCWD, Path))                              \
    return Next(discardPath(), Mode);                                          \
  return Next(Path, Mode);

// NOLINTBEGIN(misc-use-internal-linkage, *-dcl50-cpp, *-avoid-variadic-*)
// clang-format off
REPLACE(int, open, const char *Path, int Flags, ...) {
  OPEN_BODY(AT_FDCWD, nextopen()(Path, Flags, Mode))
}
REPLACE(int, open64, const char *Path, int Flags, ...) {
  OPEN_BODY(AT_FDCWD, nextopen64()(Path, Flags, Mode))
}
REPLACE(int, openat, int Folder, const char *Path, int Flags, ...) {
  OPEN_BODY(Folder, nextopenat()(Folder, Path, Flags, Mode))
}
REPLACE(int, openat64, int Folder, const char *Path, int Flags, ...) {
  OPEN_BODY(Folder, nextopenat64()(Folder, Path, Flags, Mode))
}
REPLACE(FILE *, fopen, const char *Path, const char *Mode) {
  FOPEN_BODY(nextfopen())
}
REPLACE(FILE *, fopen64, const char *Path, const char *Mode) {
  FOPEN_BODY(nextfopen64())
}
// clang-format on
REPLACE(int, unlink, const char *Path) {
  beforeRemoval(AT_FDCWD, Path);
  return nextunlink()(Path);
}
REPLACE(int, unlinkat, int Folder, const char *Path, int Flags) {
  beforeRemoval(Folder, Path);
  return nextunlinkat()(Folder, Path, Flags);
}
REPLACE(int, rename, const char *From, const char *To) {
  return discardMove(AT_FDCWD, From, AT_FDCWD, To) ? 0 : nextrename()(From, To);
}
REPLACE(int, renameat, int FromFolder, const char *From, int ToFolder,
        const char *To) {
  return discardMove(FromFolder, From, ToFolder, To)
             ? 0
             : nextrenameat()(FromFolder, From, ToFolder, To);
}
REPLACE(int, renameat2, int FromFolder, const char *From, int ToFolder,
        const char *To, unsigned Flags) {
  return discardMove(FromFolder, From, ToFolder, To)
             ? 0
             : nextrenameat2()(FromFolder, From, ToFolder, To, Flags);
}
// NOLINTEND(misc-use-internal-linkage, *-dcl50-cpp, *-avoid-variadic-*)

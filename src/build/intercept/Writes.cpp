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
static char Recipe[sizeof(NothingKept)] = "-";

bool isSourceName(const char *Path) {
  return matches("*.@(c|cc|cpp|cxx|C|cu|hip|h|hh|hpp|hxx|cuh|inc|inl|ipp|def|"
                 "[fF]?(90)|py)",
                 Path);
}

Kept kept() { return static_cast<Kept>(Recipe[0]); }

void inheritKept() {
  if (const char *Value = getenv(KeptVariable))
    (void)snprintf(Recipe, sizeof(Recipe), "%s", Value);
}

void setKept(Kept Files, const char *Target) {
  // Bash has its own setenv, which does not work before main.
  char *Value = getenv(KeptVariable);
  char Here[PATH_MAX];
  if (!Value || strlen(Value) != strlen(NothingKept) ||
      !getcwd(Here, sizeof(Here)))
    return;
  (void)snprintf(Recipe, sizeof(Recipe), "%c%016lx", static_cast<char>(Files),
                 hashOf(Here, Target));
  memcpy(Value, Recipe, sizeof(Recipe));
}

/// Names the file that says that the recipe no longer keeps \p Files.
static PathText releaseOf(Kept Files) {
  return PathText("%s/%s.%c", Job.GeneratedFolder, Recipe + 1,
                  static_cast<char>(Files));
}

void noteCompiler(int Count, char **Words) {
  if (kept() == Kept::Nothing)
    return;
  (void)symlink(".", releaseOf(Kept::Text));
  // The recipe may go on to embed this device code in a source.
  for (int I = 1; I < Count; ++I)
    if (matches("-?(-)@(ptx|cubin|fatbin|genco|*-device-only)", Words[I]))
      (void)symlink(".", releaseOf(Kept::Sources));
  setKept(Kept::Nothing, "");
}

/// Returns true if the recipe keeps files of this name. \p Whole receives the
/// real path, even of a file that is missing.
static bool isKeptName(int Folder, const char *Path, char *Whole) {
  if (kept() == Kept::Nothing || !Path || !Job.GeneratedFolder)
    return false;
  const PathText Named = Folder == AT_FDCWD || Path[0] == '/'
                             ? PathText("%s", Path)
                             : PathText("/proc/self/fd/%d/%s", Folder, Path);
  if (!realpath(Named, Whole)) {
    const char *Name = basename(Named.text());
    const int Length = static_cast<int>(Name - Named.text());
    char Parent[PATH_MAX];
    if (!realpath(PathText("%.*s.", Length, Named.text()), Parent))
      return false;
    (void)snprintf(Whole, PATH_MAX, "%s/%s", Parent, Name);
  }
  // The build tools' own records must follow what they do.
  return (isSourceName(Whole) ||
          (kept() == Kept::Text && access(releaseOf(Kept::Text), F_OK) != 0)) &&
         !matches("@(*/CMake@(Files/*|Cache.txt)|*/.ninja_*|"
                  "*.@(ninja|cmake|d|log|Po|Plo|rsp))",
                  Whole) &&
         access(releaseOf(Kept::Sources), F_OK) != 0;
}

static PathText recordOf(const char *Whole, const char *Suffix) {
  return PathText("%s/%lu%s", Job.GeneratedFolder, hashOf("", Whole), Suffix);
}

static bool isUsersText(const char *Whole) {
  return (isOld(Whole) || access(recordOf(Whole, KeptSuffix), F_OK) == 0) &&
         Product::at(Whole).What == Product::Text;
}

/// A recipe may remove a file before it writes that anew. The removal has to
/// happen, or `rm -r` would fail; so the file is saved for mustKeep.
static void beforeRemoval(int Folder, const char *Path) {
  char Whole[PATH_MAX];
  if (!isKeptName(Folder, Path, Whole) || access(Whole, F_OK) != 0)
    return;
  const PathText Copy = recordOf(Whole, ".removed");
  (void)remove(Copy);
  if (isUsersText(Whole))
    copyWithTimes(Whole, Copy);
}

/// Returns true if a file that is about to be written is to stay as it was, and
/// records that.
static bool mustKeep(int Folder, const char *Path) {
  char Whole[PATH_MAX];
  if (!isKeptName(Folder, Path, Whole) ||
      !(copyWithTimes(recordOf(Whole, ".removed"), Whole) ||
        isUsersText(Whole)))
    return false;
  (void)symlink(Whole, recordOf(Whole, KeptSuffix));
  // The file may be a stamp, for which other rules wait.
  if (!isSourceName(Whole))
    (void)utimensat(AT_FDCWD, Whole, nullptr, 0);
  return true;
}

/// Returns true if a file is not to be moved, since it would replace a kept
/// one. It is then removed.
static bool discardMove(int FromFolder, const char *From, int ToFolder,
                        const char *To) {
  beforeRemoval(FromFolder, From);
  return mustKeep(ToFolder, To) && unlinkat(FromFolder, From, 0) == 0;
}

/// Returns a new file to write in place of one that is kept.
static PathText discarded() {
  const PathText Path("%s/%d.discarded", Job.GeneratedFolder, getpid());
  (void)remove(Path);
  return Path;
}

} // namespace warpheat

using namespace warpheat;

// Each of these replaces the C library's function, to which it passes the call.
#define REPLACE(Result, Name, ...)                                             \
  __attribute__((visibility("default"))) Result own##Name(__VA_ARGS__) asm(    \
      #Name);                                                                  \
  static auto *next##Name() {                                                  \
    static void *Next;                                                         \
    if (!Next)                                                                 \
      Next = dlsym(RTLD_NEXT, #Name);                                          \
    return reinterpret_cast<decltype(&own##Name)>(Next);                       \
  }                                                                            \
  Result own##Name(__VA_ARGS__)

#define OPEN_BODY(Folder, Call)                                                \
  va_list Rest;                                                                \
  va_start(Rest, Flags);                                                       \
  const bool HasMode = (Flags & O_CREAT) || (Flags & O_TMPFILE) == O_TMPFILE;  \
  const mode_t Mode = HasMode ? va_arg(Rest, mode_t) : 0;                      \
  va_end(Rest);                                                                \
  if ((Flags & (O_TRUNC | O_APPEND | O_EXCL)) && mustKeep(Folder, Path))       \
    return nextopen()(discarded(), Flags | O_CREAT, 0600);                     \
  return Call;

#define FOPEN_BODY(Next)                                                       \
  if (Mode[0] != 'r' && mustKeep(AT_FDCWD, Path))                              \
    return Next(discarded(), Mode);                                            \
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

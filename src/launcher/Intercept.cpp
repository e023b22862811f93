// A library that --build preloads into every process of a build. It acts in the
// new process, before main, and so does not care how that was started, or by
// what name. It uses only the C library.
//
// Where host code is covered, it adds Clang's runtime to the links that other
// compilers start.
//
// It also makes source files look changed to make and ninja. `make -B` would
// run every rule, and some of those overwrite what the user has edited.

#include "launcher/InterceptProtocol.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

static constexpr long Billion = 1000000000;
/// Zero in any other program.
static long ChangedAt;
static const char *ChangedNames;

static bool matches(const char *Pattern, const char *Text) {
  return fnmatch(Pattern, Text, FNM_EXTMATCH) == 0;
}

[[noreturn]] static void become(const char *Program, char **Words) {
  execvp(Program, Words);
  (void)fprintf(stderr, "warpheat: cannot run %s: %m\n", Program);
  _exit(EXIT_FAILURE);
}

/// With room for one more word at \p Gap.
static char **widened(int Count, char **Words, int Gap) {
  auto **Longer = static_cast<char **>(calloc(Count + 2, sizeof(char *)));
  if (!Longer)
    abort();
  for (int I = 0; I < Count; ++I)
    Longer[I < Gap ? I : I + 1] = Words[I];
  return Longer;
}

static void becomeLauncher(char *Launcher, int Count, char **Words) {
  char **Longer = widened(Count, Words, 0);
  Longer[0] = Launcher;
  // The path before any link was followed says whether this is clang++.
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  Longer[1] = reinterpret_cast<char *>(getauxval(AT_EXECFN));
  become(Launcher, Longer);
}

/// The runtime goes before the C library, or else last. A link takes from it
/// only if one of its objects has counters.
static void linkWithRuntime(const char *Linker, int Count, char **Words) {
  char *Runtime = getenv(warpheat::LinkAlsoVariable);
  if (!Runtime || access(Runtime, R_OK) != 0)
    return;
  int Gap = Count;
  for (int I = Count - 1; I > 0; --I) {
    if (matches("@(-r|--relocatable)", Words[I]))
      return;
    Gap = strcmp(Words[I], "-lc") == 0 ? I : Gap;
  }
  char **Longer = widened(Count, Words, Gap);
  Longer[Gap] = Runtime;
  unsetenv(warpheat::LinkAlsoVariable);
  become(Linker, Longer);
}

static bool looksChanged(const char *Path) {
  if (!ChangedNames)
    return matches("*.@(c|cc|cpp|cxx|cu|hip|C)", Path);
  char Name[NAME_MAX + 3];
  (void)snprintf(Name, sizeof(Name), "/%s/", basename(Path));
  return strstr(ChangedNames, Name) != nullptr;
}

static int statusOf(const char *Path, struct stat *Status) {
  const int Result = fstatat(AT_FDCWD, Path, Status, 0);
  if (Result == 0 && ChangedAt != 0 && S_ISREG(Status->st_mode) &&
      (Status->st_mtim.tv_sec * Billion) + Status->st_mtim.tv_nsec <
          ChangedAt &&
      looksChanged(Path))
    Status->st_mtim = {ChangedAt / Billion, ChangedAt % Billion};
  return Result;
}

// Programs built for an older C library pass a version first.
#define REPLACE(Name, ...)                                                     \
  __attribute__((visibility("default"))) int own##Name(                        \
      __VA_ARGS__ __VA_OPT__(, ) const char *Path,                             \
      struct stat *Status) asm(#Name);                                         \
  int own##Name(__VA_ARGS__ __VA_OPT__(, ) const char *Path,                   \
                struct stat *Status) {                                         \
    return statusOf(Path, Status);                                             \
  }
// NOLINTBEGIN(misc-use-internal-linkage)
REPLACE(stat)
REPLACE(stat64)
REPLACE(__xstat, int)
REPLACE(__xstat64, int)
// NOLINTEND(misc-use-internal-linkage)

__attribute__((constructor)) static void intercept(int Count, char **Words) {
  char *Launcher = getenv(warpheat::InterceptVariable);
  char Program[PATH_MAX] = "";
  if (!Launcher || readlink("/proc/self/exe", Program, PATH_MAX - 1) < 0)
    return;
  const char *First = Count > 1 ? Words[1] : "-";
  if (matches("*/@(clang?(++)?(-+([0-9.]))|nvcc)", Program) &&
      !matches("-cc1*", First))
    becomeLauncher(Launcher, Count, Words);
  // These would compile in another process, or on another machine.
  if (matches("*/@(sccache|distcc|icecc)", Program) &&
      matches("*@(clang|nvcc)*", First))
    become(First, Words + 1);
  if (matches("*/@(?(*-)ld?(.*)|lld|mold)", Program))
    linkWithRuntime(Program, Count, Words);
  const char *When = getenv(warpheat::ChangedAtVariable);
  if (When && matches("*/@(?(g)make|ninja?(-build))", Program))
    ChangedAt = strtol(When, nullptr, 10);
  ChangedNames = getenv(warpheat::ChangedNamesVariable);
}

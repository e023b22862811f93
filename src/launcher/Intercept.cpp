// A library that --build preloads into every process of a build. It acts in the
// new process, before main, and so does not care how that was started, or by
// what name. It uses only the C library.

#include "launcher/InterceptProtocol.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

static bool matches(const char *Pattern, const char *Text) {
  return fnmatch(Pattern, Text, FNM_EXTMATCH) == 0;
}

[[noreturn]] static void become(char **Words) {
  execvp(Words[0], Words);
  (void)fprintf(stderr, "warpheat: cannot run %s: %m\n", Words[0]);
  _exit(EXIT_FAILURE);
}

static void becomeLauncher(char *Launcher, int Count, char **Words) {
  auto **Longer = static_cast<char **>(calloc(Count + 2, sizeof(char *)));
  if (!Longer)
    abort();
  Longer[0] = Launcher;
  // The path before any link was followed says whether this is clang++.
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  Longer[1] = reinterpret_cast<char *>(getauxval(AT_EXECFN));
  for (int I = 1; I < Count; ++I)
    Longer[I + 1] = Words[I];
  become(Longer);
}

/// Ninja runs again any command that is not in its log.
static void removeNinjaLog(int Count, char **Words) {
  const char *Folder = ".";
  for (int I = 1; I < Count; ++I) {
    if (matches("@(-t*|-n|--version)", Words[I]))
      return;
    if (matches("-C?*", Words[I]))
      Folder = Words[I] + 2;
    else if (matches("-C", Words[I]) && I + 1 < Count)
      Folder = Words[++I];
  }
  char Log[PATH_MAX];
  if (snprintf(Log, sizeof(Log), "%s/.ninja_log", Folder) < PATH_MAX)
    unlink(Log);
}

__attribute__((constructor)) static void intercept(int Count, char **Words) {
  char *Launcher = getenv(warpheat::InterceptVariable);
  char Program[PATH_MAX] = "";
  if (!Launcher || readlink("/proc/self/exe", Program, PATH_MAX - 1) < 0)
    return;
  const char *First = Count > 1 ? Words[1] : "-";
  const char *Rebuild = getenv(warpheat::RebuildVariable);
  if (matches("*/clang?(++)?(-+([0-9.]))", Program) && !matches("-cc1*", First))
    becomeLauncher(Launcher, Count, Words);
  // These would compile in another process, or on another machine.
  if (matches("*/@(sccache|distcc|icecc)", Program) &&
      matches("*clang*", First))
    become(Words + 1);
  if (matches("*/ninja?(-build)", Program) && Rebuild && *Rebuild)
    removeNinjaLog(Count, Words);
}

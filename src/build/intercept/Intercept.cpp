// A library that --build preloads into every process of a build. It acts in the
// new process, before main, and so does not care how that was started, or by
// what name. It uses only the C library.
//
// Where host code is covered, it also puts the launcher before GCC, and adds
// Clang's runtime to the links that other compilers start.
//
// It also makes the compiled files that need new flags look out of date to make
// and ninja. `make -B` would run every rule, and so would a change to every
// source; some of those rules overwrite what the user has edited.

#include "build/intercept/Generators.h"
#include "build/intercept/Job.h"
#include "build/intercept/Originals.h"
#include "build/intercept/Paths.h"
#include "build/intercept/Products.h"
#include "build/intercept/Requests.h"
#include "build/intercept/Writes.h"
#include "launcher/gcov/GccPattern.h"

#include <fcntl.h>
#include <gnu/libc-version.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace warpheat;

static constexpr long Billion = 1000000000;

/// What is known of this process, if it is make or ninja.
static struct {
  char Program[PATH_MAX];
  int Count;
  char **Words;
  /// It has yet to look at a file, and so may yet change its folder.
  bool IsStarting;
  /// As in the job; 0 in any other process.
  long ChangedAt;
} Tool;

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

static void becomeLauncher(int Count, char **Words) {
  char **Longer = widened(Count, Words, 0);
  Longer[0] = const_cast<char *>(Job.Launcher);
  // The path before any link was followed says whether this is clang++.
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  Longer[1] = reinterpret_cast<char *>(getauxval(AT_EXECFN));
  become(Job.Launcher, Longer);
}

/// The runtime goes before the C library, or else last. A link takes from it
/// only if one of its objects has counters.
static void linkWithRuntime(const char *Linker, int Count, char **Words) {
  const char *Runtime = Job.LinkAlso;
  if (!Runtime || access(Runtime, R_OK) != 0)
    return;
  int Gap = Count;
  for (int I = Count - 1; I > 0; --I) {
    if (matches("@(-r|--relocatable)", Words[I]) ||
        strcmp(Words[I], Runtime) == 0)
      return;
    Gap = strcmp(Words[I], "-lc") == 0 ? I : Gap;
  }
  char **Longer = widened(Count, Words, Gap);
  Longer[Gap] = const_cast<char *>(Runtime);
  become(Linker, Longer);
}

/// Warpheat's runtime calls libdl and libpthread, which are part of the C
/// library only since glibc 2.34. A link with the shared cudart or with HIP has
/// had no need to name them.
static void linkWithSplitLibraries(const char *Linker, int Count,
                                   char **Words) {
  auto Find = [&](const char *Pattern) {
    for (int I = Count - 1; I > 0; --I)
      if (matches(Pattern, Words[I]))
        return I;
    return 0;
  };
  const int Gap = Find("-lc");
  if (strverscmp(gnu_get_libc_version(), "2.34") >= 0 || Gap == 0 ||
      Find("@(-l|*lib)@(cudart|amdhip64)?(.so*)") == 0)
    return;
  static char Libraries[][sizeof("-lpthread")] = {"-ldl", "-lpthread"};
  for (char *Library : Libraries)
    if (Find(Library) == 0) {
      char **Longer = widened(Count, Words, Gap);
      Longer[Gap] = Library;
      become(Linker, Longer);
    }
}

/// Returns true if the file is to look out of date.
static bool outdate(const char *Path) {
  const Product File = Product::at(Path);
  if (File.What == Product::Object && Job.Files == Outdated::GpuLinks)
    return false;
  if (!File.UsesGpu && !File.IsCovered &&
      (!File.HasHostCode || Job.Files != Outdated::HostFiles))
    return false;
  noteOutdated(Path);
  return true;
}

static int statusOf(const char *Path, struct stat *Status) {
  if (Tool.IsStarting) {
    Tool.IsStarting = false;
    claim("");
    if (matches("*/ninja*([!/])", Tool.Program))
      recordNinja(Tool.Program, Tool.Count, Tool.Words);
  }
  const int Result = fstatat(AT_FDCWD, Path, Status, 0);
  if (Result != 0 || Tool.ChangedAt == 0 || !S_ISREG(Status->st_mode) ||
      Status->st_mtim.tv_sec > Tool.ChangedAt / Billion ||
      (Status->st_mtim.tv_sec * Billion) + Status->st_mtim.tv_nsec >=
          Tool.ChangedAt)
    return Result;
  if (looksChanged(Path))
    Status->st_mtim = {Tool.ChangedAt / Billion, Tool.ChangedAt % Billion};
  else if (outdate(Path))
    // To ninja, a time of 0 means that the file is missing.
    Status->st_mtim = {0, 1};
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

static void startTool(const char *Program, int Count, char **Words) {
  (void)snprintf(Tool.Program, sizeof(Tool.Program), "%s", Program);
  Tool.Count = Count;
  Tool.Words = Words;
  Tool.IsStarting = true;
  Tool.ChangedAt = Job.ChangedAt;
  // This holds for ninja's compiles, whose rules are not known.
  setKept(isProtecting() ? Kept::Sources : Kept::Nothing, "");
}

/// Returns the file that a compiler, assembler or linker writes, if it is
/// named.
static const char *outputOf(int Count, char **Words) {
  const char *Output = nullptr;
  for (int I = 1; I + 1 < Count; ++I)
    if (matches("@(-o|--output?(-file))", Words[I]))
      Output = Words[++I];
  return Output;
}

/// Prepares for a compiler or linker to write its output under orders.
static void startWriter(int Count, char **Words) {
  const char *Output = outputOf(Count, Words);
  bool Compiles = false;
  for (int I = 1; I < Count; ++I)
    Compiles |= matches("@(-c|-dc|@*)", Words[I]);
  if (Output && !matches("@(-|/dev/null|/dev/std*)", Output)) {
    claim(Output);
    saveOriginal(Output);
    forgetStaleOriginal(Output, Count, Words);
    noteWritten(Output);
    noteLeftOut(Count, Words);
  } else if (!Output && Compiles) {
    claim("");
    // Each object is then named after its source.
    for (int I = 1; I < Count; ++I)
      if (const char *Name = basename(Words[I]); isSourceName(Name))
        saveOriginal(PathText(
            "%.*s.o", static_cast<int>(strrchr(Name, '.') - Name), Name));
  }
}

__attribute__((constructor)) static void intercept(int Count, char **Words) {
  char Program[PATH_MAX] = "";
  if (readlink("/proc/self/exe", Program, PATH_MAX - 1) < 0)
    return;
  Job = abi::viewInheritedJob<decltype(Job)>(BuildJobVariable);
  inheritKept();
  startRule(Count, Words);
  if (matches("*/@(?(g)make|ninja?(-build))", Program))
    startTool(Program, Count, Words);
  const char *First = Count > 1 ? Words[1] : "-";
  const bool IsCompiler =
      matches("*/@(clang?(++)?(-+([0-9.]))|nvcc)", Program) &&
      !matches("-cc1*", First);
  const bool IsLinker = matches("*/@(?(*-)ld?(.*)|lld|mold)", Program);
  const bool Intercepts = Job.Compilers != Intercepted::None;
  if (Intercepts && (IsCompiler || IsLinker || matches("*/?(*-)as", Program)))
    startWriter(Count, Words);
  if (IsCompiler)
    noteCompiler(Count, Words);
  if (!Intercepts)
    return;
  const bool CoversGcc = Job.Compilers == Intercepted::AlsoGcc;
  if (IsCompiler || (CoversGcc && matches(GccPattern, Program)))
    becomeLauncher(Count, Words);
  // These would compile in another process, or on another machine.
  if (matches("*/@(sccache|distcc|icecc)", Program) &&
      (matches("*@(clang|nvcc)*", First) ||
       (CoversGcc && matches(GccPattern, PathText("/%s", First)))))
    become(First, Words + 1);
  if (IsLinker) {
    linkWithSplitLibraries(Program, Count, Words);
    linkWithRuntime(Program, Count, Words);
  }
}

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
  /// True until the first stat call. Before that, the tool may change its
  /// folder.
  bool IsStarting;
  /// The job's ChangedAt in make and ninja, and 0 in any other process.
  long ChangedAt;
} BuildTool;

[[noreturn]] static void execOrExit(const char *Program, char **Words) {
  execvp(Program, Words);
  (void)fprintf(stderr, "warpheat: cannot run %s: %m\n", Program);
  _exit(EXIT_FAILURE);
}

/// Returns a copy of the arguments with room for one more at index \p Gap.
static char **copyWithGap(int Count, char **Words, int Gap) {
  auto **NewWords = static_cast<char **>(calloc(Count + 2, sizeof(char *)));
  if (!NewWords)
    abort();
  for (int I = 0; I < Count; ++I)
    NewWords[I < Gap ? I : I + 1] = Words[I];
  return NewWords;
}

static void execLauncher(int Count, char **Words) {
  char **NewWords = copyWithGap(Count, Words, 0);
  NewWords[0] = const_cast<char *>(Job.Launcher);
  // Clang tells clang++ from clang by the path before links are followed.
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  NewWords[1] = reinterpret_cast<char *>(getauxval(AT_EXECFN));
  execOrExit(Job.Launcher, NewWords);
}

/// Restarts the linker with the profile runtime before the C library, or last
/// if there is none. The linker uses the runtime only if an object has
/// counters.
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
  char **NewWords = copyWithGap(Count, Words, Gap);
  NewWords[Gap] = const_cast<char *>(Runtime);
  execOrExit(Linker, NewWords);
}

/// Restarts the linker with -ldl and -lpthread if needed. Warpheat's runtime
/// calls both libraries, which are part of the C library only since glibc 2.34.
/// A link with the shared cudart or with HIP may not name them.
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
      char **NewWords = copyWithGap(Count, Words, Gap);
      NewWords[Gap] = Library;
      execOrExit(Linker, NewWords);
    }
}

/// Returns true if the file is to look out of date.
static bool outdate(const char *Path) {
  const Product File = Product::at(Path);
  if (File.Type == Product::Object && Job.Files == Outdated::GpuLinks)
    return false;
  if (!File.UsesGpu && !File.IsCovered &&
      (!File.HasHostCode || Job.Files != Outdated::HostFiles))
    return false;
  noteOutdated(Path);
  return true;
}

/// Implements stat, with false times for the files that are to look changed or
/// out of date.
static int adjustedStat(const char *Path, struct stat *Status) {
  if (BuildTool.IsStarting) {
    BuildTool.IsStarting = false;
    claim("");
    if (matches("*/ninja*([!/])", BuildTool.Program))
      recordNinja(BuildTool.Program, BuildTool.Count, BuildTool.Words);
  }
  const int Result = fstatat(AT_FDCWD, Path, Status, 0);
  if (Result != 0 || BuildTool.ChangedAt == 0 || !S_ISREG(Status->st_mode) ||
      Status->st_mtim.tv_sec > BuildTool.ChangedAt / Billion ||
      (Status->st_mtim.tv_sec * Billion) + Status->st_mtim.tv_nsec >=
          BuildTool.ChangedAt)
    return Result;
  if (looksChanged(Path))
    Status->st_mtim = {BuildTool.ChangedAt / Billion,
                       BuildTool.ChangedAt % Billion};
  else if (outdate(Path))
    // To ninja, a time of 0 means that the file is missing.
    Status->st_mtim = {0, 1};
  return Result;
}

// Programs built for an older C library pass a version first.
#define REPLACE(Name, ...)                                                     \
  __attribute__((visibility("default"))) int wrap##Name(                       \
      __VA_ARGS__ __VA_OPT__(, ) const char *Path,                             \
      struct stat *Status) asm(#Name);                                         \
  int wrap##Name(__VA_ARGS__ __VA_OPT__(, ) const char *Path,                  \
                 struct stat *Status) {                                        \
    return adjustedStat(Path, Status);                                         \
  }
// NOLINTBEGIN(misc-use-internal-linkage)
REPLACE(stat)
REPLACE(stat64)
REPLACE(__xstat, int)
REPLACE(__xstat64, int)
// NOLINTEND(misc-use-internal-linkage)

static void startBuildTool(const char *Program, int Count, char **Words) {
  (void)snprintf(BuildTool.Program, sizeof(BuildTool.Program), "%s", Program);
  BuildTool.Count = Count;
  BuildTool.Words = Words;
  BuildTool.IsStarting = true;
  BuildTool.ChangedAt = Job.ChangedAt;
  // ninja's compiles inherit this setting, since their rules are not recorded.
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

/// Claims and saves the files that an intercepted compiler, assembler or linker
/// is about to write.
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
  Job = abi::JobReader().viewInherited<decltype(Job)>(BuildJobVariable);
  inheritKept();
  startRule(Count, Words);
  if (matches("*/@(?(g)make|ninja?(-build))", Program))
    startBuildTool(Program, Count, Words);
  const char *FirstArgument = Count > 1 ? Words[1] : "-";
  const bool IsCompiler =
      matches("*/@(clang?(++)?(-+([0-9.]))|nvcc)", Program) &&
      !matches("-cc1*", FirstArgument);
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
    execLauncher(Count, Words);
  // These would compile in another process, or on another machine.
  if (matches("*/@(sccache|distcc|icecc)", Program) &&
      (matches("*@(clang|nvcc)*", FirstArgument) ||
       (CoversGcc && matches(GccPattern, PathText("/%s", FirstArgument)))))
    execOrExit(FirstArgument, Words + 1);
  if (IsLinker) {
    linkWithSplitLibraries(Program, Count, Words);
    linkWithRuntime(Program, Count, Words);
  }
}

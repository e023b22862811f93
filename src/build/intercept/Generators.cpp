#include "build/intercept/Generators.h"

#include "build/intercept/Job.h"
#include "build/intercept/Originals.h"
#include "build/intercept/Paths.h"
#include "build/intercept/Products.h"
#include "build/intercept/Writes.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

namespace warpheat {

bool looksChanged(const char *Path) {
  const bool ListsSources = !Job.ChangedSources.empty();
  if (char Real[PATH_MAX];
      ListsSources && realpath(Path, Real) && Job.ChangedSources.contains(Real))
    return true;
  // A makefile may know only a stamp, and not the object. Its recipe may also
  // compile a copy of the source.
  return (ListsSources || Job.Files > Outdated::GpuLinks) && isGpuSource(Path);
}

void recordNinja(const char *Program, int Count, char **Words) {
  const char *Folder = Job.GeneratedFolder;
  char Here[PATH_MAX];
  if (!Folder || !getcwd(Here, sizeof(Here)))
    return;
  const char *BuildFile = "build.ninja";
  for (int I = 1; I + 1 < Count; ++I)
    if (strcmp(Words[I], "-f") == 0)
      BuildFile = Words[I + 1];
  if (FILE *Out = fopen(
          PathText("%s/%lu%s", Folder, hashOf(Here, BuildFile), NinjaSuffix),
          "we")) {
    (void)fprintf(Out, "%s\n%s\n%s", Program, BuildFile, Here);
    (void)fclose(Out);
  }
}

namespace {

/// A file that a rule names.
struct Node {
  Node(const char *Folder, const char *Path)
      : Exists(fstatat(AT_FDCWD, Path, &Status, 0) == 0),
        Mark("%s/%lu-%lu%s", Folder, Status.st_dev, Status.st_ino,
             SkippedSuffix) {}

  bool isNewerThan(const Node &Other) const {
    return isNewer(Status, Other.Status);
  }
  bool wasSkipped() const { return Exists && access(Mark, F_OK) == 0; }

  struct stat Status = {};
  const bool Exists;
  const PathText Mark;
};

} // namespace

/// Calls \p Test with each part of \p List, and returns true if all pass.
template <typename Predicate>
static bool allOf(const char *List, char Separator, Predicate Test) {
  while (true) {
    const char *End = strchrnul(List, Separator);
    if (!Test(PathText("%.*s", static_cast<int>(End - List), List)))
      return false;
    if (*End == '\0')
      return true;
    List = End + 1;
  }
}

/// A run must still start its tests, and a rule may start one to make these.
static bool looksLikeResult(const char *Target, bool IsText) {
  return matches("*.@(log|out|trs|tap|xml|ok|pass?(ed)|res?(ult))", Target) ||
         (!IsText && matches("*@(test|check)*", basename(Target)));
}

/// Returns true if a rule for \p Target is a generator's, and has no reason to
/// run but Warpheat. Any doubt lets it run.
static bool isNeedless(const char *Folder, const char *Target,
                       const char *Inputs, char Separator) {
  // Without this file, the rule is part of a run, and the tree may not be up to
  // date. Then only an original shows that a tool was rebuilt for Warpheat.
  const Node Start(Folder, PathText("%s/%s", Folder, MarkingName));
  const Node Output(Folder, Target);
  if (!Output.Exists || !S_ISREG(Output.Status.st_mode))
    return false;
  // The first line of a recipe may just have made the file.
  if (Start.Exists && !Start.isNewerThan(Output) && !Output.wasSkipped())
    return false;
  const Product Made = Product::at(Target);
  if (Made.isCompiled())
    return false;
  // A stamp or an archive may stand for a step that passes GPU code on.
  const bool IsText = Made.What == Product::Text;
  if (!Start.Exists && looksLikeResult(Target, IsText))
    return false;
  bool IsOurDoing = Start.Exists && Output.wasSkipped();
  const bool HasNoOtherReason = allOf(Inputs, Separator, [&](const char *Path) {
    const Node Input(Folder, Path);
    if (Input.wasSkipped()) {
      IsOurDoing = true;
      return true;
    }
    if (Input.isNewerThan(Output)) {
      IsOurDoing = true;
      const Product Tool = Product::at(Path);
      return Tool.What == Product::Linked &&
             (Start.Exists
                  ? IsText || !Tool.UsesGpu
                  : !Tool.UsesGpu && isOriginalNoNewer(Path, Output.Status));
    }
    if (looksChanged(Path)) {
      IsOurDoing = true;
      return isSourceName(Target);
    }
    return Input.Exists;
  });
  return IsOurDoing && HasNoOtherReason;
}

/// Returns the files that the rule for \p Target must leave as they are, which
/// is none if it has a reason of its own to run.
static Kept keptBy(const char *Folder, const char *Target, const char *Inputs,
                   char Separator) {
  // The first build, which brings the tree up to date, is all the user's.
  if (Job.ChangedAt == 0)
    return Kept::Nothing;
  const Node Output(Folder, Target);
  // A change of flags removes the objects.
  if (!Output.Exists && !isProtecting())
    return Kept::Nothing;
  const bool IsCompile = !Output.Exists || Product::at(Target).isCompiled();
  bool ReadsChangedSource = false;
  const bool IsOurDoing = allOf(Inputs, Separator, [&](const char *Path) {
    const Node Input(Folder, Path);
    if (!Input.Exists)
      return *Path == '\0' || (IsCompile && isProtecting());
    if (Input.wasSkipped())
      return true;
    if (Output.Exists ? !Input.isNewerThan(Output) : isOld(Path)) {
      ReadsChangedSource |= looksChanged(Path);
      return true;
    }
    // What is made of an object, such as an array of its bytes, must follow it.
    const Product Tool = Product::at(Path);
    return (IsCompile ? Tool.isCompiled() : Tool.What == Product::Linked) &&
           (isProtecting() || isOriginalNoNewer(Path, Output.Status));
  });
  if (!IsOurDoing)
    return Kept::Nothing;
  return ReadsChangedSource && !IsCompile ? Kept::Text : Kept::Sources;
}

/// Records that the file's rule was skipped. In a build, the file also gets the
/// time that the rule would have given it, or else the user's next build would
/// run the rule.
static bool markSkipped(const char *Folder, const char *Target) {
  if (char Whole[PATH_MAX]; realpath(Target, Whole))
    (void)symlink(Whole, Node(Folder, Target).Mark);
  return !isProtecting() || utimensat(AT_FDCWD, Target, nullptr, 0) == 0;
}

static char *ruleOfNinja(const char *Folder, int Count, char **Words) {
  char Here[PATH_MAX];
  if (Count != 3 || strcmp(Words[1], "-c") != 0 || !getcwd(Here, sizeof(Here)))
    return nullptr;
  FILE *In = fopen(
      PathText("%s/%lu%s", Folder, hashOf(Here, Words[2]), RuleSuffix), "re");
  if (!In)
    return nullptr;
  char *Rule = nullptr;
  size_t Size = 0;
  const bool WasRead = getdelim(&Rule, &Size, '\0', In) > 0;
  (void)fclose(In);
  return WasRead ? Rule : nullptr;
}

void startRule(int Count, char **Words) {
  const char *Folder = Job.GeneratedFolder;
  if (!Folder)
    return;
  char *Recipe = getenv(RuleVariable);
  char *EndOfTarget = Recipe ? strchr(Recipe, '\n') : nullptr;
  char *Rule = EndOfTarget ? strdup(Recipe) : ruleOfNinja(Folder, Count, Words);
  // The recipe's first process decides, and the others see only the target.
  if (EndOfTarget)
    *EndOfTarget = '\0';
  char *Inputs = Rule;
  const char *Targets = strsep(&Inputs, "\n");
  const char Separator = EndOfTarget ? ' ' : '\n';
  auto IsNeedless = [&](const char *Target) {
    return isNeedless(Folder, Target, Inputs, Separator);
  };
  auto Skip = [&](const char *Target) { return markSkipped(Folder, Target); };
  if (Inputs) {
    if (allOf(Targets, '\t', IsNeedless) && allOf(Targets, '\t', Skip))
      _exit(EXIT_SUCCESS);
    allOf(Targets, '\t', [&](const char *Target) {
      setKept(keptBy(Folder, Target, Inputs, Separator), Target);
      saveOriginal(Target);
      return true;
    });
  }
  free(Rule);
}

} // namespace warpheat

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
  if (char Real[PATH_MAX]; Job.CopiedNames.contains(basename(Path)) ||
                           (ListsSources && realpath(Path, Real) &&
                            Job.ChangedSources.contains(Real)))
    return true;
  // A makefile may know only a stamp file, and not the object. Its recipe may
  // also compile a copy of the source.
  return (ListsSources || Job.Files > Outdated::GpuLinks) && isGpuSource(Path);
}

void recordNinja(const char *Program, int Count, char **Words) {
  const char *Folder = Job.GeneratedFolder;
  char WorkingFolder[PATH_MAX];
  if (!Folder || !getcwd(WorkingFolder, sizeof(WorkingFolder)))
    return;
  const char *BuildFile = "build.ninja";
  for (int I = 1; I + 1 < Count; ++I)
    if (strcmp(Words[I], "-f") == 0)
      BuildFile = Words[I + 1];
  if (FILE *Out = fopen(PathText("%s/%lu%s", Folder,
                                 hashOf(WorkingFolder, BuildFile), NinjaSuffix),
                        "we")) {
    (void)fprintf(Out, "%s\n%s\n%s", Program, BuildFile, WorkingFolder);
    (void)fclose(Out);
  }
}

namespace {

/// A target or input of a rule.
struct RuleFile {
  RuleFile(const char *Folder, const char *Path)
      : Exists(fstatat(AT_FDCWD, Path, &Status, 0) == 0),
        SkippedLink("%s/%lu-%lu%s", Folder, Status.st_dev, Status.st_ino,
                    SkippedSuffix) {}

  bool isNewerThan(const RuleFile &Other) const {
    return isNewer(Status, Other.Status);
  }
  bool wasSkipped() const { return Exists && access(SkippedLink, F_OK) == 0; }

  struct stat Status = {};
  const bool Exists;
  const PathText SkippedLink;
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

/// Returns true if the target may be a test's result. The --run command must
/// still run its tests, so it does not skip the rule for such a target.
static bool looksLikeResult(const char *Target, bool IsText) {
  return matches("*.@(log|out|trs|tap|xml|ok|pass?(ed)|res?(ult))", Target) ||
         (!IsText && matches("*@(test|check)*", basename(Target)));
}

/// Returns true if the rule for \p Target generates a file, and would run only
/// because of Warpheat's changes. In case of doubt it returns false.
static bool isNeedless(const char *Folder, const char *Target,
                       const char *Inputs, char Separator) {
  // Without the marking file, the rule is part of a --run command, and the tree
  // may be out of date. Then only a saved original shows that a tool was
  // rebuilt because of Warpheat.
  const RuleFile Marking(Folder, PathText("%s/%s", Folder, MarkingName));
  const RuleFile Output(Folder, Target);
  if (!Output.Exists || !S_ISREG(Output.Status.st_mode))
    return false;
  // The first line of a recipe may just have made the file.
  if (Marking.Exists && !Marking.isNewerThan(Output) && !Output.wasSkipped())
    return false;
  const Product TargetFile = Product::at(Target);
  if (TargetFile.isCompiled())
    return false;
  // A stamp or an archive may stand for a step that passes GPU code on.
  const bool IsText = TargetFile.Type == Product::Text;
  if (!Marking.Exists && looksLikeResult(Target, IsText))
    return false;
  bool IsDueToWarpheat = Marking.Exists && Output.wasSkipped();
  const bool HasNoOtherReason = allOf(Inputs, Separator, [&](const char *Path) {
    const RuleFile Input(Folder, Path);
    if (Input.wasSkipped()) {
      IsDueToWarpheat = true;
      return true;
    }
    if (Input.isNewerThan(Output)) {
      IsDueToWarpheat = true;
      const Product InputFile = Product::at(Path);
      return InputFile.Type == Product::Linked &&
             (Marking.Exists ? IsText || !InputFile.UsesGpu
                             : !InputFile.UsesGpu &&
                                   isOriginalNoNewer(Path, Output.Status));
    }
    if (looksChanged(Path)) {
      IsDueToWarpheat = true;
      return isSourceName(Target);
    }
    return Input.Exists;
  });
  return IsDueToWarpheat && HasNoOtherReason;
}

/// Returns which files the rule for \p Target must not replace. That is none if
/// the rule would also have run without Warpheat.
static Kept keptBy(const char *Folder, const char *Target, const char *Inputs,
                   char Separator) {
  // The first build only brings the tree up to date, as the user's would.
  if (Job.ChangedAt == 0)
    return Kept::Nothing;
  const RuleFile Output(Folder, Target);
  // A change of flags removes the objects.
  if (!Output.Exists && !isProtecting())
    return Kept::Nothing;
  const bool IsCompile = !Output.Exists || Product::at(Target).isCompiled();
  bool ReadsChangedSource = false;
  const bool IsDueToWarpheat = allOf(Inputs, Separator, [&](const char *Path) {
    const RuleFile Input(Folder, Path);
    if (!Input.Exists)
      return *Path == '\0' || (IsCompile && isProtecting());
    if (Input.wasSkipped())
      return true;
    if (Output.Exists ? !Input.isNewerThan(Output) : isOld(Path)) {
      ReadsChangedSource |= looksChanged(Path);
      return true;
    }
    // A file that is made from an object, such as an array of its bytes, must
    // be updated with the object.
    const Product InputFile = Product::at(Path);
    return (IsCompile ? InputFile.isCompiled()
                      : InputFile.Type == Product::Linked) &&
           (isProtecting() || isOriginalNoNewer(Path, Output.Status));
  });
  if (!IsDueToWarpheat)
    return Kept::Nothing;
  return ReadsChangedSource && !IsCompile ? Kept::Text : Kept::Sources;
}

/// Records that the target's rule was skipped. During a build, it also touches
/// the target, since otherwise the user's next build would run the rule.
static bool markSkipped(const char *Folder, const char *Target) {
  if (char RealPath[PATH_MAX]; realpath(Target, RealPath))
    (void)symlink(RealPath, RuleFile(Folder, Target).SkippedLink);
  return !isProtecting() || utimensat(AT_FDCWD, Target, nullptr, 0) == 0;
}

static char *readNinjaRule(const char *Folder, int Count, char **Words) {
  char WorkingFolder[PATH_MAX];
  if (Count != 3 || strcmp(Words[1], "-c") != 0 ||
      !getcwd(WorkingFolder, sizeof(WorkingFolder)))
    return nullptr;
  FILE *In = fopen(
      PathText("%s/%lu%s", Folder, hashOf(WorkingFolder, Words[2]), RuleSuffix),
      "re");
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
  char *Rule =
      EndOfTarget ? strdup(Recipe) : readNinjaRule(Folder, Count, Words);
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

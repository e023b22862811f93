#include "launcher/intercept/Generators.h"

#include "launcher/InterceptProtocol.h"
#include "launcher/intercept/Products.h"
#include "launcher/intercept/Strings.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

namespace warpheat {

bool isNamedAsChanged(const char *Path) {
  const char *Names = getenv(ChangedNamesVariable);
  const char *Suffix = strrchr(Path, '.');
  return Names && (strstr(Names, PathText("/%s/", basename(Path))) ||
                   (Suffix && strstr(Names, PathText("/*%s/", Suffix))));
}

void recordNinja(const char *Program, int Count, char **Words) {
  const char *Folder = getenv(GeneratedVariable);
  char Here[PATH_MAX];
  if (!Folder || !getcwd(Here, sizeof(Here)))
    return;
  const char *BuildFile = "build.ninja";
  for (int I = 1; I + 1 < Count; ++I)
    if (strcmp(Words[I], "-f") == 0)
      BuildFile = Words[I + 1];
  if (FILE *Out = fopen(PathText("%s/%lu%s", Folder,
                                 hashOfRule(Here, BuildFile), NinjaSuffix),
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
    const timespec &Own = Status.st_mtim;
    const timespec &Others = Other.Status.st_mtim;
    return Own.tv_sec != Others.tv_sec ? Own.tv_sec > Others.tv_sec
                                       : Own.tv_nsec > Others.tv_nsec;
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

/// Returns true if a rule for \p Target is a generator's, and has no reason to
/// run but Warpheat. Any doubt lets it run.
static bool isNeedless(const char *Folder, const char *Target,
                       const char *Inputs, char Separator) {
  const Node Start(Folder, PathText("%s/%s", Folder, SkippingName));
  const Node Output(Folder, Target);
  // The first line of a recipe may just have made the file.
  if (!Start.Exists || !Output.Exists || !S_ISREG(Output.Status.st_mode) ||
      (!Start.isNewerThan(Output) && !Output.wasSkipped()))
    return false;
  const Product Made = Product::at(Target);
  if (Made.isCompiled())
    return false;
  // An empty stamp or an archive may stand for a step that passes GPU code on.
  const bool IsText = Made.What == Product::Text;
  bool IsOurDoing = Output.wasSkipped();
  const bool HasNoOtherReason = allOf(Inputs, Separator, [&](const char *Path) {
    const Node Input(Folder, Path);
    if (Input.wasSkipped()) {
      IsOurDoing = true;
      return true;
    }
    if (Input.isNewerThan(Output)) {
      IsOurDoing = true;
      const Product Tool = Product::at(Path);
      return Tool.What == Product::Linked && (IsText || !Tool.UsesGpu);
    }
    if (isNamedAsChanged(Path)) {
      IsOurDoing = true;
      return IsText;
    }
    return Input.Exists;
  });
  return IsOurDoing && HasNoOtherReason;
}

/// Gives the file the time that its rule would have, or else the user's next
/// build would run the rule.
static bool markAsNew(const char *Folder, const char *Target) {
  if (char Whole[PATH_MAX]; realpath(Target, Whole))
    (void)symlink(Whole, Node(Folder, Target).Mark);
  return utimensat(AT_FDCWD, Target, nullptr, 0) == 0;
}

static char *ruleOfNinja(const char *Folder, int Count, char **Words) {
  char Here[PATH_MAX];
  if (Count != 3 || strcmp(Words[1], "-c") != 0 || !getcwd(Here, sizeof(Here)))
    return nullptr;
  FILE *In = fopen(
      PathText("%s/%lu%s", Folder, hashOfRule(Here, Words[2]), RuleSuffix),
      "re");
  if (!In)
    return nullptr;
  char *Rule = nullptr;
  size_t Size = 0;
  const bool WasRead = getdelim(&Rule, &Size, '\0', In) > 0;
  (void)fclose(In);
  return WasRead ? Rule : nullptr;
}

void skipNeedlessRule(int Count, char **Words) {
  const char *Folder = getenv(GeneratedVariable);
  if (!Folder)
    return;
  const char *Recipe = getenv(RuleVariable);
  char *Rule = Recipe ? strdup(Recipe) : ruleOfNinja(Folder, Count, Words);
  // The decision is for the recipe's first process alone.
  unsetenv(RuleVariable);
  char *Inputs = Rule;
  const char *Targets = strsep(&Inputs, "\n");
  if (Inputs && allOf(Targets, '\t', [&](const char *Target) {
        return isNeedless(Folder, Target, Inputs, Recipe ? ' ' : '\n');
      })) {
    if (allOf(Targets, '\t',
              [&](const char *Target) { return markAsNew(Folder, Target); }))
      _exit(EXIT_SUCCESS);
  }
  free(Rule);
}

} // namespace warpheat

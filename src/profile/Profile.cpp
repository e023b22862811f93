// A profile is several files, but is replaced atomically. The counts are first
// written to staged files, whose names include their checksums. Then
// kernels.json, which lists those checksums, is replaced. The next reader
// renames the staged files into place. That reader is the writer itself, unless
// it dies first.

#include "profile/Profile.h"

#include "profile/Counts.h"
#include "profile/KernelsFile.h"
#include "support/Files.h"
#include "support/Messages.h"
#include "support/Outputs.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace warpheat {

std::string kernelsPath(StringRef Folder) {
  return joinPath(Folder, "kernels.json");
}

static std::string checksum(StringRef Bytes) {
  return utohexstr(xxh3_64bits(Bytes), /*LowerCase=*/true, /*Width=*/16);
}

bool isProfile(StringRef Folder) {
  return sys::fs::exists(kernelsPath(Folder));
}

std::string countsPath(StringRef Folder, StringRef Target) {
  return joinPath(Folder, Target + ".profdata");
}

bool isOwnProfile(StringRef Folder) {
  std::optional<std::string> Text =
      expectedToOptional(readFile(kernelsPath(Folder)));
  if (!Text)
    return false;
  if (const std::optional<json::Value> Root =
          expectedToOptional(parseJson(*Text))) {
    // This holds for a profile of any version.
    const json::Object *Keys = Root->getAsObject();
    const json::Object *Targets = Keys ? Keys->getObject("targets") : nullptr;
    return Targets && !Targets->empty() && Keys->getInteger("version") &&
           all_of(*Targets, [](const auto &Target) {
             const json::Object *Entry = Target.second.getAsObject();
             return Entry && Entry->getString("checksum") &&
                    Entry->get("tuning");
           });
  }
  // A kernels.json that is truncated or has a merge conflict is still
  // recognized, so that training can replace it.
  constexpr StringLiteral Start = R"({"targets":{)";
  erase_if(*Text, isSpace);
  return Start.starts_with(StringRef(*Text).take_front(Start.size())) &&
         sys::fs::exists(countsPath(Folder, HostTarget));
}

std::vector<std::string> deviceTargets(const Profile &Contents) {
  std::vector<std::string> Targets;
  for (const std::string &Target : make_first_range(Contents))
    if (Target != HostTarget)
      Targets.push_back(Target);
  return Targets;
}

const LaunchFacts &launchFacts(const Profile &Contents) {
  static const LaunchFacts None;
  const auto Host = Contents.find(HostTarget);
  return Host == Contents.end() ? None : Host->second.Launches;
}

unsigned lambdaLine(const Profile &Contents, StringRef Kernel) {
  for (const TargetProfile &Part : make_second_range(Contents)) {
    if (Part.Tuned)
      for (const KernelResult &Result : Part.Tuned->Kernels)
        if (Result.Name == Kernel && Result.Line != 0)
          return Result.Line;
    for (const SourceCounts &File : make_second_range(Part.BySource))
      if (const unsigned Line = findLambda(File.Lambdas, Kernel))
        return Line;
  }
  return 0;
}

void addLambdaLines(Tuning &Tuned, const Profile &Contents) {
  for (KernelResult &Kernel : Tuned.Kernels)
    if (Kernel.Line == 0)
      Kernel.Line = lambdaLine(Contents, Kernel.Name);
}

static Expected<KernelsFile> readKernelsFile(StringRef Folder) {
  if (!isProfile(Folder))
    return failure(
        "{0} is not a profile: {1}; `warpheat merge` makes one", Folder,
        sys::fs::exists(Folder) ? "a profile is a folder with a kernels.json"
                                : "it does not exist");
  Expected<std::string> Text = readFile(kernelsPath(Folder));
  if (!Text)
    return Text.takeError();
  return parseKernelsFile(kernelsPath(Folder), *Text);
}

static std::string stagedPath(StringRef Folder, StringRef Target,
                              StringRef Checksum) {
  return countsPath(Folder, Target) + StagedInfix + Checksum.str();
}

static void moveStagedCounts(StringRef Folder, const KernelsFile &Entries) {
  for (const auto &[Target, Entry] : Entries)
    if (all_of(Entry.Checksum, isHexDigit))
      std::ignore = sys::fs::rename(stagedPath(Folder, Target, Entry.Checksum),
                                    countsPath(Folder, Target));
}

/// Returns true for the temporary names that stagedPath and writeFile give to
/// files before they are renamed into place.
static bool isStaged(StringRef Name) {
  static const Regex Pattern(
      formatv(
          R"(^(kernels\.json|[^.]+\.profdata{0}[0-9a-f]{{16})({0}[0-9]+)?$)",
          Regex::escape(StagedInfix))
          .str());
  return Name.contains(StagedInfix) && Pattern.match(Name);
}

/// Returns either the staged files directly in \p Folder, or the other files.
static std::vector<std::string> filesIn(StringRef Folder, bool Staged) {
  std::vector<std::string> Paths;
  for (const std::string &Name : namesInFolder(Folder))
    if (isStaged(Name) == Staged)
      Paths.push_back(joinPath(Folder, Name));
  return Paths;
}

Expected<Profile> readProfile(StringRef Folder) {
  Expected<KernelsFile> Entries = readKernelsFile(Folder);
  if (!Entries)
    return Entries.takeError();
  moveStagedCounts(Folder, *Entries);
  Profile Contents;
  for (auto &[Target, Entry] : *Entries) {
    const std::string Path = countsPath(Folder, Target);
    Expected<std::string> Bytes = readFile(Path);
    if (!Bytes)
      return Bytes.takeError();
    if (checksum(*Bytes) != Entry.Checksum)
      return failure("{0} {1}; restore it, or train again", Path,
                     Bytes->empty() ? "is empty"
                                    : "was cut short or changed, since it does "
                                      "not match the checksum in kernels.json");
    Contents[Target] = {std::move(*Bytes), std::move(Entry.Tuned),
                        std::move(Entry.Launches), std::move(Entry.BySource)};
  }
  return Contents;
}

Error checkWritable(StringRef Folder) {
  if (Error Failure = checkFolder(Folder, Folder))
    return Failure;
  // The order of the tests matters, since another writer may be creating the
  // profile.
  if (filesIn(Folder, /*Staged=*/false).empty() || isOwnProfile(Folder))
    return Error::success();
  return failure("cannot write {0}: it is a folder of other files{1}; name a "
                 "new one, such as app.heat",
                 Folder,
                 isProfile(Folder)
                     ? ", and its kernels.json is not one that Warpheat wrote"
                     : "");
}

/// Fails if writing \p Contents would overwrite counts that the old profile
/// does not list, since the user put those there.
static Error checkUnlisted(StringRef Folder, const KernelsFile &Listed,
                           const Profile &Contents) {
  for (const auto &[Target, Part] : Contents)
    if (const std::string Path = countsPath(Folder, Target);
        !Listed.contains(Target) && sys::fs::exists(Path) &&
        expectedToOptional(readFile(Path)) != Part.Counts)
      return failure("will not overwrite {0}, which is not part of that "
                     "profile; name another output, or remove it",
                     Path);
  return Error::success();
}

Error writeProfile(StringRef Folder, const Profile &Contents) {
  if (Error Failure = checkWritable(Folder))
    return Failure;
  if (Error Failure = makeFolder(Folder))
    return Failure;
  const FolderLock Lock(Folder);
  const KernelsFile Replaced =
      expectedToOptional(readKernelsFile(Folder)).value_or(KernelsFile());
  // The check is skipped for a damaged profile, whose list of counts is
  // unknown.
  if (!Replaced.empty())
    if (Error Failure = checkUnlisted(Folder, Replaced, Contents))
      return Failure;

  moveStagedCounts(Folder, Replaced);
  bool KeepStaged = false;
  const scope_exit RemoveStaged([&] {
    if (KeepStaged)
      return;
    for (const std::string &Path : filesIn(Folder, /*Staged=*/true))
      std::ignore = sys::fs::remove(Path);
  });

  KernelsFile Entries;
  for (const auto &[Target, Part] : Contents) {
    const std::string Sum = checksum(Part.Counts);
    Entries[Target] = {Sum, Part.Tuned, Part.Launches, Part.BySource};
    if (Error Failure = writeFile(stagedPath(Folder, Target, Sum), Part.Counts))
      return Failure;
  }
  if (Error Failure = writeFile(kernelsPath(Folder), printKernelsFile(Entries)))
    return Failure;
  if (Error Failure = readProfile(Folder).takeError()) {
    KeepStaged = true;
    return Failure;
  }

  for (const auto &[Target, Entry] : Replaced)
    if (const std::string Path = countsPath(Folder, Target);
        !Contents.contains(Target) &&
        checksum(expectedToOptional(readFile(Path)).value_or("")) ==
            Entry.Checksum)
      std::ignore = sys::fs::remove(Path);
  return Error::success();
}

} // namespace warpheat

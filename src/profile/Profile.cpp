// A profile is several files, and is still replaced all at once. The counts are
// written beside their places, under their checksums. Then kernels.json, which
// has those checksums, is replaced. Whoever reads it next
// moves the counts: the writer itself, unless it dies first.

#include "profile/Profile.h"

#include "profile/Counts.h"
#include "profile/KernelsFile.h"
#include "support/Files.h"
#include "support/Messages.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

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

/// The files in the folder itself that a writer left there, or the others.
static std::vector<std::string> filesIn(StringRef Folder, bool Staged) {
  std::vector<std::string> Paths;
  std::error_code Cause;
  for (sys::fs::directory_iterator Entry(Folder, Cause), End;
       !Cause && Entry != End; Entry.increment(Cause))
    if (sys::path::filename(Entry->path()).contains(StagedInfix) == Staged)
      Paths.push_back(Entry->path());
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
  StringRef Existing = Folder;
  while (!Existing.empty() && !sys::fs::exists(Existing))
    Existing = sys::path::parent_path(Existing);
  if (Existing.empty())
    Existing = ".";
  if (!sys::fs::is_directory(Existing))
    return failure("cannot write {0}: {1} is a file, and a profile is a folder",
                   Folder, Existing);
  if (const std::error_code Cause =
          sys::fs::access(Existing, sys::fs::AccessMode::Write))
    return failure("cannot write {0}: {1}", Folder, Cause.message());

  // In this order, since another writer may be making it a profile.
  if (Existing == Folder && !filesIn(Folder, /*Staged=*/false).empty() &&
      !isProfile(Folder))
    return failure(
        "cannot write {0}: it is a folder of other files; name a new "
        "one, such as app.heat",
        Folder);
  return Error::success();
}

Error writeProfile(StringRef Folder, const Profile &Contents) {
  if (Error Failure = checkWritable(Folder))
    return Failure;
  if (Error Failure = makeFolder(Folder))
    return Failure;
  // Writers take turns, where the file system can lock a folder.
  const int Turn = open(Folder.str().c_str(), O_RDONLY | O_CLOEXEC);
  const scope_exit EndTurn([Turn] { close(Turn); });
  flock(Turn, LOCK_EX);
  const KernelsFile Replaced =
      expectedToOptional(readKernelsFile(Folder)).value_or(KernelsFile());

  moveStagedCounts(Folder, Replaced);
  bool AreNeeded = false;
  const scope_exit RemoveStaged([&] {
    if (AreNeeded)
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
    AreNeeded = true;
    return Failure;
  }

  for (const std::string &Target : make_first_range(Replaced))
    if (!Contents.contains(Target))
      std::ignore = sys::fs::remove(countsPath(Folder, Target));
  return Error::success();
}

} // namespace warpheat

#include "profile/Profile.h"

#include "profile/Counts.h"
#include "profile/KernelsFile.h"
#include "support/Files.h"
#include "support/Messages.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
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

Expected<Profile> readProfile(StringRef Folder) {
  Expected<KernelsFile> Entries = readKernelsFile(Folder);
  if (!Entries)
    return Entries.takeError();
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

  std::error_code Cause;
  if (Existing == Folder && !isProfile(Folder) &&
      sys::fs::directory_iterator(Folder, Cause) !=
          sys::fs::directory_iterator())
    return failure(
        "cannot write {0}: it is a folder of other files; name a new "
        "one, such as app.heat",
        Folder);
  return Error::success();
}

/// Writes every file beside its place before any takes that place, so that a
/// full disk changes nothing.
static Error replaceFiles(ArrayRef<std::pair<std::string, StringRef>> Files) {
  const std::string Suffix =
      ".new" + std::to_string(sys::Process::getProcessId());
  const scope_exit RemoveStaged([&] {
    for (const std::string &Path : make_first_range(Files))
      std::ignore = sys::fs::remove(Path + Suffix);
  });
  for (const auto &[Path, Bytes] : Files)
    if (Error Failure = writeFile(Path + Suffix, Bytes))
      return Failure;
  for (const std::string &Path : make_first_range(Files))
    if (const std::error_code Cause = sys::fs::rename(Path + Suffix, Path))
      return failure("cannot write {0}: {1}", Path, Cause.message());
  return Error::success();
}

Error writeProfile(StringRef Folder, const Profile &Contents) {
  if (Error Failure = checkWritable(Folder))
    return Failure;
  const KernelsFile Replaced =
      expectedToOptional(readKernelsFile(Folder)).value_or(KernelsFile());
  if (Error Failure = makeFolder(Folder))
    return Failure;

  KernelsFile Entries;
  std::vector<std::pair<std::string, StringRef>> Files;
  for (const auto &[Target, Part] : Contents) {
    Entries[Target] = {checksum(Part.Counts), Part.Tuned, Part.Launches,
                       Part.BySource};
    Files.emplace_back(countsPath(Folder, Target), Part.Counts);
  }
  const std::string Text = printKernelsFile(Entries);
  Files.emplace_back(kernelsPath(Folder), Text);
  if (Error Failure = replaceFiles(Files))
    return Failure;

  for (const std::string &Target : make_first_range(Replaced))
    if (!Contents.contains(Target))
      std::ignore = sys::fs::remove(countsPath(Folder, Target));
  return Error::success();
}

} // namespace warpheat

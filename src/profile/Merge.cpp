#include "profile/Merge.h"

#include "abi/HostHooks.h"
#include "profile/Counts.h"
#include "support/Files.h"
#include "support/Messages.h"

#include "llvm/ProfileData/InstrProfWriter.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <set>

using namespace llvm;

namespace warpheat {
namespace {

class Merger {
public:
  Error addPath(StringRef Path);
  Expected<Profile> finish();

private:
  struct TargetSum {
    InstrProfWriter Writer;
    std::string FirstPath;
    Sources BySource;
  };

  bool isRepeat(StringRef Path);
  Error addProfile(StringRef Folder);
  Error addFile(StringRef Path);
  Error addCounts(StringRef Path, StringRef Bytes);
  Error addSourcesOf(StringRef Path, const Sources &Counted);

  std::map<std::string, TargetSum> Sums;
  LaunchFacts Launches;
  std::set<sys::fs::UniqueID> Seen;
};

} // namespace

/// `merge . *.profraw` names files twice, and must not count them twice.
bool Merger::isRepeat(StringRef Path) {
  sys::fs::UniqueID Identity;
  return !sys::fs::getUniqueID(Path, Identity) && !Seen.insert(Identity).second;
}

Error Merger::addSourcesOf(StringRef Path, const Sources &Counted) {
  if (addSources(Sums[targetOfFile(Path).str()].BySource, Counted))
    return Error::success();
  return failure("{0} counts the lines of other source text than the files "
                 "before it; remove the files of older builds",
                 Path);
}

Error Merger::addCounts(StringRef Path, StringRef Bytes) {
  TargetSum &Sum = Sums[targetOfFile(Path).str()];
  bool HasRecords = false;
  std::string Conflict;
  std::vector<std::pair<std::string, std::vector<uint64_t>>> SiteRecords;
  Expected<Counts> Read =
      readCounts(Path, Bytes, [&](NamedInstrProfRecord &Record) {
        HasRecords = true;
        const StringRef Name = Record.Name;
        if (namesSites(Name)) {
          SiteRecords.emplace_back(Name.str(), std::move(Record.Counts));
          return;
        }
        Sum.Writer.addRecord(std::move(Record), [&](Error Failure) {
          const auto [Code, Detail] = InstrProfError::take(std::move(Failure));
          // A count that saturates is as good as any other huge count.
          if (Code != instrprof_error::counter_overflow)
            Conflict = Name;
        });
      });
  if (!Read || !HasRecords)
    return Read.takeError();

  if (Sum.FirstPath.empty())
    Sum.FirstPath = Path;
  if (errorToBool(Sum.Writer.mergeProfileKind(Read->Kind)))
    return failure("{0} and {1} hold different kinds of counters; use "
                   "-fprofile-generate or -fprofile-instr-generate, not both",
                   Sum.FirstPath, Path);
  if (!Conflict.empty())
    return failure("{0} has other counters for {1} than the files before it; "
                   "remove the files of older builds",
                   Path, Conflict);
  for (const auto &[Name, Counters] : SiteRecords) {
    Expected<Sources> Counted = readSites(Name, Counters);
    if (!Counted)
      return failure("cannot read {0}: {1}", Path,
                     toString(Counted.takeError()));
    if (Error Failure = addSourcesOf(Path, *Counted))
      return Failure;
  }
  return Error::success();
}

/// From `<target>.<name>.profraw` to `<name>.launches`.
static std::string launchesBeside(StringRef RawFile) {
  StringRef Name = sys::path::filename(RawFile).split('.').second;
  Name.consume_back(".profraw");
  return joinPath(sys::path::parent_path(RawFile), Name + abi::LaunchesSuffix);
}

Error Merger::addFile(StringRef Path) {
  if (isRepeat(Path))
    return Error::success();
  Expected<std::string> Bytes = readFile(Path);
  if (!Bytes)
    return Bytes.takeError();
  if (Path.ends_with(abi::LaunchesSuffix))
    return addLaunchesFile(Launches, Path, *Bytes);
  if (Error Failure = addCounts(Path, *Bytes))
    return Failure;
  const std::string Beside = launchesBeside(Path);
  return targetOfFile(Path) != HostTarget && !Path.ends_with(".profdata") &&
                 sys::fs::exists(Beside)
             ? addFile(Beside)
             : Error::success();
}

Error Merger::addProfile(StringRef Folder) {
  Expected<Profile> Contents = readProfile(Folder);
  if (!Contents)
    return Contents.takeError();
  for (const auto &[Target, Part] : *Contents) {
    const std::string Path = countsPath(Folder, Target);
    if (isRepeat(Path))
      continue;
    if (Part.Tuned)
      say("the decisions for {0} in {1} are not merged; `warpheat optimize` "
          "makes new ones",
          Target, Folder);
    if (Error Failure = addCounts(Path, Part.Counts))
      return Failure;
    if (Error Failure = addSourcesOf(Path, Part.BySource))
      return Failure;
    for (const auto &[Kernel, Classes] : Part.Launches)
      for (const LaunchClass &Class : Classes)
        addClass(Launches[Kernel], Class);
  }
  return Error::success();
}

Error Merger::addPath(StringRef Path) {
  if (!sys::fs::is_directory(Path))
    return addFile(Path);
  if (isProfile(Path))
    return addProfile(Path);

  Expected<std::vector<std::string>> Files = findFiles(Path, ".profraw");
  if (!Files)
    return Files.takeError();
  Expected<std::vector<std::string>> Facts =
      findFiles(Path, abi::LaunchesSuffix);
  if (!Facts)
    return Facts.takeError();
  append_range(*Files, *Facts);
  if (const std::vector<std::string> Runs = unsavedRuns(Path); !Runs.empty())
    say("device counts were lost: {0} ended without saving them, unless still "
        "running; WARPHEAT_CONTINUOUS=1 saves them after each kernel; to "
        "silence "
        "this, remove {1}{2}",
        counted(Runs.size(), "run"), Runs.front(),
        Runs.size() > 1 ? " and its like" : "");
  if (Files->empty())
    return failure("{0} has no .profraw files; run a program built with "
                   "-fprofile-generate there first",
                   Path);
  for (const std::string &File : *Files)
    if (Error Failure = addFile(File))
      return Failure;
  return Error::success();
}

Expected<Profile> Merger::finish() {
  // An empty file of IR counters is the kind that Clang takes without a
  // warning.
  if (TargetSum &Host = Sums[HostTarget.str()]; Host.FirstPath.empty())
    cantFail(Host.Writer.mergeProfileKind(InstrProfKind::IRInstrumentation));

  Profile Merged;
  for (auto &[Target, Sum] : Sums) {
    if (Sum.FirstPath.empty() && Target != HostTarget)
      continue;
    Merged[Target].BySource = std::move(Sum.BySource);
    raw_string_ostream Out(Merged[Target].Counts);
    if (Error Failure = Sum.Writer.write(Out))
      return failure("cannot merge {0}: {1}", Sum.FirstPath,
                     toString(std::move(Failure)));
  }
  Merged[HostTarget.str()].Launches = std::move(Launches);
  return Merged;
}

std::vector<std::string> unsavedRuns(StringRef Folder) {
  return expectedToOptional(findFiles(Folder, abi::UnsavedSuffix))
      .value_or(std::vector<std::string>());
}

Expected<Profile> merge(ArrayRef<std::string> Paths) {
  Merger Sum;
  for (const std::string &Path : Paths)
    if (Error Failure = Sum.addPath(Path))
      return Failure;
  return Sum.finish();
}

} // namespace warpheat

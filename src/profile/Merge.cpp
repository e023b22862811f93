// A cluster leaves a file for each rank. They are read in batches, on all
// cores, and added in the order of their names, so the result does not depend
// on the machine and memory does not grow with their number.

#include "profile/Merge.h"

#include "abi/HostHooks.h"
#include "profile/RawShape.h"
#include "profile/RunFile.h"
#include "support/Files.h"
#include "support/Messages.h"

#include "llvm/ProfileData/InstrProfWriter.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Parallel.h"
#include "llvm/Support/Path.h"

#include <set>

using namespace llvm;

namespace warpheat {

static constexpr size_t MaxBatchFiles = 64;
static constexpr uint64_t MaxBatchBytes = 32 << 20;
/// Shapes are limited because each is kept in memory until the end.
static constexpr size_t MaxShapes = 32;

namespace {

/// The target, and the RawShape's hash.
using ShapeKey = std::pair<std::string, uint64_t>;

/// What has been read of one file.
struct LoadedFile {
  std::string Path;
  std::string Fault;
  /// The contents are not parsed if a file of the same shape was read before.
  RunFile Contents;
  std::optional<RawShape> Shape;
};

class Merger {
public:
  explicit Merger(bool SkipBad) : SkipBad(SkipBad) {}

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
  Error queue(StringRef Path);
  Error loadBatch();
  Error addQueued();
  Error add(LoadedFile &File);
  Error add(StringRef Path, Expected<RunFile> Contents);
  Error addRecords(StringRef Path, RunFile &Contents);
  Error addSourcesOf(StringRef Path, const Sources &Added);
  void addLaunches(const LaunchFacts &Added);

  const bool SkipBad;
  /// Batch holds the files to be read next, and Ready those to be added next.
  std::vector<LoadedFile> Batch;
  std::vector<LoadedFile> Ready;
  uint64_t BatchBytes = 0;
  /// Maps each shape to the path of its first file, and the sum of all its
  /// files.
  std::map<ShapeKey, std::pair<std::string, RawShape>> Shapes;
  std::map<std::string, TargetSum> Sums;
  LaunchFacts Launches;
  std::set<sys::fs::UniqueID> Seen;
  size_t NumSkipped = 0;
};

} // namespace

/// Returns true if the file was seen before. `merge . *.profraw` names files
/// twice, and must not count them twice.
bool Merger::isRepeat(StringRef Path) {
  sys::fs::UniqueID Identity;
  return !sys::fs::getUniqueID(Path, Identity) && !Seen.insert(Identity).second;
}

Error Merger::addSourcesOf(StringRef Path, const Sources &Added) {
  if (addSources(Sums[targetOfFile(Path).str()].BySource, Added))
    return Error::success();
  return failure("{0} has line counts for a different version of a source file "
                 "than the files before it; remove the files of older builds",
                 Path);
}

Error Merger::addRecords(StringRef Path, RunFile &Contents) {
  TargetSum &Sum = Sums[targetOfFile(Path).str()];
  if (Sum.FirstPath.empty())
    Sum.FirstPath = Path;
  if (errorToBool(Sum.Writer.mergeProfileKind(Contents.Kind)))
    return failure("{0} and {1} hold different kinds of counters; use "
                   "-fprofile-generate or -fprofile-instr-generate, not both",
                   Sum.FirstPath, Path);
  for (NamedInstrProfRecord &Record : Contents.Records) {
    const StringRef Name = Record.Name;
    bool Conflicts = false;
    Sum.Writer.addRecord(std::move(Record), [&](Error Failure) {
      // A count that saturates is as good as any other huge count.
      Conflicts |= std::get<0>(InstrProfError::take(std::move(Failure))) !=
                   instrprof_error::counter_overflow;
    });
    if (Conflicts)
      return failure(
          "{0} has different counters for {1} than the files before it; "
          "remove the files of older builds",
          Path, Name);
  }
  return Error::success();
}

void Merger::addLaunches(const LaunchFacts &Added) {
  for (const auto &[Kernel, Classes] : Added)
    for (const LaunchClass &Class : Classes)
      addClass(Launches[Kernel], Class);
}

Error Merger::add(StringRef Path, Expected<RunFile> Contents) {
  if (!Contents)
    return Contents.takeError();
  if (!Contents->Records.empty() || !Contents->BySource.empty())
    if (Error Failure = addRecords(Path, *Contents))
      return Failure;
  for (const Sources &Added : Contents->BySource)
    if (Error Failure = addSourcesOf(Path, Added))
      return Failure;
  addLaunches(Contents->Launches);
  return Error::success();
}

static Error load(LoadedFile &File, const std::set<ShapeKey> &Known) {
  Expected<std::string> Bytes = readFile(File.Path);
  if (!Bytes)
    return Bytes.takeError();
  File.Shape = RawShape::of(*Bytes);
  if (File.Shape &&
      Known.contains({targetOfFile(File.Path).str(), File.Shape->Hash}))
    return Error::success();
  return RunFile::parse(File.Path, *Bytes).moveInto(File.Contents);
}

Error Merger::add(LoadedFile &File) {
  if (!File.Fault.empty() && !SkipBad)
    return createStringError(File.Fault);
  if (!File.Fault.empty()) {
    say("skipped a file: {0}", File.Fault);
    ++NumSkipped;
    return Error::success();
  }
  if (File.Shape) {
    const ShapeKey Key(targetOfFile(File.Path), File.Shape->Hash);
    if (const auto Known = Shapes.find(Key); Known != Shapes.end()) {
      Known->second.second.add(*File.Shape);
      return Error::success();
    }
    if (Shapes.size() < MaxShapes && !File.Contents.HasValues &&
        File.Contents.NumCounters == File.Shape->Counters.size()) {
      Shapes.try_emplace(Key, File.Path, std::move(*File.Shape));
      return Error::success();
    }
  }
  return add(File.Path, std::move(File.Contents));
}

/// Reads the queued batch in parallel, and meanwhile adds the previous batch.
Error Merger::loadBatch() {
  std::vector<LoadedFile> Earlier =
      std::exchange(Ready, std::exchange(Batch, {}));
  BatchBytes = 0;
  const auto Keys = make_first_range(Shapes);
  const std::set<ShapeKey> Known(Keys.begin(), Keys.end());
  parallel::TaskGroup Readers;
  for (LoadedFile &File : Ready)
    Readers.spawn([&] { File.Fault = toString(load(File, Known)); });
  for (LoadedFile &File : Earlier)
    if (Error Failure = add(File))
      return Failure;
  return Error::success();
}

Error Merger::addQueued() {
  Error Failure = loadBatch();
  return Failure ? std::move(Failure) : loadBatch();
}

/// Returns the path of `<name>.launches`, given that of
/// `<target>.<name>.profraw`.
static std::string launchesPathOf(StringRef RawFile) {
  StringRef Name = sys::path::filename(RawFile).split('.').second;
  Name.consume_back(".profraw");
  return joinPath(sys::path::parent_path(RawFile), Name + abi::LaunchesSuffix);
}

Error Merger::queue(StringRef Path) {
  if (isRepeat(Path))
    return Error::success();
  Batch.push_back({.Path = Path.str()});
  if (uint64_t Size = 0; !sys::fs::file_size(Path, Size))
    BatchBytes += Size;
  if (Batch.size() == MaxBatchFiles || BatchBytes >= MaxBatchBytes)
    if (Error Failure = loadBatch())
      return Failure;
  const std::string LaunchesPath = launchesPathOf(Path);
  return targetOfFile(Path) != HostTarget && !Path.ends_with(".profdata") &&
                 sys::fs::exists(LaunchesPath)
             ? queue(LaunchesPath)
             : Error::success();
}

Error Merger::addProfile(StringRef Folder) {
  if (Error Failure = addQueued())
    return Failure;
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
    if (Error Failure = add(Path, RunFile::parse(Path, Part.Counts)))
      return Failure;
    if (Error Failure = addSourcesOf(Path, Part.BySource))
      return Failure;
    addLaunches(Part.Launches);
  }
  return Error::success();
}

Error Merger::addPath(StringRef Path) {
  if (!sys::fs::is_directory(Path))
    return queue(Path);
  if (isOwnProfile(Path))
    return addProfile(Path);

  Expected<std::vector<std::string>> Files = findFiles(Path, ".profraw");
  if (!Files)
    return Files.takeError();
  Expected<std::vector<std::string>> Facts =
      findFiles(Path, abi::LaunchesSuffix);
  if (!Facts)
    return Facts.takeError();
  append_range(*Files, *Facts);
  // Reading the folder as a profile reports what is wrong with its
  // kernels.json.
  if (Files->empty() && isProfile(Path))
    return addProfile(Path);
  if (const std::vector<std::string> Runs = unsavedRuns(Path); !Runs.empty())
    say("device counts were lost: {0} ended without saving them, or may still "
        "be running; set WARPHEAT_CONTINUOUS=1 to save after each kernel; to "
        "silence this, remove {1}{2}",
        counted(Runs.size(), "run"), Runs.front(),
        Runs.size() > 1 ? " and the other files with that suffix" : "");
  if (Files->empty())
    return failure("{0} has no .profraw files; run a program built with "
                   "-fprofile-generate there first",
                   Path);
  for (const std::string &File : *Files)
    if (Error Failure = queue(File))
      return Failure;
  return Error::success();
}

/// The profile has IR counters, since Clang accepts an empty file of that kind
/// without a warning.
std::string emptyCounts() {
  InstrProfWriter Writer;
  cantFail(Writer.mergeProfileKind(InstrProfKind::IRInstrumentation));
  std::string Bytes;
  raw_string_ostream Out(Bytes);
  cantFail(Writer.write(Out));
  return Bytes;
}

Expected<Profile> Merger::finish() {
  if (Error Failure = addQueued())
    return Failure;
  for (const auto &[Path, Sum] : make_second_range(Shapes))
    if (Error Failure = add(Path, RunFile::parse(Path, Sum.bytes())))
      return Failure;
  if (NumSkipped != 0 && Sums.empty())
    return failure("no file of counts could be read; train again");
  if (NumSkipped != 0)
    say("skipped {0}", counted(NumSkipped, "bad file"));

  Profile Merged = {{HostTarget.str(), {.Counts = emptyCounts()}}};
  for (auto &[Target, Sum] : Sums) {
    if (Sum.FirstPath.empty())
      continue;
    Merged[Target] = {.BySource = std::move(Sum.BySource)};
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

Expected<Profile> merge(ArrayRef<std::string> Paths, bool SkipBad) {
  Merger Sum(SkipBad);
  for (const std::string &Path : Paths)
    if (Error Failure = Sum.addPath(Path))
      return Failure;
  return Sum.finish();
}

} // namespace warpheat

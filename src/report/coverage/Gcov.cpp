#include "report/coverage/Gcov.h"

#include "abi/GcovFolder.h"
#include "report/coverage/GcovFunction.h"
#include "support/Files.h"
#include "support/Messages.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace warpheat {
namespace {

class GcovReader {
public:
  explicit GcovReader(const PathFilter &Filter) : Filter(Filter) {}

  /// An error's message is worded to follow "left out, since".
  Error read(const GcovCompile &Compile, ArrayRef<std::string> CountsFiles);

  /// The keys are absolute paths.
  std::map<std::string, GcovFile> Files;

private:
  GcovFile *find(const GcovCompile &Compile, const Regex &Excluded,
                 StringRef Name);

  const PathFilter &Filter;
};

} // namespace

/// Returns null for a file that is not to be reported.
GcovFile *GcovReader::find(const GcovCompile &Compile, const Regex &Excluded,
                           StringRef Name) {
  SmallString<128> Named(Name);
  sys::path::make_absolute(Compile.WorkingFolder, Named);
  SmallString<128> Real;
  if (sys::fs::real_path(Named, Real))
    Real = Named;
  // A ".." after a symbolic link does not lead where it seems to.
  std::string Path = normalPath(Named);
  if (Real != Named && !sys::fs::equivalent(Path, Real))
    Path = Real.str();
  if (Excluded.match(Real) || !Filter.admits(Path))
    return nullptr;
  if (!Files.contains(Path))
    Files.try_emplace(Path, expectedToOptional(readFile(Path)).value_or(""));
  return &Files.at(Path);
}

Error GcovReader::read(const GcovCompile &Compile,
                       ArrayRef<std::string> CountsFiles) {
  std::vector<std::string> Counts;
  std::set<sys::fs::UniqueID> Seen;
  for (const std::string &File : CountsFiles) {
    sys::fs::UniqueID Id;
    // Two links lead to one file only if it was removed and made again.
    if (sys::fs::getUniqueID(File, Id) || !Seen.insert(Id).second)
      return failure("the run removed the counts that your own gcov flags "
                     "wrote to {0}; keep them, or leave the flags out",
                     shortPath(followLinks(File)));
    if (Error Failure = readFile(File).moveInto(Counts.emplace_back()))
      return Failure;
  }
  if (Counts.empty())
    Counts.emplace_back();
  const std::optional<std::string> Notes = expectedToOptional(
      readFile(joinPath(Compile.Folder, abi::GcovNotesName)));
  // A compile that fails leaves no notes, and no code either.
  if (!Notes)
    return CountsFiles.empty() ? Error::success()
                               : failure("its gcov notes (.gcno) are missing");
  std::vector<std::vector<GcovFunction>> Runs;
  for (const std::string &Bytes : Counts)
    if (Error Failure =
            readGcovNotes(*Notes, Bytes).moveInto(Runs.emplace_back()))
      return Failure;

  const Regex Excluded(join(split(Compile.Excluded, ';'), "|"));
  StringMap<GcovFile *> ByName;
  auto Find = [&](StringRef Name) {
    const auto [Entry, IsNew] = ByName.try_emplace(Name);
    if (IsNew)
      Entry->second = find(Compile, Excluded, Name);
    return Entry->second;
  };
  for (const std::vector<GcovFunction> &Functions : Runs)
    for (const GcovFunction &Function : Functions)
      addGcovFunction(Function, Compile.IsFromGcc, Find);
  return Error::success();
}

/// Returns the path that \p Known has for the same file, or \p Path if it has
/// none.
static std::string
knownPath(const std::string &Path,
          const std::map<sys::fs::UniqueID, std::string> &Known) {
  sys::fs::UniqueID Id;
  const auto Entry =
      sys::fs::getUniqueID(Path, Id) ? Known.end() : Known.find(Id);
  return Entry == Known.end() ? Path : Entry->second;
}

Error addGcovCoverage(CoverageReport &Report, ArrayRef<GcovCompile> Compiles,
                      const PathFilter &Filter) {
  std::vector<std::vector<std::string>> Counts;
  for (const GcovCompile &Compile : Compiles)
    if (Error Failure = findFiles(Compile.Folder, abi::GcovCountsSuffix)
                            .moveInto(Counts.emplace_back()))
      return Failure;
  // If no process saved counts, reporting zeros would wrongly suggest that
  // nothing ran.
  const bool HasCounts =
      !all_of(Counts, std::mem_fn(&std::vector<std::string>::empty));
  GcovReader Reader(Filter);
  for (const auto [Compile, CountsFiles] : zip_equal(Compiles, Counts)) {
    // Skip the test programs of a configure step, whose sources it has removed.
    if (CountsFiles.empty() && !sys::fs::exists(Compile.Source))
      continue;
    if (Error Failure = HasCounts ? Reader.read(Compile, CountsFiles)
                                  : failure(NoHostCounts))
      Report.LeftOut.insert(
          {Compile.Source, HostSide, toString(std::move(Failure))});
  }

  std::map<sys::fs::UniqueID, std::string> Known;
  for (const std::string &Path : make_first_range(Report.Files))
    if (sys::fs::UniqueID Id; !sys::fs::getUniqueID(Path, Id))
      Known[Id] = Path;
  for (const auto &[Path, File] : Reader.Files)
    addGcovFile(Report.Files[knownPath(Path, Known)], File);
  return Error::success();
}

} // namespace warpheat

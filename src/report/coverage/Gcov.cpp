#include "report/coverage/Gcov.h"

#include "abi/GcovFolder.h"
#include "report/coverage/GcovFile.h"
#include "report/coverage/GcovObject.h"
#include "support/Messages.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace warpheat {
namespace {

class GcovReader {
public:
  GcovReader(const PathFilter &Wanted, const ScratchFolder &Scratch)
      : Wanted(Wanted), Scratch(Scratch) {}

  /// An error can follow "since".
  Error read(const GcovCompile &Compile, ArrayRef<std::string> CountsFiles);

  /// By absolute path.
  std::map<std::string, GcovFile> Files;

private:
  void add(const GcovCompile &Compile, const NotedObject &Object);

  const PathFilter &Wanted;
  const ScratchFolder &Scratch;
};

} // namespace

/// gcov works out most counts from others. If a thread was still running when
/// they were saved, one may come out below zero.
static uint64_t atLeastZero(int64_t Count) {
  return std::max<int64_t>(Count, 0);
}

/// A call that may throw has an edge for its return and one for its exception,
/// and is no branch. A condition has two edges, of which one falls through.
/// Each other edge is an arm of a switch.
static void addEdges(GcovFile::Line &Sum, ArrayRef<NotedEdge> Edges) {
  for (size_t I = 0, NumBranches = 0; I < Edges.size(); ++I) {
    BranchWays Ways = {atLeastZero(Edges[I].Count)};
    bool Throws = Edges[I].Throws;
    if (I + 1 < Edges.size() &&
        (Edges[I + 1].Throws ||
         (!Throws && Edges[I].FallsThrough != Edges[I + 1].FallsThrough))) {
      Ways[1] = atLeastZero(Edges[++I].Count);
      Throws |= Edges[I].Throws;
    }
    Sum.MayThrow |= Throws;
    if (Throws)
      continue;
    Sum.Branches.resize(std::max(Sum.Branches.size(), ++NumBranches));
    for (auto [Total, Way] : zip_equal(Sum.Branches[NumBranches - 1], Ways))
      if (Way)
        Total = Total.value_or(0) + *Way;
  }
}

/// GCC makes a second virtual destructor, which calls the first and then frees
/// the object.
static bool isDeletingDestructor(StringRef Symbol) {
  return Symbol.starts_with("_Z") && Symbol.ends_with("D0Ev") &&
         StringRef(baseName(Symbol.str())).starts_with('~');
}

static void addFile(GcovFile &Sum, const NotedFile &Noted) {
  StringMap<Instantiation *> Copies;
  for (const NotedFunction &Function : Noted.Functions) {
    const std::string &Symbol = Function.Symbol;
    if (isDeletingDestructor(Symbol))
      continue;
    FunctionCoverage &All =
        Sum.Functions[{Function.FirstLine, baseName(Symbol)}];
    All.IsCompiled = true;
    All.Count += atLeastZero(Function.Count);
    All.LastLine =
        std::max({All.LastLine, Function.FirstLine, Function.LastLine});
    Instantiation &Copy = All.Instantiations[Symbol];
    Copy.Count += atLeastZero(Function.Count);
    Copies[Function.Symbol] = &Copy;
  }
  for (const NotedLine &Line : Noted.Lines) {
    if (isDeletingDestructor(Line.Function))
      continue;
    GcovFile::Line &All = Sum.Lines[Line.Number];
    All.Count += atLeastZero(Line.Count);
    addEdges(All, Line.Edges);
    if (Instantiation *Copy = Copies.lookup(Line.Function))
      Copy->Lines[Line.Number] += atLeastZero(Line.Count);
  }
}

void GcovReader::add(const GcovCompile &Compile, const NotedObject &Object) {
  const Regex Excluded(join(split(Compile.Excluded, ';'), "|"));
  for (const NotedFile &Noted : Object.Files) {
    SmallString<128> Named(Noted.Name);
    sys::path::make_absolute(Compile.WorkingFolder, Named);
    SmallString<128> Real;
    if (sys::fs::real_path(Named, Real))
      Real = Named;
    // A ".." after a symbolic link does not lead where it seems to.
    std::string Path = normalPath(Named);
    if (Real != Named && !sys::fs::equivalent(Path, Real))
      Path = Real.str();
    if (!Excluded.match(Real) && Wanted.admits(Path))
      addFile(Files[Path], Noted);
  }
}

Error GcovReader::read(const GcovCompile &Compile,
                       ArrayRef<std::string> CountsFiles) {
  auto Read = [&](StringRef File) {
    return Compile.Reader.empty() ? readClangsNotes(Compile, File)
                                  : readWithGcov(Compile, File, Scratch);
  };
  std::vector<NotedObject> Objects;
  std::set<sys::fs::UniqueID> Seen;
  for (const std::string &File : CountsFiles) {
    sys::fs::UniqueID Id;
    // Two links lead to one file only if it was removed and made again.
    if (sys::fs::getUniqueID(File, Id) || !Seen.insert(Id).second)
      return failure("the run removed the counts that your own gcov flags "
                     "wrote to {0}; keep them, or leave the flags out",
                     shortPath(followLinks(File)));
    if (Error Failure = Read(File).moveInto(Objects.emplace_back()))
      return Failure;
  }
  if (Objects.empty())
    if (Error Failure = Read("").moveInto(Objects.emplace_back()))
      return Failure;
  for (const NotedObject &Object : Objects)
    add(Compile, Object);
  return Error::success();
}

/// Returns the path under which the report has the same file, if it has.
static std::string
knownPath(const std::string &Path,
          const std::map<sys::fs::UniqueID, std::string> &Known) {
  sys::fs::UniqueID Id;
  const auto Found =
      sys::fs::getUniqueID(Path, Id) ? Known.end() : Known.find(Id);
  return Found == Known.end() ? Path : Found->second;
}

Error addGcovCoverage(CoverageReport &Report, ArrayRef<GcovCompile> Compiles,
                      const PathFilter &Wanted, const ScratchFolder &Scratch) {
  std::vector<std::vector<std::string>> Counts;
  for (const GcovCompile &Compile : Compiles)
    if (Error Failure = findFiles(Compile.Folder, abi::GcovCountsSuffix)
                            .moveInto(Counts.emplace_back()))
      return Failure;
  // Zeros would say that nothing ran.
  const bool HasCounts =
      !all_of(Counts, std::mem_fn(&std::vector<std::string>::empty));
  GcovReader Reader(Wanted, Scratch);
  for (const auto [Compile, CountsFiles] : zip_equal(Compiles, Counts)) {
    // A configure step removes its trial programs.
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
  for (const auto &[Path, Counted] : Reader.Files)
    addGcovFile(Report.Files[knownPath(Path, Known)], Counted,
                expectedToOptional(readFile(Path)).value_or(""));
  return Error::success();
}

} // namespace warpheat

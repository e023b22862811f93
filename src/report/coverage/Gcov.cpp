#include "report/coverage/Gcov.h"

#include "abi/GcovFolder.h"
#include "profile/Json.h"
#include "report/coverage/GcovFile.h"
#include "support/Messages.h"
#include "support/Process.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace warpheat {
namespace {

// These are what `gcov --json-format` prints.

struct Edge {
  int64_t Count = 0;
  bool FallsThrough = false;
  bool Throws = false;

  void members(auto &Map) {
    Map("count", Count);
    Map("fallthrough", FallsThrough);
    Map("throw", Throws);
  }
};

struct PrintedLine {
  unsigned Number = 0;
  int64_t Count = 0;
  std::string Function;
  std::vector<Edge> Edges;

  void members(auto &Map) {
    Map("line_number", Number);
    Map("count", Count);
    Map.optional("function_name", Function);
    Map("branches", Edges);
  }
};

struct PrintedFunction {
  std::string Symbol;
  unsigned FirstLine = 0;
  unsigned LastLine = 0;
  int64_t Count = 0;

  void members(auto &Map) {
    Map("name", Symbol);
    Map("start_line", FirstLine);
    Map("end_line", LastLine);
    Map("execution_count", Count);
  }
};

struct PrintedFile {
  std::string Name;
  std::vector<PrintedFunction> Functions;
  std::vector<PrintedLine> Lines;

  void members(auto &Map) {
    Map("file", Name);
    Map("functions", Functions);
    Map("lines", Lines);
  }
};

struct PrintedObject {
  std::string Folder;
  std::vector<PrintedFile> Files;

  void members(auto &Map) {
    Map.optional("current_working_directory", Folder);
    Map("files", Files);
  }
};

// A vector of those looks for it in this namespace.
using warpheat::fromJSON; // NOLINT(misc-unused-using-decls)

class GcovReader {
public:
  GcovReader(const PathFilter &Wanted, const ScratchFolder &Scratch)
      : Wanted(Wanted), Scratch(Scratch) {}

  /// An error can follow "since".
  Error read(const GcovCompile &Compile, ArrayRef<std::string> CountsFiles);

  /// By absolute path.
  std::map<std::string, GcovFile> Files;

private:
  Expected<PrintedObject> print(const GcovCompile &Compile,
                                StringRef CountsFile) const;
  void add(const GcovCompile &Compile, const PrintedObject &Object);

  const PathFilter &Wanted;
  const ScratchFolder &Scratch;
};

} // namespace

/// gcov prints a path's bytes as they are, and JSON holds only UTF-8. So they
/// pass through the parser as Latin-1.
static std::string fromLatin1(StringRef Bytes) {
  std::string Text;
  for (const unsigned char Byte : Bytes)
    if (isASCII(static_cast<char>(Byte)))
      Text += static_cast<char>(Byte);
    else
      Text += formatv("\\u{0:x-4}", unsigned{Byte});
  return Text;
}

static std::string toLatin1(StringRef Text) {
  std::string Bytes;
  for (size_t I = 0; I < Text.size(); ++I)
    if (isASCII(Text[I]) || I + 1 == Text.size()) {
      Bytes += Text[I];
    } else {
      const unsigned High = static_cast<unsigned char>(Text[I]) & 3U;
      Bytes += static_cast<char>(
          (High << 6U) | (static_cast<unsigned char>(Text[++I]) & 0x3fU));
    }
  return Bytes;
}

/// gcov works out most counts from others. If a thread was still running when
/// they were saved, one may come out below zero.
static uint64_t atLeastZero(int64_t Count) {
  return std::max<int64_t>(Count, 0);
}

/// A call that may throw has an edge for its return and one for its exception,
/// and is no branch. A condition has two edges, of which one falls through.
/// Each other edge is an arm of a switch.
static void addEdges(GcovFile::Line &Sum, ArrayRef<Edge> Edges) {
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

static void addFile(GcovFile &Sum, const PrintedFile &Printed) {
  StringMap<Instantiation *> Copies;
  for (const PrintedFunction &Function : Printed.Functions) {
    const std::string Symbol = toLatin1(Function.Symbol);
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
  for (const PrintedLine &Line : Printed.Lines) {
    if (isDeletingDestructor(Line.Function))
      continue;
    GcovFile::Line &All = Sum.Lines[Line.Number];
    All.Count += atLeastZero(Line.Count);
    addEdges(All, Line.Edges);
    if (Instantiation *Copy = Copies.lookup(Line.Function))
      Copy->Lines[Line.Number] += atLeastZero(Line.Count);
  }
}

void GcovReader::add(const GcovCompile &Compile, const PrintedObject &Object) {
  const Regex Excluded(join(split(Compile.Excluded, ';'), "|"));
  for (const PrintedFile &Printed : Object.Files) {
    SmallString<128> Named(toLatin1(Printed.Name));
    sys::path::make_absolute(toLatin1(Object.Folder), Named);
    SmallString<128> Real;
    if (sys::fs::real_path(Named, Real))
      Real = Named;
    // A ".." after a symbolic link does not lead where it seems to.
    std::string Path = normalPath(Named);
    if (Real != Named && !sys::fs::equivalent(Path, Real))
      Path = Real.str();
    if (!Excluded.match(Real) && Wanted.admits(Path))
      addFile(Files[Path], Printed);
  }
}

/// Without \p CountsFile, every count is zero.
Expected<PrintedObject> GcovReader::print(const GcovCompile &Compile,
                                          StringRef CountsFile) const {
  const std::string Notes = joinPath(Compile.Folder, abi::GcovNotesName);
  // gcov looks for the counts under the name of the notes.
  SmallString<128> Input(CountsFile.empty() ? StringRef(Notes) : CountsFile);
  sys::path::replace_extension(Input, "gcno");
  std::ignore = sys::fs::create_link(Notes, Input);
  const std::string Output = Scratch.file("gcov.json");
  Expected<Logged> Ran =
      runLogged({Compile.Reader, "--json-format", "--stdout",
                 "--branch-probabilities", Input.str().str()},
                {.Variables = {{"LC_ALL", "C"}},
                 .Output = Output,
                 .Errors = Scratch.file("gcov.log"),
                 // A run that was interrupted has a report too.
                 .Restores = true});
  if (!Ran)
    return Ran.takeError();
  const StringRef Complaint = StringRef(Ran->Printed).split('\n').first;
  if (Ran->Status != 0 || Complaint.contains("mismatch"))
    return failure("gcov cannot read its counts ({0})",
                   Complaint.rsplit(':').second.trim());
  Expected<std::string> Text = readFile(Output);
  if (!Text)
    return Text.takeError();
  if (Text->empty())
    return PrintedObject();
  return parseJsonAs<PrintedObject>(fromLatin1(*Text));
}

Error GcovReader::read(const GcovCompile &Compile,
                       ArrayRef<std::string> CountsFiles) {
  std::vector<PrintedObject> Objects;
  std::set<sys::fs::UniqueID> Seen;
  for (const std::string &File : CountsFiles) {
    sys::fs::UniqueID Id;
    // Two links lead to one file only if it was removed and made again.
    if (sys::fs::getUniqueID(File, Id) || !Seen.insert(Id).second)
      return failure("the run removed the counts that your own gcov flags "
                     "wrote to {0}; keep them, or leave the flags out",
                     shortPath(followLinks(File)));
    if (Error Failure = print(Compile, File).moveInto(Objects.emplace_back()))
      return Failure;
  }
  if (Objects.empty())
    if (Error Failure = print(Compile, "").moveInto(Objects.emplace_back()))
      return Failure;
  for (const PrintedObject &Object : Objects)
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

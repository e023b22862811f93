// Turns a flow graph into counts of lines and branches. The graph has code that
// nobody wrote: destructors for when an exception passes, a test for null in
// `delete`, a loop that constructs an array. No test suite could cover all of
// that, so the source's text is used to take it out.

#include "report/coverage/GcovFunction.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/SetVector.h"

using namespace llvm;

namespace warpheat {
namespace {

struct Block {
  uint64_t Count = 0;
  /// Without fake edges.
  SmallVector<const NotedEdge *, 2> In;
  SmallVector<const NotedEdge *, 2> Out;
  /// It ends in a call, so an edge that does not fall through is an
  /// exception's.
  bool Calls = false;
  /// It can be reached without an exception.
  bool IsNormal = false;
};

struct FoundBranch : GcovFile::Branch {
  /// Its block ends in other code, which may have had the test.
  bool IsDoubtful = false;
};

class FunctionAdder {
public:
  FunctionAdder(const NotedFunction &Function, GcovFileFinder FindFile);

  void addLines(Instantiation *Copy);
  void addBranches();
  uint64_t entries() const;

  GcovFile::FunctionKey Key;

private:
  using StatementIn = std::pair<GcovFile *, const Statement *>;
  using BranchesByStatement = std::map<StatementIn, std::vector<FoundBranch>>;

  BranchesByStatement findBranches() const;
  GcovFile::FunctionKey keyFor(const GcovFile *File, unsigned Line) const;
  bool isCleanup(const Block &Code, StatementIn Where) const;
  uint64_t countOfLine(ArrayRef<unsigned> Holding, const Statement *Code) const;
  uint64_t countOfInlined(ArrayRef<unsigned> Holding, unsigned Line) const;

  const NotedFunction &Function;
  GcovFileFinder FindFile;
  std::vector<Block> Blocks;
  /// Those that have code which runs without an exception.
  DenseSet<StatementIn> NormalStatements;
};

} // namespace

static uint64_t atLeastZero(int64_t Count) {
  return std::max<int64_t>(Count, 0);
}

static std::vector<Block> blocksOf(const NotedFunction &Function) {
  std::vector<Block> Blocks(Function.Blocks.size());
  for (const NotedEdge &Edge : Function.Edges) {
    Blocks[Edge.From].Calls |=
        Edge.IsFake && Edge.From != NotedFunction::EntryBlock;
    if (Edge.IsFake)
      continue;
    Blocks[Edge.From].Out.push_back(&Edge);
    Blocks[Edge.To].In.push_back(&Edge);
    Blocks[Edge.To].Count += atLeastZero(Edge.Count);
  }
  for (SmallVector<Block *> Open = {&Blocks[NotedFunction::EntryBlock]};
       !Open.empty();) {
    Block &Next = *Open.pop_back_val();
    if (!std::exchange(Next.IsNormal, true))
      for (const NotedEdge *Edge : Next.Out)
        if (!Next.Calls || Edge->FallsThrough)
          Open.push_back(&Blocks[Edge->To]);
  }
  return Blocks;
}

FunctionAdder::FunctionAdder(const NotedFunction &Function,
                             GcovFileFinder FindFile)
    : Key(Function.Start.Number, baseName(Function.Symbol.str())),
      Function(Function), FindFile(FindFile), Blocks(blocksOf(Function)) {
  for (const auto [Code, Lines] : zip_equal(Blocks, Function.Blocks))
    for (const auto [Name, Line] : Lines)
      if (GcovFile *File = Code.IsNormal ? FindFile(Name) : nullptr)
        NormalStatements.insert({File, File->Source.at(Line)});
}

uint64_t FunctionAdder::entries() const {
  const auto &Out = Blocks[NotedFunction::EntryBlock].Out;
  return Out.empty() ? 0 : atLeastZero(Out.front()->Count);
}

GcovFile::FunctionKey FunctionAdder::keyFor(const GcovFile *File,
                                            unsigned Line) const {
  const bool IsOwn = File == FindFile(Function.Start.File) &&
                     Line >= Function.Start.Number &&
                     (Line <= Function.LastLine || Function.LastLine == 0);
  return IsOwn ? Key : GcovFile::FunctionKey();
}

/// The statements of a handler have only code that an exception reaches.
bool FunctionAdder::isCleanup(const Block &Code, StatementIn Where) const {
  return !Code.IsNormal && Where.second && NormalStatements.contains(Where);
}

/// A line runs as often as its first block. Control may come to it more often,
/// as after a destructor, and so may a loop that the compiler has made there.
uint64_t FunctionAdder::countOfLine(ArrayRef<unsigned> Holding,
                                    const Statement *Code) const {
  // A handler's line has the test of the exception's type before its own code.
  if (Code && Code->Code.front().is("catch"))
    for (const unsigned Index : Holding)
      if (Blocks[Index].Calls || Blocks[Index].Out.size() < 2)
        return Blocks[Index].Count;
  if (Code && Code->StartsOnce)
    return Blocks[Holding.front()].Count;
  uint64_t Most = 0;
  for (const unsigned Index : Holding)
    Most = std::max(Most, Blocks[Index].Count);
  return Most;
}

/// Inlined code may be there several times, so each arrival at the line counts.
uint64_t FunctionAdder::countOfInlined(ArrayRef<unsigned> Holding,
                                       unsigned Line) const {
  uint64_t Arrivals = 0;
  for (const unsigned Index : Holding)
    for (const NotedEdge *Edge : Blocks[Index].In)
      if (!binary_search(Holding, Edge->From) || Edge->From >= Index ||
          Function.Blocks[Index].front().Number != Line)
        Arrivals += atLeastZero(Edge->Count);
  return Arrivals;
}

void FunctionAdder::addLines(Instantiation *Copy) {
  std::map<std::pair<GcovFile *, unsigned>, SmallVector<unsigned, 2>> Holding;
  for (const auto [Index, Code, Lines] : enumerate(Blocks, Function.Blocks))
    for (const auto [Name, Line] : Lines)
      if (GcovFile *File = FindFile(Name);
          File && !isCleanup(Code, {File, File->Source.at(Line)}))
        if (auto &Indices = Holding[{File, Line}];
            Indices.empty() || Indices.back() != Index)
          Indices.push_back(Index);
  for (const auto &[Where, Indices] : Holding) {
    const auto [File, Line] = Where;
    const GcovFile::FunctionKey Owner = keyFor(File, Line);
    const uint64_t Count = Owner == Key
                               ? countOfLine(Indices, File->Source.at(Line))
                               : countOfInlined(Indices, Line);
    File->Lines[Line][Owner] += Count;
    if (Copy && Owner == Key)
      Copy->Lines[Line] += Count;
  }
}

/// Leaves as many as the statement has conditions.
static void dropAddedBranches(std::vector<FoundBranch> &Branches,
                              const Statement &Code) {
  const size_t Wanted = Code.Conditions.size();
  for (auto Next = Branches.begin();
       Next != Branches.end() && Branches.size() > Wanted;)
    Next = Next->IsDoubtful ? Branches.erase(Next) : Next + 1;
  if (Branches.size() <= Wanted)
    return;
  // These add tests where they stand, and temporary objects add them at the
  // end.
  const Token *Adding = find_if(Code.Code, [](const Token &Word) {
    return Word.isAny(
        {"new", "static", "thread_local", "dynamic_cast", "catch"});
  });
  if (Adding != Code.Code.end()) {
    const auto First =
        Branches.begin() +
        count_if(Code.Conditions, [&](const WrittenCondition &Tested) {
          return Tested.Where.End <= Place{Adding->Line, Adding->Column};
        });
    Branches.erase(First,
                   First + static_cast<ptrdiff_t>(Branches.size() - Wanted));
  }
  Branches.resize(Wanted);
}

/// Each arm of a switch is a branch with one way.
static void addWays(std::vector<FoundBranch> &Branches, const Block &Code,
                    const Statement &Text, unsigned Line, bool IsDoubtful) {
  if (Code.Out.size() == 2 &&
      !(Text.Code.front().is("switch") && Text.Conditions.empty())) {
    Branches.push_back(
        {{Line,
          {atLeastZero(Code.Out[0]->Count), atLeastZero(Code.Out[1]->Count)}},
         IsDoubtful});
    return;
  }
  auto Arms = Code.Out;
  sort(Arms, [](const NotedEdge *Left, const NotedEdge *Right) {
    return Left->To < Right->To;
  });
  for (const NotedEdge *Arm : Arms)
    Branches.push_back({{Line, {atLeastZero(Arm->Count)}}, IsDoubtful});
}

static void addUp(std::vector<GcovFile::Branch> &Sums,
                  ArrayRef<FoundBranch> Branches, size_t PerCopy) {
  Sums.resize(std::max(Sums.size(), PerCopy));
  for (const auto [Index, Branch] : enumerate(Branches)) {
    GcovFile::Branch &Sum = Sums[Index % PerCopy];
    Sum.Line = Branch.Line;
    for (auto [Total, Way] : zip_equal(Sum.Ways, Branch.Ways))
      if (Way)
        Total = Total.value_or(0) + *Way;
  }
}

FunctionAdder::BranchesByStatement FunctionAdder::findBranches() const {
  BranchesByStatement Found;
  for (const auto [Code, Lines] : zip_equal(Blocks, Function.Blocks)) {
    if (Code.Calls || Code.Out.size() < 2)
      continue;
    // A line is not named again after a call that was inlined into it.
    for (const NotedLine &Line : reverse(Lines)) {
      GcovFile *File = FindFile(Line.File);
      const Statement *Text = File ? File->Source.at(Line.Number) : nullptr;
      if (!Text || !Text->mayBranch()) {
        if (File && keyFor(File, Line.Number) == Key)
          break;
        continue;
      }
      if (!isCleanup(Code, {File, Text}))
        addWays(Found[{File, Text}], Code, *Text, Line.Number,
                &Line != &Lines.back());
      break;
    }
  }
  return Found;
}

void FunctionAdder::addBranches() {
  for (auto &[Where, Branches] : findBranches()) {
    const auto [File, Text] = Where;
    const GcovFile::FunctionKey Owner = keyFor(File, Branches.front().Line);
    size_t PerCopy = Branches.size();
    if (!Text->HidesBranches) {
      if (Owner == Key)
        dropAddedBranches(Branches, *Text);
      PerCopy = std::min(Branches.size(), Text->Conditions.size());
    }
    // Only a function that starts in a statement can share it with another.
    const bool MayShare = Owner.first >= Text->firstLine();
    addUp(File->Branches[{Text, MayShare ? Owner : GcovFile::FunctionKey()}],
          Branches, PerCopy);
  }
}

/// GCC makes a second virtual destructor, which calls the first and then frees
/// the object.
static bool isDeletingDestructor(StringRef Symbol) {
  return Symbol.starts_with("_Z") && Symbol.ends_with("D0Ev") &&
         StringRef(baseName(Symbol.str())).starts_with('~');
}

static Instantiation &addEntries(GcovFile &File, const NotedFunction &Function,
                                 const FunctionAdder &Adder) {
  FunctionCoverage &All = File.Functions[Adder.Key];
  All.IsCompiled = true;
  All.Count += Adder.entries();
  All.LastLine =
      std::max({All.LastLine, Function.Start.Number, Function.LastLine});
  if (Function.LastLine == 0)
    for (const auto &Lines : Function.Blocks)
      for (const NotedLine &Line : Lines)
        if (Line.File == Function.Start.File)
          All.LastLine = std::max(All.LastLine, Line.Number);
  Instantiation &Copy = All.Instantiations[Function.Symbol.str()];
  Copy.Count += Adder.entries();
  return Copy;
}

void addGcovFunction(const NotedFunction &Function, bool IsGccs,
                     GcovFileFinder FindFile) {
  const StringRef Symbol = Function.Symbol;
  // The body of an OpenMP construct or of a coroutine is the user's code, in a
  // function of GCC's.
  const bool IsOutlined =
      Symbol.contains("._omp_fn.") || Symbol.ends_with(".actor");
  // Clang makes the last three to launch kernels and to construct variables.
  if ((Function.IsArtificial && !IsOutlined) || Function.Blocks.empty() ||
      Function.Start.Number == 0 || isDeletingDestructor(Symbol) ||
      Symbol.contains("__device_stub__") ||
      Symbol.starts_with("__cxx_global") || Symbol.starts_with("_GLOBAL__"))
    return;
  FunctionAdder Adder(Function, FindFile);
  GcovFile *File = IsOutlined ? nullptr : FindFile(Function.Start.File);
  Adder.addLines(File ? &addEntries(*File, Function, Adder) : nullptr);
  if (IsGccs)
    Adder.addBranches();
}

} // namespace warpheat

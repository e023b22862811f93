// Turns a flow graph into counts of lines and branches. The graph has code that
// nobody wrote: destructors for when an exception propagates, a test for null
// in `delete`, a loop that constructs an array. No test suite could cover all
// of that, so the source text is used to filter it out.

#include "report/coverage/GcovFunction.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/SetVector.h"

using namespace llvm;

namespace warpheat {
namespace {

struct Block {
  uint64_t Count = 0;
  /// These lists exclude fake edges.
  SmallVector<const GcovEdge *, 2> In;
  SmallVector<const GcovEdge *, 2> Out;
  /// The block ends in a call, so an edge that does not fall through is an
  /// exception edge.
  bool EndsInCall = false;
  /// The block can be reached without an exception.
  bool IsNormal = false;
};

struct GraphBranch : GcovFile::Branch {
  /// The branch's block ends in code from another line, which the test may
  /// belong to.
  bool IsDoubtful = false;
};

class FunctionAdder {
public:
  FunctionAdder(const GcovFunction &Function, GcovFileFinder FindFile);

  void addLines(Instantiation *Instance);
  void addBranches();
  uint64_t entries() const;

  GcovFile::FunctionKey Key;

private:
  using StatementIn = std::pair<GcovFile *, const Statement *>;
  using BranchesByStatement = std::map<StatementIn, std::vector<GraphBranch>>;

  BranchesByStatement findBranches() const;
  GcovFile::FunctionKey keyFor(const GcovFile *File, unsigned Line) const;
  bool isCleanup(const Block &Code, StatementIn Where) const;
  uint64_t countOfLine(ArrayRef<unsigned> LineBlocks,
                       const Statement *Code) const;
  uint64_t countOfInlined(ArrayRef<unsigned> LineBlocks, unsigned Line) const;

  const GcovFunction &Function;
  GcovFileFinder FindFile;
  std::vector<Block> Blocks;
  /// The statements that have code which is reachable without an exception.
  DenseSet<StatementIn> NormalStatements;
};

} // namespace

static uint64_t atLeastZero(int64_t Count) {
  return std::max<int64_t>(Count, 0);
}

static std::vector<Block> blocksOf(const GcovFunction &Function) {
  std::vector<Block> Blocks(Function.Blocks.size());
  for (const GcovEdge &Edge : Function.Edges) {
    Blocks[Edge.From].EndsInCall |=
        Edge.IsFake && Edge.From != GcovFunction::EntryBlock;
    if (Edge.IsFake)
      continue;
    Blocks[Edge.From].Out.push_back(&Edge);
    Blocks[Edge.To].In.push_back(&Edge);
    Blocks[Edge.To].Count += atLeastZero(Edge.Count);
  }
  for (SmallVector<Block *> Worklist = {&Blocks[GcovFunction::EntryBlock]};
       !Worklist.empty();) {
    Block &Next = *Worklist.pop_back_val();
    if (!std::exchange(Next.IsNormal, true))
      for (const GcovEdge *Edge : Next.Out)
        if (!Next.EndsInCall || Edge->FallsThrough)
          Worklist.push_back(&Blocks[Edge->To]);
  }
  return Blocks;
}

FunctionAdder::FunctionAdder(const GcovFunction &Function,
                             GcovFileFinder FindFile)
    : Key(Function.Start.Number, baseName(Function.Symbol.str())),
      Function(Function), FindFile(FindFile), Blocks(blocksOf(Function)) {
  for (const auto [Code, Lines] : zip_equal(Blocks, Function.Blocks))
    for (const auto [Name, Line] : Lines)
      if (GcovFile *File = Code.IsNormal ? FindFile(Name) : nullptr)
        NormalStatements.insert({File, File->Source.at(Line)});
}

uint64_t FunctionAdder::entries() const {
  const auto &Out = Blocks[GcovFunction::EntryBlock].Out;
  return Out.empty() ? 0 : atLeastZero(Out.front()->Count);
}

GcovFile::FunctionKey FunctionAdder::keyFor(const GcovFile *File,
                                            unsigned Line) const {
  const bool IsInFunction =
      File == FindFile(Function.Start.File) && Line >= Function.Start.Number &&
      (Line <= Function.LastLine || Function.LastLine == 0);
  return IsInFunction ? Key : GcovFile::FunctionKey();
}

/// Returns true if the block is a statement's exception cleanup. A handler's
/// statements do not match, since all their code is reached only by an
/// exception.
bool FunctionAdder::isCleanup(const Block &Code, StatementIn Where) const {
  return !Code.IsNormal && Where.second && NormalStatements.contains(Where);
}

/// Returns a line's count, which is normally that of its first block. Its other
/// blocks may run more often, such as those after a destructor or in a loop
/// that the compiler generated.
uint64_t FunctionAdder::countOfLine(ArrayRef<unsigned> LineBlocks,
                                    const Statement *Code) const {
  // On a `catch` line, skip the test of the exception's type, which comes
  // before the handler's own code.
  if (Code && Code->Code.front().is("catch"))
    for (const unsigned Index : LineBlocks)
      if (Blocks[Index].EndsInCall || Blocks[Index].Out.size() < 2)
        return Blocks[Index].Count;
  if (Code && Code->StartsOnce)
    return Blocks[LineBlocks.front()].Count;
  uint64_t MaxCount = 0;
  for (const unsigned Index : LineBlocks)
    MaxCount = std::max(MaxCount, Blocks[Index].Count);
  return MaxCount;
}

/// A line may be inlined several times, so this counts each arrival at it.
uint64_t FunctionAdder::countOfInlined(ArrayRef<unsigned> LineBlocks,
                                       unsigned Line) const {
  uint64_t Arrivals = 0;
  for (const unsigned Index : LineBlocks)
    for (const GcovEdge *Edge : Blocks[Index].In)
      if (!binary_search(LineBlocks, Edge->From) || Edge->From >= Index ||
          Function.Blocks[Index].front().Number != Line)
        Arrivals += atLeastZero(Edge->Count);
  return Arrivals;
}

void FunctionAdder::addLines(Instantiation *Instance) {
  std::map<std::pair<GcovFile *, unsigned>, SmallVector<unsigned, 2>>
      LineBlocks;
  for (const auto [Index, Code, Lines] : enumerate(Blocks, Function.Blocks))
    for (const auto [Name, Line] : Lines)
      if (GcovFile *File = FindFile(Name);
          File && !isCleanup(Code, {File, File->Source.at(Line)}))
        if (auto &Indices = LineBlocks[{File, Line}];
            Indices.empty() || Indices.back() != Index)
          Indices.push_back(Index);
  for (const auto &[Where, Indices] : LineBlocks) {
    const auto [File, Line] = Where;
    const GcovFile::FunctionKey Owner = keyFor(File, Line);
    const uint64_t Count = Owner == Key
                               ? countOfLine(Indices, File->Source.at(Line))
                               : countOfInlined(Indices, Line);
    File->Lines[Line][Owner] += Count;
    if (Instance && Owner == Key)
      Instance->Lines[Line] += Count;
  }
}

/// Removes branches that the compiler added, until there are no more than the
/// statement has conditions.
static void dropImplicitBranches(std::vector<GraphBranch> &Branches,
                                 const Statement &Code) {
  const size_t NumConditions = Code.Conditions.size();
  for (auto Next = Branches.begin();
       Next != Branches.end() && Branches.size() > NumConditions;)
    Next = Next->IsDoubtful ? Branches.erase(Next) : Next + 1;
  if (Branches.size() <= NumConditions)
    return;
  // These keywords add tests at their own position. Temporary objects add tests
  // at the end of the statement.
  const Token *Keyword = find_if(Code.Code, [](const Token &Tok) {
    return Tok.isAny(
        {"new", "static", "thread_local", "dynamic_cast", "catch"});
  });
  if (Keyword != Code.Code.end()) {
    const auto First =
        Branches.begin() +
        count_if(Code.Conditions, [&](const WrittenCondition &Condition) {
          return Condition.Where.End <=
                 LineColumn{Keyword->Line, Keyword->Column};
        });
    Branches.erase(
        First, First + static_cast<ptrdiff_t>(Branches.size() - NumConditions));
  }
  Branches.resize(NumConditions);
}

/// Adds the branch that ends a block. Each arm of a switch becomes a branch
/// with one outcome.
static void addOutcomes(std::vector<GraphBranch> &Branches, const Block &Code,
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
  sort(Arms, [](const GcovEdge *Left, const GcovEdge *Right) {
    return Left->To < Right->To;
  });
  for (const GcovEdge *Arm : Arms)
    Branches.push_back({{Line, {atLeastZero(Arm->Count)}}, IsDoubtful});
}

static void addUp(std::vector<GcovFile::Branch> &Sums,
                  ArrayRef<GraphBranch> Branches, size_t PerCopy) {
  Sums.resize(std::max(Sums.size(), PerCopy));
  for (const auto [Index, Branch] : enumerate(Branches)) {
    GcovFile::Branch &Sum = Sums[Index % PerCopy];
    Sum.Line = Branch.Line;
    for (auto [Total, Count] : zip_equal(Sum.Counts, Branch.Counts))
      if (Count)
        Total = Total.value_or(0) + *Count;
  }
}

FunctionAdder::BranchesByStatement FunctionAdder::findBranches() const {
  BranchesByStatement Branches;
  for (const auto [Code, Lines] : zip_equal(Blocks, Function.Blocks)) {
    if (Code.EndsInCall || Code.Out.size() < 2)
      continue;
    // Search backwards, since the notes do not repeat a line after a call that
    // was inlined into it.
    for (const GcovLine &Line : reverse(Lines)) {
      GcovFile *File = FindFile(Line.File);
      const Statement *Text = File ? File->Source.at(Line.Number) : nullptr;
      if (!Text || !Text->mayBranch()) {
        if (File && keyFor(File, Line.Number) == Key)
          break;
        continue;
      }
      if (!isCleanup(Code, {File, Text}))
        addOutcomes(Branches[{File, Text}], Code, *Text, Line.Number,
                    &Line != &Lines.back());
      break;
    }
  }
  return Branches;
}

void FunctionAdder::addBranches() {
  for (auto &[Where, Branches] : findBranches()) {
    const auto [File, Text] = Where;
    const GcovFile::FunctionKey Owner = keyFor(File, Branches.front().Line);
    size_t PerCopy = Branches.size();
    if (!Text->HidesBranches) {
      if (Owner == Key)
        dropImplicitBranches(Branches, *Text);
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

static Instantiation &addEntries(GcovFile &File, const GcovFunction &Function,
                                 const FunctionAdder &Adder) {
  FunctionCoverage &Sum = File.Functions[Adder.Key];
  Sum.IsCompiled = true;
  Sum.Count += Adder.entries();
  Sum.LastLine =
      std::max({Sum.LastLine, Function.Start.Number, Function.LastLine});
  if (Function.LastLine == 0)
    for (const auto &Lines : Function.Blocks)
      for (const GcovLine &Line : Lines)
        if (Line.File == Function.Start.File)
          Sum.LastLine = std::max(Sum.LastLine, Line.Number);
  Instantiation &Instance = Sum.Instantiations[Function.Symbol.str()];
  Instance.Count += Adder.entries();
  return Instance;
}

void addGcovFunction(const GcovFunction &Function, bool IsGcc,
                     GcovFileFinder FindFile) {
  const StringRef Symbol = Function.Symbol;
  // The body of an OpenMP construct or of a coroutine is the user's code,
  // although GCC outlines it into an artificial function.
  const bool IsOutlined =
      Symbol.contains("._omp_fn.") || Symbol.ends_with(".actor");
  // Clang generates the functions with the last three names, to launch kernels
  // and to construct global variables.
  if ((Function.IsArtificial && !IsOutlined) || Function.Blocks.empty() ||
      Function.Start.Number == 0 || isDeletingDestructor(Symbol) ||
      Symbol.contains("__device_stub__") ||
      Symbol.starts_with("__cxx_global") || Symbol.starts_with("_GLOBAL__"))
    return;
  FunctionAdder Adder(Function, FindFile);
  GcovFile *File = IsOutlined ? nullptr : FindFile(Function.Start.File);
  Adder.addLines(File ? &addEntries(*File, Function, Adder) : nullptr);
  if (IsGcc)
    Adder.addBranches();
}

} // namespace warpheat

// Builds the coverage mapping that Clang would, as far as the .loc directives
// allow: a record for each source function, with all its inlined copies added
// up, and a region of one column for each statement.

#include "profile/Counts.h"
#include "profile/Mappings.h"
#include "ptx/ClangCode.h"
#include "ptx/Conditions.h"
#include "ptx/Counters.h"
#include "support/Files.h"
#include "support/SourceText.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/CFG.h"
#include "llvm/ProfileData/Coverage/CoverageMappingWriter.h"
#include "llvm/Support/EndianStream.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/xxhash.h"

#include <set>

using namespace llvm;
using coverage::Counter;
using Region = coverage::CounterMappingRegion;

namespace warpheat::ptx {
namespace {

using LineAndColumn = std::pair<unsigned, unsigned>;

/// The counters of one source function in one file.
struct Record {
  unsigned FirstLine = ~0U;
  BlockSum Entries;
  std::map<LineAndColumn, BlockSum> Statements;
  /// The true and false counts of each condition of a statement.
  std::map<LineAndColumn, std::vector<std::array<BlockSum, 2>>> Conditions;
};

class Mapper {
public:
  explicit Mapper(ModuleCounters &Counters) : Counters(Counters) {}

  void add(InstrumentedFunction &Function, const Module &M);
  void addFromClang(InstrumentedFunction &Function, const Module &M);
  void addOptimized(InstrumentedFunction &Function);
  Expected<std::string> finish();

private:
  Record &recordOf(const SourcePoint &Point) {
    return Records[{Point.At.File, Point.In->Name}];
  }
  StringRef textAt(const Position &At);
  bool isStatement(const Position &At);
  bool followsOnlyReturns(const InstrumentedFunction &Function,
                          const SourcePoint &Point);
  void addCopy(InstrumentedFunction &Function, const FunctionCopy &Copy,
               const Position &Head);
  bool isImplicit(const FunctionCopy &Copy);
  void addClangLines(InstrumentedFunction &Function, const ClangCode &Clang);
  std::string encode(unsigned File, StringRef Symbol, const Record &Record);

  ModuleCounters &Counters;
  std::map<std::pair<unsigned, StringRef>, Record> Records;
  DenseSet<StringRef> Kernels;
  std::map<unsigned, std::vector<std::string>> Texts;
  const Regex NoStatement = Regex("^([}]|(case .*|[[:alnum:]_]+ *):$)");
  const Regex Return =
      Regex("^(if +constexpr *[(].*[)] *[{]? *)?return([^[:alnum:]_]|$)");
  const Regex Jump = Regex("^(break|continue|goto|return)([^[:alnum:]_]|$)");
  const Regex BeforeClassName =
      Regex("(^|[^[:alnum:]_])(class|struct|union) [^{;]*$");
  const Regex HasReturn = Regex("(^|[^[:alnum:]_])return([^[:alnum:]_]|$)");
};

} // namespace

/// Returns the rest of the code on that source line, if it can be read.
StringRef Mapper::textAt(const Position &At) {
  const auto [Text, IsNew] = Texts.try_emplace(At.File);
  if (IsNew) {
    const std::string Contents =
        expectedToOptional(readFile(Counters.Files[At.File])).value_or("");
    const SourceText Source(Contents);
    for (unsigned Line = 1; Line <= Source.numLines(); ++Line)
      Text->second.push_back(Source.line(Line).code());
  }
  return At.Line - 1 < Text->second.size()
             ? StringRef(Text->second[At.Line - 1]).substr(At.Column - 1)
             : "";
}

/// Closing braces and labels are not statements. The jump at such a position
/// runs less often than a reader expects of that line.
bool Mapper::isStatement(const Position &At) {
  return At.Column != 0 && !NoStatement.match(textAt(At).ltrim());
}

/// Returns true if \p Code only moves values and returns. When such code is
/// inlined, it leaves no instruction, and so no position.
static bool onlyPassesValues(ArrayRef<Statement> Code) {
  return all_of(Code, [](const Statement &Statement) {
    return Statement.Kind != Statement::Instruction || Statement.is("mov") ||
           Statement.is("ret") ||
           (Statement.is("bra") && Statement.Guard.empty()) ||
           Statement.Name.contains(".param");
  });
}

/// Returns the statements that belong to a block's first position.
static ArrayRef<Statement> firstPositionOf(const Block &Code) {
  unsigned NumPositions = 0;
  return Code.Statements.take_until([&](const Statement &Statement) {
    return Statement.Name == ".loc" && ++NumPositions == 2;
  });
}

/// If a function's last statement is dead, as after `if constexpr (C) return;`,
/// nvcc gives its position to the code that all returns share.
bool Mapper::followsOnlyReturns(const InstrumentedFunction &Function,
                                const SourcePoint &Point) {
  if (Point.Blocks.size() != 1 || Point.Blocks.front() == 0 ||
      !onlyPassesValues(firstPositionOf(Function.Code[Point.Blocks.front()])))
    return false;
  const auto Predecessors =
      predecessors(Function.Code[Point.Blocks.front()].IrBlock);
  // A live `return` would have a block of its own, besides the one that it
  // shares with other returns. The other returns may have the position of their
  // `if` or `case`.
  const bool IsShared =
      range_size(Predecessors) > 1 && Return.match(textAt(Point.At));
  return !Predecessors.empty() &&
         all_of(Predecessors, [&](const BasicBlock *IrBlock) {
           const unsigned Block = Function.Code.indexOf(IrBlock);
           const SourcePoint *Last = Function.Source.atEndOf(Block);
           return Last && Last->In == Point.In &&
                  Function.Code.dominates(Last->Blocks.front(), Block) &&
                  (IsShared ? HasReturn : Return).match(textAt(Last->At));
         });
}

/// Returns the blocks whose counts add up to a statement's count. A loop's line
/// runs as often as its condition, so it uses the loop's header.
static SmallVector<unsigned> startsOf(const Blocks &Code,
                                      const SourcePoint &Point) {
  SmallVector<unsigned> Starts = Code.outermost(Point.Blocks);
  for (unsigned &Start : Starts)
    if (const unsigned Successor =
            Code.indexOf(Code[Start].IrBlock->getUniqueSuccessor());
        Successor != FunctionExit && Code.startsLoop(Successor) &&
        Code.dominates(Start, Successor) &&
        binary_search(Point.Blocks, Successor))
      Start = Successor;
  return Starts;
}

/// -G does not tell a `__forceinline__` function's code from its caller's, nor
/// one copy from the next. So its lines cannot be counted. Returns true if
/// \p Point is not in the function that starts at \p Head, if that is known.
static bool isStray(const SourcePoint &Point, const Position &Head) {
  return Head.Line != 0 && !Point.In->Call &&
         (Point.At.File != Head.File || Point.At.Line < Head.Line);
}

/// Returns where a function that was compiled with -G starts.
static Position headOf(const InstrumentedFunction &Function, const Module &M) {
  for (const Statement &Statement : Function.Code.function().Body)
    if (Statement.Name == ".loc" && M.isDebugBuild())
      return Location::parse(Statement, M).At;
  return {};
}

void Mapper::addCopy(InstrumentedFunction &Function, const FunctionCopy &Copy,
                     const Position &Head) {
  // An #include can put a part of a function in another file.
  std::map<Record *, SmallVector<unsigned>> BlocksByRecord;
  for (const auto &[At, Point] : Copy.Points) {
    if (!Counters.includes(At) || isStray(*Point, Head))
      continue;
    Record &Record = recordOf(*Point);
    Record.FirstLine = std::min(Record.FirstLine, At.Line);
    append_range(BlocksByRecord[&Record], Point->Blocks);
    if (isStatement(At) && !followsOnlyReturns(Function, *Point))
      Record.Statements[{At.Line, At.Column}].add(
          Function, startsOf(Function.Code, *Point));
  }
  for (const auto &[Record, Blocks] : BlocksByRecord)
    Record->Entries.add(Function, Function.Code.outermost(Blocks));
}

void Mapper::add(InstrumentedFunction &Function, const Module &M) {
  const Position Head = headOf(Function, M);
  if (Function.Code.function().isKernel())
    Kernels.insert(Function.Code.function().Name);
  for (const FunctionCopy &Copy : Function.Source.copies())
    addCopy(Function, Copy, Head);
  DenseMap<const SourcePoint *, unsigned> NumSeen;
  for (unsigned Block = 0; Block < Function.Code.size(); ++Block) {
    const SourcePoint *Point = Function.Source.atEndOf(Block);
    if (!Point || !Counters.includes(Point->At) || isStray(*Point, Head))
      continue;
    const std::optional<Outcomes> Counts = outcomesOf(Function.Code, Block);
    if (!Counts)
      continue;
    auto &Conditions =
        recordOf(*Point)
            .Conditions[{Point->At.Line, std::max(Point->At.Column, 1U)}];
    const unsigned Number = NumSeen[Point]++;
    Conditions.resize(std::max<size_t>(Conditions.size(), Number + 1));
    Conditions[Number][0].add(Function, Counts->True);
    Conditions[Number][1].add(Function, Counts->False);
  }
}

/// An implicitly defined member function has only the position of its class's
/// name.
bool Mapper::isImplicit(const FunctionCopy &Copy) {
  const auto Statements =
      filter_to_vector(make_first_range(Copy.Points), [&](const Position &At) {
        return At.Column != 0 && Counters.includes(At);
      });
  if (Statements.size() != 1)
    return false;
  const auto [File, Line, Column] = Statements.front();
  return BeforeClassName.match(textAt({File, Line, 1}).take_front(Column - 1));
}

/// In Clang's code nothing is inlined or duplicated. A line gets a region for
/// each block that has a part of the line.
void Mapper::addClangLines(InstrumentedFunction &Function,
                           const ClangCode &Clang) {
  SmallPtrSet<Record *, 2> Entered;
  std::set<std::pair<Position, unsigned>> Listed;
  for (const auto &[At, Point] : Function.Source.copies().front().Points) {
    if (!Counters.includes(At))
      continue;
    Record &Record = recordOf(*Point);
    Record.FirstLine = std::min(Record.FirstLine, At.Line);
    if (Entered.insert(&Record).second)
      Record.Entries.add(Function, ArrayRef(0U));
    if (!isStatement(At))
      continue;
    std::optional<unsigned> Block = Clang.firstBlockOf(At);
    if (Jump.match(textAt(At)))
      Block = Point->Blocks.front();
    if (Block && Listed.insert({{At.File, At.Line}, *Block}).second)
      Record.Statements[{At.Line, At.Column}].add(Function, ArrayRef(*Block));
  }
}

void Mapper::addFromClang(InstrumentedFunction &Function, const Module &M) {
  const Symbol &Definition = Function.Code.function();
  if (isImplicit(Function.Source.copies().front()) ||
      delegatesToItself(Definition))
    return;
  if (Definition.isKernel())
    Kernels.insert(Definition.Name);
  const ClangCode Clang(M, Function.Code);
  addClangLines(Function, Clang);
  // A line's conditions stay in their order, at the column of the first.
  std::map<Position, unsigned> Columns;
  for (unsigned Block = 0; Block < Function.Code.size(); ++Block) {
    const Position At = Clang.conditionOf(Block);
    const std::optional<bool> JumpsIfFalse = Clang.jumpsIfFalse(Block);
    const std::optional<Outcomes> Counts =
        outcomesOf(Function.Code, Block, JumpsIfFalse);
    if (!JumpsIfFalse || !Counts || !Counters.includes(At))
      continue;
    const unsigned Column =
        Columns.try_emplace({At.File, At.Line}, std::max(At.Column, 1U))
            .first->second;
    auto &[True, False] = Records[{At.File, Definition.Name}]
                              .Conditions[{At.Line, Column}]
                              .emplace_back();
    True.add(Function, Counts->True);
    False.add(Function, Counts->False);
  }
}

/// Optimized code computes both arms of a branch, and moves computations from
/// one block to another. Only an access to memory stays under its conditions.
void Mapper::addOptimized(InstrumentedFunction &Function) {
  if (Function.Code.function().isKernel())
    Kernels.insert(Function.Code.function().Name);
  for (const FunctionCopy &Copy : Function.Source.copies()) {
    std::map<Record *, SmallVector<unsigned>> BlocksByRecord;
    for (const auto &[At, Point] : Copy.Points) {
      // The function itself is entered in its first block.
      const bool IsHead = !Copy.Call && At.Column == 0;
      if (!Counters.includes(At) || (!IsHead && Point->AccessBlocks.empty()))
        continue;
      Record &Record = recordOf(*Point);
      Record.FirstLine = std::min(Record.FirstLine, At.Line);
      append_range(BlocksByRecord[&Record], Point->AccessBlocks);
      if (IsHead)
        BlocksByRecord[&Record].push_back(0);
      else if (At.Column != 0)
        Record.Statements[{At.Line, At.Column}].add(
            Function, Function.Code.outermost(Point->AccessBlocks));
    }
    for (const auto &[Record, Blocks] : BlocksByRecord)
      Record->Entries.add(Function, Function.Code.outermost(Blocks));
  }
}

/// Adds the record's function to the layout, and returns its regions.
std::string Mapper::encode(unsigned File, StringRef Symbol,
                           const Record &Record) {
  Counters.startFunction("", 0);
  auto Count = [&](const BlockSum &Sum) {
    return Counter::getCounter(Sum.appendTo(Counters.Layout));
  };
  std::vector<Region> Regions = {Region::makeRegion(
      Count(Record.Entries), 0, Record.FirstLine, 1, Record.FirstLine, 2)};
  for (const auto &[At, Sum] : Record.Statements)
    if (const auto [Line, Column] = At;
        At != LineAndColumn(Record.FirstLine, 1))
      Regions.push_back(
          Region::makeRegion(Count(Sum), 0, Line, Column, Line, Column + 1));
  // A report distinguishes a statement's conditions by their end columns.
  for (const auto &[At, Conditions] : Record.Conditions)
    for (const auto [Number, Counts] : enumerate(Conditions)) {
      const Counter True = Count(Counts[0]);
      Regions.push_back(Region::makeBranchRegion(True, Count(Counts[1]), 0,
                                                 At.first, At.second, At.first,
                                                 At.second + 1 + Number));
    }

  std::string Bytes;
  raw_string_ostream Out(Bytes);
  coverage::CoverageMappingWriter({1}, {}, Regions).write(Out);
  // Another file may have other copies of this function, with other regions.
  FunctionCounters &Function = Counters.Layout.Functions.back();
  Function.Hash = xxh3_64bits(Bytes) >> 8;
  Function.Name = coveredName(Counters.NameOf(Symbol), Counters.Files[File],
                              Function.Hash, Kernels.contains(Symbol));
  return Bytes;
}

Expected<std::string> Mapper::finish() {
  constexpr unsigned Alignment = 8;
  std::string Files;
  std::string Functions;
  raw_string_ostream FilesOut(Files);
  raw_string_ostream FunctionsOut(Functions);
  std::map<unsigned, uint64_t> FileHashes;
  for (const auto &[Key, Record] : Records) {
    const auto [Hash, IsNew] = FileHashes.try_emplace(Key.first);
    if (IsNew) {
      std::string List;
      raw_string_ostream Out(List);
      coverage::CoverageFilenamesSectionWriter({"/", Counters.Files[Key.first]})
          .write(Out);
      Hash->second = MD5Hash(List);
      support::endian::write_array<uint32_t>(
          FilesOut,
          ArrayRef<uint32_t>{0, static_cast<uint32_t>(List.size()), 0,
                             coverage::CovMapVersion::CurrentVersion},
          endianness::little);
      FilesOut << List;
      Files.resize(alignTo(Files.size(), Alignment));
    }
    const std::string Regions = encode(Key.first, Key.second, Record);
    support::endian::Writer Out(FunctionsOut, endianness::little);
    Out.write<uint64_t>(MD5Hash(Counters.Layout.Functions.back().Name));
    Out.write<uint32_t>(Regions.size());
    Out.write<uint64_t>(Counters.Layout.Functions.back().Hash);
    Out.write<uint64_t>(Hash->second);
    FunctionsOut << Regions;
    Functions.resize(alignTo(Functions.size(), Alignment));
  }
  return Records.empty() ? std::string()
                         : packMapping(Counters.Layout, Files, Functions);
}

static bool isAlwaysInlined(const InstrumentedFunction &Function,
                            const ModuleCounters &Counters) {
  const auto &Points = Function.Source.copies().front().Points;
  return any_of(make_first_range(Points), [&](const Position &At) {
    return At.Column == 0 && Counters.includes(At) &&
           Counters.IsAlwaysInlined &&
           Counters.IsAlwaysInlined(Counters.Files.at(At.File), At.Line);
  });
}

/// nvcc makes several functions for each constructor or destructor, and inlines
/// one into the next.
static bool isConstructorOrDestructor(StringRef Symbol) {
  const std::string Terminated = Symbol.str();
  ItaniumPartialDemangler Name;
  return !Name.partialDemangle(Terminated.c_str()) && Name.isCtorOrDtor();
}

/// Returns the functions that are always inlined, but also have a standalone
/// copy that nothing calls. That copy has positions that the inlined copies
/// lack, which would seem never to run. The inlined copies may even have no
/// positions, if their code has folded away.
static DenseSet<StringRef> findUncalledCopies(const Module &M,
                                              const ModuleCounters &Counters) {
  DenseSet<StringRef> Inlined;
  DenseSet<StringRef> Called;
  for (const Symbol &Table : M.symbols())
    if (!Table.isFunction())
      Called.insert_range(wordsOf(Table.Text));
  for (const InstrumentedFunction &Function : Counters.Functions) {
    for (const FunctionCopy &Copy : drop_begin(Function.Source.copies()))
      Inlined.insert(Copy.Name);
    for (const Statement &Statement : Function.Code.function().Body)
      if (Statement.is("call") || Statement.is("mov"))
        Called.insert(Statement.is("call") ? Statement.callee()
                                           : Statement.operand(1));
  }
  DenseSet<StringRef> Uncalled;
  for (const InstrumentedFunction &Function : Counters.Functions)
    if (const Symbol &Definition = Function.Code.function();
        !Definition.isKernel() && !Called.contains(Definition.Name) &&
        (Inlined.contains(Definition.Name) ||
         isAlwaysInlined(Function, Counters) ||
         (isConstructorOrDestructor(Definition.Name) &&
          onlyPassesValues(Definition.Body))))
      Uncalled.insert(Definition.Name);
  return Uncalled;
}

Expected<std::string> countCoverage(const Module &M, ModuleCounters &Counters,
                                    CodeForm Code) {
  const DenseSet<StringRef> Uncalled = Counters.WholeProgram
                                           ? findUncalledCopies(M, Counters)
                                           : DenseSet<StringRef>();
  Mapper Mapping(Counters);
  for (InstrumentedFunction &Function : Counters.Functions)
    if (Code == CodeForm::Clang)
      Mapping.addFromClang(Function, M);
    else if (Code == CodeForm::Optimized)
      Mapping.addOptimized(Function);
    else if (!Uncalled.contains(Function.Code.function().Name))
      Mapping.add(Function, M);
  return Mapping.finish();
}

} // namespace warpheat::ptx

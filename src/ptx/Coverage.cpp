// Builds the coverage mapping that Clang would, as far as .loc tells it: a
// record for each source function, with all its inlined copies added up, and a
// region of one column for each statement.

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

/// Of one source function, in one file.
struct Record {
  unsigned FirstLine = ~0U;
  BlockSum Entries;
  std::map<LineAndColumn, BlockSum> Statements;
  /// True and false, for each condition of a statement.
  std::map<LineAndColumn, std::vector<std::array<BlockSum, 2>>> Conditions;
};

class Mapper {
public:
  explicit Mapper(Counters &Counted) : Counted(Counted) {}

  void add(CountedFunction &Function);
  void addFromClang(CountedFunction &Function, const Module &M);
  Expected<std::string> finish();

private:
  Record &recordOf(const Place &Own) {
    return Records[{Own.At.File, Own.In->Name}];
  }
  StringRef textAt(const Position &At);
  bool isStatement(const Position &At);
  bool followsOnlyReturns(const CountedFunction &Function, const Place &Where);
  void addCopy(CountedFunction &Function, const Copy &Own);
  bool isImplicit(const Copy &Own);
  void addClangsLines(CountedFunction &Function, const ClangCode &Clangs);
  std::string encode(unsigned File, StringRef Symbol, const Record &Own);

  Counters &Counted;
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
    const std::string Whole =
        expectedToOptional(readFile(Counted.Files[At.File])).value_or("");
    const SourceText Source(Whole);
    for (unsigned Line = 1; Line <= Source.numLines(); ++Line)
      Text->second.push_back(Source.line(Line).code());
  }
  return At.Line - 1 < Text->second.size()
             ? StringRef(Text->second[At.Line - 1]).substr(At.Column - 1)
             : "";
}

/// The jump at a closing brace, or on to a label, runs less often
/// than a reader takes that line to run.
bool Mapper::isStatement(const Position &At) {
  return At.Column != 0 && !NoStatement.match(textAt(At));
}

/// Inlined, such code leaves no instruction, and so no position.
static bool onlyPassesValues(ArrayRef<Statement> Code) {
  return all_of(Code, [](const Statement &Next) {
    return Next.What != Statement::Instruction || Next.is("mov") ||
           Next.is("ret") || (Next.is("bra") && Next.Guard.empty()) ||
           Next.Name.contains(".param");
  });
}

/// Returns the statements that belong to a block's first position.
static ArrayRef<Statement> firstPositionOf(const Block &Code) {
  unsigned NumPositions = 0;
  return Code.Statements.take_until([&](const Statement &Next) {
    return Next.Name == ".loc" && ++NumPositions == 2;
  });
}

/// If a function's last statement is dead, as after `if constexpr (C) return;`,
/// nvcc gives its position to the code that all returns share.
bool Mapper::followsOnlyReturns(const CountedFunction &Function,
                                const Place &Where) {
  if (Where.Blocks.size() != 1 || Where.Blocks.front() == 0 ||
      !onlyPassesValues(firstPositionOf(Function.Code[Where.Blocks.front()])))
    return false;
  const auto Before = predecessors(Function.Code[Where.Blocks.front()].Twin);
  // Were it live, a `return` that shares a block with others would have one of
  // its own too. Those others may have the position of their `if` or `case`.
  const bool IsShared =
      range_size(Before) > 1 && Return.match(textAt(Where.At));
  return !Before.empty() && all_of(Before, [&](const BasicBlock *Twin) {
    const unsigned Block = Function.Code.indexOf(Twin);
    const Place *Last = Function.Source.atEndOf(Block);
    return Last && Last->In == Where.In &&
           Function.Code.dominates(Last->Blocks.front(), Block) &&
           (IsShared ? HasReturn : Return).match(textAt(Last->At));
  });
}

/// The line of a loop runs as often as its condition.
static SmallVector<unsigned> startsOf(const Blocks &Code, const Place &Own) {
  SmallVector<unsigned> Starts = Code.outermost(Own.Blocks);
  for (unsigned &Start : Starts)
    if (const unsigned Next =
            Code.indexOf(Code[Start].Twin->getUniqueSuccessor());
        Next != Leaves && Code.startsLoop(Next) &&
        Code.dominates(Start, Next) && binary_search(Own.Blocks, Next))
      Start = Next;
  return Starts;
}

void Mapper::addCopy(CountedFunction &Function, const Copy &Own) {
  // An #include can put a part of a function in another file.
  std::map<Record *, SmallVector<unsigned>> Held;
  for (const auto &[At, Where] : Own.Places) {
    if (!Counted.counts(At))
      continue;
    Record &Into = recordOf(*Where);
    Into.FirstLine = std::min(Into.FirstLine, At.Line);
    append_range(Held[&Into], Where->Blocks);
    if (isStatement(At) && !followsOnlyReturns(Function, *Where))
      Into.Statements[{At.Line, At.Column}].add(
          Function, startsOf(Function.Code, *Where));
  }
  for (const auto &[Into, Blocks] : Held)
    Into->Entries.add(Function, Function.Code.outermost(Blocks));
}

void Mapper::add(CountedFunction &Function) {
  if (Function.Code.function().isKernel())
    Kernels.insert(Function.Code.function().Name);
  for (const Copy &Own : Function.Source.copies())
    addCopy(Function, Own);
  DenseMap<const Place *, unsigned> NumSeen;
  for (unsigned Block = 0; Block < Function.Code.size(); ++Block) {
    const Place *Where = Function.Source.atEndOf(Block);
    if (!Where || !Counted.counts(Where->At))
      continue;
    const std::optional<Outcomes> Ways = outcomesOf(Function.Code, Block);
    if (!Ways)
      continue;
    auto &All =
        recordOf(*Where)
            .Conditions[{Where->At.Line, std::max(Where->At.Column, 1U)}];
    const unsigned Number = NumSeen[Where]++;
    All.resize(std::max<size_t>(All.size(), Number + 1));
    All[Number][0].add(Function, Ways->True);
    All[Number][1].add(Function, Ways->False);
  }
}

/// A member that Clang writes by itself has only the position of its class's
/// name.
bool Mapper::isImplicit(const Copy &Own) {
  const auto Statements =
      filter_to_vector(make_first_range(Own.Places), [&](const Position &At) {
        return At.Column != 0 && Counted.counts(At);
      });
  if (Statements.size() != 1)
    return false;
  const auto [File, Line, Column] = Statements.front();
  return BeforeClassName.match(textAt({File, Line, 1}).take_front(Column - 1));
}

/// Nothing is inlined or copied there. A line gets a region for each block that
/// has a part of it.
void Mapper::addClangsLines(CountedFunction &Function,
                            const ClangCode &Clangs) {
  SmallPtrSet<Record *, 2> Entered;
  std::set<std::pair<Position, unsigned>> Listed;
  for (const auto &[At, Where] : Function.Source.copies().front().Places) {
    if (!Counted.counts(At))
      continue;
    Record &Into = recordOf(*Where);
    Into.FirstLine = std::min(Into.FirstLine, At.Line);
    if (Entered.insert(&Into).second)
      Into.Entries.add(Function, ArrayRef(0U));
    if (!isStatement(At))
      continue;
    std::optional<unsigned> Block = Clangs.firstBlockOf(At);
    if (Jump.match(textAt(At)))
      Block = Where->Blocks.front();
    if (Block && Listed.insert({{At.File, At.Line}, *Block}).second)
      Into.Statements[{At.Line, At.Column}].add(Function, ArrayRef(*Block));
  }
}

void Mapper::addFromClang(CountedFunction &Function, const Module &M) {
  const Symbol &Defined = Function.Code.function();
  if (isImplicit(Function.Source.copies().front()) ||
      delegatesToItself(Defined))
    return;
  if (Defined.isKernel())
    Kernels.insert(Defined.Name);
  const ClangCode Clangs(M, Function.Code);
  addClangsLines(Function, Clangs);
  // A line's conditions stay in their order, at the column of the first.
  std::map<Position, unsigned> Columns;
  for (unsigned Block = 0; Block < Function.Code.size(); ++Block) {
    const Position At = Clangs.conditionOf(Block);
    const std::optional<bool> JumpsIfFalse = Clangs.jumpsIfFalse(Block);
    const std::optional<Outcomes> Ways =
        outcomesOf(Function.Code, Block, JumpsIfFalse);
    if (!JumpsIfFalse || !Ways || !Counted.counts(At))
      continue;
    const unsigned Column =
        Columns.try_emplace({At.File, At.Line}, std::max(At.Column, 1U))
            .first->second;
    auto &[True, False] = Records[{At.File, Defined.Name}]
                              .Conditions[{At.Line, Column}]
                              .emplace_back();
    True.add(Function, Ways->True);
    False.add(Function, Ways->False);
  }
}

/// Adds the record's function to the layout, and returns its regions.
std::string Mapper::encode(unsigned File, StringRef Symbol, const Record &Own) {
  Counted.startFunction("", 0);
  auto Count = [&](const BlockSum &Sum) {
    return Counter::getCounter(Sum.appendTo(Counted.Layout));
  };
  std::vector<Region> Regions = {Region::makeRegion(
      Count(Own.Entries), 0, Own.FirstLine, 1, Own.FirstLine, 2)};
  for (const auto &[At, Sum] : Own.Statements)
    if (const auto [Line, Column] = At; At != LineAndColumn(Own.FirstLine, 1))
      Regions.push_back(
          Region::makeRegion(Count(Sum), 0, Line, Column, Line, Column + 1));
  // A report tells a statement's conditions apart by their ends.
  for (const auto &[At, All] : Own.Conditions)
    for (const auto [Number, Ways] : enumerate(All)) {
      const Counter True = Count(Ways[0]);
      Regions.push_back(Region::makeBranchRegion(True, Count(Ways[1]), 0,
                                                 At.first, At.second, At.first,
                                                 At.second + 1 + Number));
    }

  std::string Bytes;
  raw_string_ostream Out(Bytes);
  coverage::CoverageMappingWriter({1}, {}, Regions).write(Out);
  // Another file may have other copies of this function, with other regions.
  FunctionCounters &Function = Counted.Layout.Functions.back();
  Function.Hash = xxh3_64bits(Bytes) >> 8;
  Function.Name = coveredName(Counted.NameOf(Symbol), Counted.Files[File],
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
  for (const auto &[Key, Own] : Records) {
    const auto [Hash, IsNew] = FileHashes.try_emplace(Key.first);
    if (IsNew) {
      std::string List;
      raw_string_ostream Out(List);
      coverage::CoverageFilenamesSectionWriter({"/", Counted.Files[Key.first]})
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
    const std::string Regions = encode(Key.first, Key.second, Own);
    support::endian::Writer Out(FunctionsOut, endianness::little);
    Out.write<uint64_t>(MD5Hash(Counted.Layout.Functions.back().Name));
    Out.write<uint32_t>(Regions.size());
    Out.write<uint64_t>(Counted.Layout.Functions.back().Hash);
    Out.write<uint64_t>(Hash->second);
    FunctionsOut << Regions;
    Functions.resize(alignTo(Functions.size(), Alignment));
  }
  return Records.empty() ? std::string()
                         : packMapping(Counted.Layout, Files, Functions);
}

static bool isAlwaysInlined(const CountedFunction &Function,
                            const Counters &Counted) {
  const auto &Places = Function.Source.copies().front().Places;
  return any_of(make_first_range(Places), [&](const Position &At) {
    return At.Column == 0 && Counted.counts(At) && Counted.IsAlwaysInlined &&
           Counted.IsAlwaysInlined(Counted.Files.at(At.File), At.Line);
  });
}

/// nvcc makes several functions of each, and inlines one into the next.
static bool isConstructorOrDestructor(StringRef Symbol) {
  const std::string Terminated = Symbol.str();
  ItaniumPartialDemangler Name;
  return !Name.partialDemangle(Terminated.c_str()) && Name.isCtorOrDtor();
}

/// A function that is always inlined may be there once more, uncalled. That
/// copy has positions that the others lack, which would seem never to run. The
/// others may even have none, if their code has folded away.
static DenseSet<StringRef> findLeftovers(const Module &M,
                                         const Counters &Counted) {
  DenseSet<StringRef> Inlined;
  DenseSet<StringRef> Called;
  for (const Symbol &Table : M.symbols())
    if (!Table.isFunction())
      Called.insert_range(wordsOf(Table.Text));
  for (const CountedFunction &Function : Counted.Functions) {
    for (const Copy &Own : drop_begin(Function.Source.copies()))
      Inlined.insert(Own.Name);
    for (const Statement &Step : Function.Code.function().Body)
      if (Step.is("call") || Step.is("mov"))
        Called.insert(Step.is("call") ? Step.callee() : Step.operand(1));
  }
  DenseSet<StringRef> Leftovers;
  for (const CountedFunction &Function : Counted.Functions)
    if (const Symbol &Own = Function.Code.function();
        !Own.isKernel() && !Called.contains(Own.Name) &&
        (Inlined.contains(Own.Name) || isAlwaysInlined(Function, Counted) ||
         (isConstructorOrDestructor(Own.Name) && onlyPassesValues(Own.Body))))
      Leftovers.insert(Own.Name);
  return Leftovers;
}

Expected<std::string> countCoverage(const Module &M, Counters &Counted,
                                    bool IsFromClang) {
  const DenseSet<StringRef> Leftovers =
      Counted.WholeProgram ? findLeftovers(M, Counted) : DenseSet<StringRef>();
  Mapper Mapping(Counted);
  for (CountedFunction &Function : Counted.Functions)
    if (IsFromClang)
      Mapping.addFromClang(Function, M);
    else if (!Leftovers.contains(Function.Code.function().Name))
      Mapping.add(Function);
  return Mapping.finish();
}

} // namespace warpheat::ptx

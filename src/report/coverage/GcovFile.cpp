// A function that several compilers build must count once, as it does when
// Clang builds both sides. So a function, branch or region with gcov's counts
// takes the place of the one that the report has from nvcc or Clang.
//
// Each compiler also lists other lines of it. Of
//
//   return Scale *
//          Value;
//
// GCC may list the first and nvcc the second, and Clang lists braces too. If
// only one side ran the function, the other's lines would seem to be missed. So
// the host takes the lines that the report has.

#include "report/coverage/GcovFile.h"

#include "llvm/ADT/Sequence.h"

using namespace llvm;

namespace warpheat {
namespace {

class Merger {
public:
  Merger(const FileCoverage &File, const GcovFile &Counted)
      : Known(File.together()), Counted(Counted), Source(Counted.Source) {}

  CodeCounts run();

private:
  Span spanOfLine(unsigned Line) const;
  void addLine(unsigned Line,
               const std::map<GcovFile::FunctionKey, uint64_t> &Counts);
  void addBranches(const Statement &Code, ArrayRef<GcovFile::Branch> Branches);
  std::optional<uint64_t> countOfPart(const Statement &Code,
                                      unsigned Line) const;
  std::optional<uint64_t> inferCount(unsigned Line, unsigned LastLine) const;
  void shareLines(const GcovFile::FunctionKey &Key, Place Start);
  Place placeOf(const GcovFile::FunctionKey &Key) const;

  const CodeCounts Known;
  const GcovFile &Counted;
  const Statements &Source;
  CodeCounts Host;
};

} // namespace

Span Merger::spanOfLine(unsigned Line) const {
  const ArrayRef<Token> Words = Source.tokens().on(Line);
  return Words.empty() ? Span{{Line, 1}, {Line, 1}} : spanOf(Words);
}

/// A closing brace holds the destructors that run when an exception passes,
/// which no test suite could cover.
static bool isOnlyBraces(ArrayRef<Token> Words) {
  return any_of(Words, [](const Token &Word) { return Word.is("}"); }) &&
         all_of(Words, [](const Token &Word) {
           return Word.isAny({"{", "}", ")", ";"});
         });
}

/// GCC gives such a line code of the handlers before it.
static bool onlyStartsHandler(ArrayRef<Token> Words) {
  if (!Words.empty() && Words.front().is("}"))
    Words = Words.drop_front();
  return Words.size() > 1 && Words.front().is("catch") &&
         Words.back().isAny({")", "{"});
}

static uint64_t timesReached(const BranchWays &Ways) {
  return Ways[0].value_or(0) + Ways[1].value_or(0);
}

void Merger::addBranches(const Statement &Code,
                         ArrayRef<GcovFile::Branch> Branches) {
  // Each compiler has other branches for a switch, so these would not be
  // covered by the other side's.
  if (const auto Other = Known.Lines.find(Code.firstLine());
      Other != Known.Lines.end() && Other->second != 0 &&
      Code.Code.front().is("switch") &&
      none_of(Branches, [](const GcovFile::Branch &Arm) {
        return timesReached(Arm.Ways) != 0;
      }))
    return;
  const bool IsWritten =
      !Code.HidesBranches && Branches.size() == Code.Conditions.size();
  std::vector<std::pair<WrittenCondition, BranchWays>> Placed;
  for (const auto [Index, Branch] : enumerate(Branches)) {
    auto &[Tested, Ways] = Placed.emplace_back(
        IsWritten ? Code.Conditions[Index]
                  : WrittenCondition{.Where = spanOfLine(Branch.Line),
                                     .IsGuess = true},
        Branch.Ways);
    // A process that fails an assertion saves no counts.
    if (Branches.size() == 1 && Code.Code.front().is("assert"))
      Tested.IsInverted = Ways[0] < Ways[1];
    if (Tested.IsInverted && Ways[1])
      std::swap(Ways[0], Ways[1]);
  }
  if (IsWritten)
    sort(Placed, [](const auto &Left, const auto &Right) {
      return Left.first.Where < Right.first.Where;
    });
  auto Other = startingOn(Known.Branches, Code.firstLine()).begin();
  const auto LastOther = startingOn(Known.Branches, Code.lastLine()).end();
  std::map<Span, unsigned> NextPieces;
  for (auto &[Tested, Ways] : Placed) {
    if (Other == LastOther || !Ways[1]) {
      unsigned &Piece = NextPieces[Tested.Where];
      do
        Tested.Where.Piece = Piece++;
      while (Host.Branches.contains(Tested.Where));
      Host.addBranch(Tested.Where, Ways);
      continue;
    }
    // A wrong guess must not cover a way.
    const auto &[Where, OtherWays] = *Other++;
    if (Tested.IsGuess && OtherWays[0] != OtherWays[1] &&
        (Ways[0] > Ways[1]) != (OtherWays[0] > OtherWays[1]))
      std::swap(Ways[0], Ways[1]);
    Host.addBranch(Where, Ways);
  }
}

/// True for `A ? X : B ? Y : Z`, where each condition has one branch.
static bool isChainOfChoices(const Statement &Code) {
  size_t NumOperators = 0;
  for (const Token &Word : Code.Code)
    if (Word.isAny({"?", ":"}) && Word.is("?") != (NumOperators++ % 2 == 0))
      return false;
  return NumOperators == 2 * Code.Conditions.size();
}

/// Returns what the statement's branches tell of one of its later lines.
std::optional<uint64_t> Merger::countOfPart(const Statement &Code,
                                            unsigned Line) const {
  const Token *First = Source.tokens().from(Line);
  const Token *Operator =
      First->isAny({"?", ":", "&&", "||"}) ? First : First - 1;
  const auto All =
      make_range(startingOn(Host.Branches, Code.firstLine()).begin(),
                 startingOn(Host.Branches, Code.lastLine()).end());
  if (Line == Code.firstLine() || All.empty())
    return std::nullopt;
  const auto Own = startingOn(Host.Branches, Line);
  const bool IsChain = isChainOfChoices(Code);
  if (!Own.empty() &&
      (Operator->isAny({"&&", "||"}) || (IsChain && Operator->is(":"))))
    return timesReached(Own.begin()->second);
  if (Own.begin() == All.begin())
    return std::nullopt;
  const BranchWays &Before = std::prev(Own.begin())->second;
  if (IsChain && Operator->isAny({"?", ":"}))
    return Before[Operator->is("?") ? 0 : 1];
  // That is a loop's step.
  if (Code.Code.front().is("for") && Own.empty() && First[-1].is(";") &&
      !Code.hasAny({"||"}))
    return Before[0];
  return std::nullopt;
}

void Merger::addLine(unsigned Line,
                     const std::map<GcovFile::FunctionKey, uint64_t> &Counts) {
  const ArrayRef<Token> Words = Source.tokens().on(Line);
  if (isOnlyBraces(Words) || onlyStartsHandler(Words))
    return;
  // The first line of a lambda is also one of the function around it.
  uint64_t Inlined = 0;
  uint64_t Most = 0;
  for (const auto &[Function, Count] : Counts)
    if (Function.first == 0)
      Inlined = Count;
    else
      Most = std::max(Most, Count);
  // GCC gives an operator's line the code of both its operands.
  const Statement *Code = Source.at(Line);
  if (const auto Count = Code ? countOfPart(*Code, Line) : std::nullopt)
    Host.Lines[Line] = *Count;
  else if (Words.empty() || !Words.front().is("?"))
    Host.Lines[Line] = Inlined + Most;
}

/// True for such as `else`, a label, or a declaration without a value.
static bool isWithoutCode(const Statement &Code) {
  return Code.Conditions.empty() &&
         (Code.Code.front().isAny({"constexpr", "using", "typedef",
                                   "static_assert", "while", "for"}) ||
          !Code.hasAny({"=", "(", "++", "--", "return", "break", "continue",
                        "goto", "throw"}));
}

/// Returns the count of a line that GCC does not list, in a function that ends
/// at \p LastLine. Returns nothing if GCC has left its code out.
std::optional<uint64_t> Merger::inferCount(unsigned Line,
                                           unsigned LastLine) const {
  const Statement *Code = Source.at(Line);
  if (!Code)
    return std::nullopt;
  const auto Next = Host.Lines.upper_bound(Line);
  const bool HasLast = Next != Host.Lines.begin();
  if (const std::optional<uint64_t> Count = countOfPart(*Code, Line))
    return Count;
  if (HasLast && std::prev(Next)->first >= Code->firstLine())
    return std::prev(Next)->second;
  const unsigned NextLine = Next == Host.Lines.end() ? ~0U : Next->first;
  if (NextLine <= Code->lastLine())
    return Next->second;
  if (!isWithoutCode(*Code))
    return std::nullopt;
  if (NextLine <= LastLine && !isOnlyBraces(Code->Code))
    return Next->second;
  return HasLast ? std::optional(std::prev(Next)->second) : std::nullopt;
}

/// The report has the same function at \p Start.
void Merger::shareLines(const GcovFile::FunctionKey &Key, Place Start) {
  const FunctionCoverage &Other = Known.Functions.at(Start);
  const unsigned FirstLine = Key.first;
  const unsigned LastLine =
      std::max(Other.LastLine, Counted.Functions.at(Key).LastLine);
  const ArrayRef<Token> Words(Source.tokens().from(FirstLine),
                              Source.tokens().from(LastLine + 1));
  const bool MayDiscard = any_of(Words, [](const Token &Word) {
    return Word.is("if") && (&Word)[1].is("constexpr");
  });
  // Each side may have other arms of an #if.
  const auto Common =
      make_filter_range(seq_inclusive(FirstLine, LastLine), [&](unsigned Line) {
        return Source.conditionalDepth(Line) <=
               Source.conditionalDepth(FirstLine);
      });
  for (const unsigned Line : Common)
    if (Known.Lines.contains(Line) && !Host.Lines.contains(Line))
      if (const std::optional<uint64_t> Count = inferCount(Line, LastLine))
        Host.Lines[Line] = *Count;
  // The other side may have run these without any code for them.
  for (const unsigned Line : Common)
    if (const auto Own = Counted.Lines.find(Line);
        Other.Count != 0 && !Known.Lines.contains(Line) &&
        Own != Counted.Lines.end() && Own->second.contains(Key) &&
        (!MayDiscard || Line <= Start.Line))
      if (const auto Listed = Host.Lines.find(Line);
          Listed != Host.Lines.end() && Listed->second == 0)
        Host.Lines.erase(Listed);
}

/// Other compilers start a function at its brace, or at its first statement.
Place Merger::placeOf(const GcovFile::FunctionKey &Key) const {
  const auto &[Line, Name] = Key;
  const FunctionCoverage &Function = Counted.Functions.at(Key);
  for (const auto &[Start, Other] :
       make_range(Known.Functions.lower_bound({Line, 0}),
                  Known.Functions.lower_bound({Function.LastLine + 1, 0})))
    // A lambda in a lambda has the same name.
    if (baseName(Other.name()) == Name &&
        (Start.Line == Line || Name != "operator()" ||
         Function.Instantiations.contains(Other.name())))
      return Start;
  Place Free = {Line, 1};
  while (Known.Functions.contains(Free) || Host.Functions.contains(Free))
    ++Free.Column;
  return Free;
}

CodeCounts Merger::run() {
  for (const auto &[Key, Branches] : Counted.Branches)
    addBranches(*Key.first, Branches);
  for (const auto &[Line, Counts] : Counted.Lines)
    addLine(Line, Counts);
  // A condition may be all that a line has.
  for (const auto &[Tested, Ways] : Host.Branches)
    Host.Lines.try_emplace(Tested.Start.Line, timesReached(Ways));
  for (auto [Key, Function] : Counted.Functions) {
    const Place Start = placeOf(Key);
    if (Known.Functions.contains(Start)) {
      shareLines(Key, Start);
      Function.NameOnLine = Known.Functions.at(Start).NameOnLine;
    }
    for (Instantiation &Copy : make_second_range(Function.Instantiations))
      std::erase_if(Copy.Lines, [&](const auto &Entry) {
        return Function.Instantiations.size() == 1 ||
               !Host.Lines.contains(Entry.first);
      });
    Host.addFunction(Start, Function);
  }
  for (const auto [Line, Count] : Host.Lines)
    if (const auto Regions = startingOn(Known.Regions, Line); !Regions.empty())
      Host.Regions[Regions.begin()->first] = Count;
    else if (Counted.Lines.contains(Line) || !Known.Lines.contains(Line))
      Host.Regions[spanOfLine(Line)] = Count;
  return std::move(Host);
}

void addGcovFile(FileCoverage &File, const GcovFile &Counted) {
  File.Host.add(Merger(File, Counted).run());
}

} // namespace warpheat

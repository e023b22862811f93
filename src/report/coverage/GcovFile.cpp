// A function that several compilers build must count once, as it does when
// Clang builds both sides. So a function, branch or region with gcov's counts
// gets the same source position as the one that the report has from nvcc or
// Clang.
//
// The compilers also list different lines of the same function. In
//
//   return Scale *
//          Value;
//
// GCC may list the first line and nvcc the second, and Clang lists braces too.
// If only one side ran the function, the other's lines would seem to be missed.
// So the host uses the lines that the report already has.

#include "report/coverage/GcovFile.h"

#include "llvm/ADT/Sequence.h"

using namespace llvm;

namespace warpheat {
namespace {

class Merger {
public:
  Merger(const FileCoverage &File, const GcovFile &Gcov)
      : Known(File.together()), Gcov(Gcov), Source(Gcov.Source) {}

  CodeCounts run();

private:
  Span spanOfLine(unsigned Line) const;
  void addLine(unsigned Line,
               const std::map<GcovFile::FunctionKey, uint64_t> &Counts);
  void addBranches(const Statement &Code, ArrayRef<GcovFile::Branch> Branches);
  std::optional<uint64_t> countFromBranches(const Statement &Code,
                                            unsigned Line) const;
  std::optional<uint64_t> inferCount(unsigned Line, unsigned LastLine) const;
  void matchLines(const GcovFile::FunctionKey &Key, LineColumn Start);
  LineColumn startOf(const GcovFile::FunctionKey &Key) const;

  const CodeCounts Known;
  const GcovFile &Gcov;
  const Statements &Source;
  CodeCounts Host;
};

} // namespace

Span Merger::spanOfLine(unsigned Line) const {
  const ArrayRef<Token> LineTokens = Source.tokens().on(Line);
  return LineTokens.empty() ? Span{{Line, 1}, {Line, 1}} : spanOf(LineTokens);
}

/// GCC attributes to a closing brace the destructors that run when an exception
/// propagates, which no test suite could cover.
static bool isOnlyBraces(ArrayRef<Token> LineTokens) {
  return any_of(LineTokens, [](const Token &Tok) { return Tok.is("}"); }) &&
         all_of(LineTokens, [](const Token &Tok) {
           return Tok.isAny({"{", "}", ")", ";"});
         });
}

/// Returns true for a line that only opens a `catch`. GCC attributes code of
/// the preceding handlers to such a line.
static bool onlyStartsHandler(ArrayRef<Token> LineTokens) {
  if (!LineTokens.empty() && LineTokens.front().is("}"))
    LineTokens = LineTokens.drop_front();
  return LineTokens.size() > 1 && LineTokens.front().is("catch") &&
         LineTokens.back().isAny({")", "{"});
}

static uint64_t timesReached(const BranchCounts &Counts) {
  return Counts[0].value_or(0) + Counts[1].value_or(0);
}

void Merger::addBranches(const Statement &Code,
                         ArrayRef<GcovFile::Branch> Branches) {
  // Compilers generate different branches for a switch. If only the other side
  // ran this switch, its branches would not cover these, so leave these out.
  if (const auto Other = Known.Lines.find(Code.firstLine());
      Other != Known.Lines.end() && Other->second != 0 &&
      Code.Code.front().is("switch") &&
      none_of(Branches, [](const GcovFile::Branch &Arm) {
        return timesReached(Arm.Counts) != 0;
      }))
    return;
  const bool MatchesSource =
      !Code.HidesBranches && Branches.size() == Code.Conditions.size();
  std::vector<std::pair<WrittenCondition, BranchCounts>> Placed;
  for (const auto [Index, Branch] : enumerate(Branches)) {
    auto &[Condition, Counts] = Placed.emplace_back(
        MatchesSource ? Code.Conditions[Index]
                      : WrittenCondition{.Where = spanOfLine(Branch.Line),
                                         .IsGuess = true},
        Branch.Counts);
    // A process that fails an assertion saves no counts, so the more frequent
    // outcome is the true one.
    if (Branches.size() == 1 && Code.Code.front().is("assert"))
      Condition.IsInverted = Counts[0] < Counts[1];
    if (Condition.IsInverted && Counts[1])
      std::swap(Counts[0], Counts[1]);
  }
  if (MatchesSource)
    sort(Placed, [](const auto &Left, const auto &Right) {
      return Left.first.Where < Right.first.Where;
    });
  auto Other = startingOn(Known.Branches, Code.firstLine()).begin();
  const auto LastOther = startingOn(Known.Branches, Code.lastLine()).end();
  std::map<Span, unsigned> NextPieces;
  for (auto &[Condition, Counts] : Placed) {
    if (Other == LastOther || !Counts[1]) {
      unsigned &Piece = NextPieces[Condition.Where];
      do
        Condition.Where.Piece = Piece++;
      while (Host.Branches.contains(Condition.Where));
      Host.addBranch(Condition.Where, Counts);
      continue;
    }
    // A wrong guess must not mark an outcome as covered, so orient the counts
    // like the other side's.
    const auto &[Where, OtherCounts] = *Other++;
    if (Condition.IsGuess && OtherCounts[0] != OtherCounts[1] &&
        (Counts[0] > Counts[1]) != (OtherCounts[0] > OtherCounts[1]))
      std::swap(Counts[0], Counts[1]);
    Host.addBranch(Where, Counts);
  }
}

/// Returns true for `A ? X : B ? Y : Z`, where each condition has one branch.
static bool isTernaryChain(const Statement &Code) {
  size_t NumOperators = 0;
  for (const Token &Tok : Code.Code)
    if (Tok.isAny({"?", ":"}) && Tok.is("?") != (NumOperators++ % 2 == 0))
      return false;
  return NumOperators == 2 * Code.Conditions.size();
}

/// Returns the count of a continuation line, if the statement's branch counts
/// determine it.
std::optional<uint64_t> Merger::countFromBranches(const Statement &Code,
                                                  unsigned Line) const {
  const Token *First = Source.tokens().from(Line);
  const Token *Operator =
      First->isAny({"?", ":", "&&", "||"}) ? First : First - 1;
  const auto InStatement =
      make_range(startingOn(Host.Branches, Code.firstLine()).begin(),
                 startingOn(Host.Branches, Code.lastLine()).end());
  if (Line == Code.firstLine() || InStatement.empty())
    return std::nullopt;
  const auto OnLine = startingOn(Host.Branches, Line);
  const bool IsChain = isTernaryChain(Code);
  if (!OnLine.empty() &&
      (Operator->isAny({"&&", "||"}) || (IsChain && Operator->is(":"))))
    return timesReached(OnLine.begin()->second);
  if (OnLine.begin() == InStatement.begin())
    return std::nullopt;
  const BranchCounts &Before = std::prev(OnLine.begin())->second;
  if (IsChain && Operator->isAny({"?", ":"}))
    return Before[Operator->is("?") ? 0 : 1];
  // The line is the increment of a `for` loop.
  if (Code.Code.front().is("for") && OnLine.empty() && First[-1].is(";") &&
      !Code.hasAny({"||"}))
    return Before[0];
  return std::nullopt;
}

void Merger::addLine(unsigned Line,
                     const std::map<GcovFile::FunctionKey, uint64_t> &Counts) {
  const ArrayRef<Token> LineTokens = Source.tokens().on(Line);
  if (isOnlyBraces(LineTokens) || onlyStartsHandler(LineTokens))
    return;
  // The first line of a lambda also belongs to the enclosing function, so use
  // the larger count.
  uint64_t Inlined = 0;
  uint64_t MaxCount = 0;
  for (const auto &[Function, Count] : Counts)
    if (Function.first == 0)
      Inlined = Count;
    else
      MaxCount = std::max(MaxCount, Count);
  // GCC attributes the code of both operands to the operator's line.
  const Statement *Code = Source.at(Line);
  if (const auto Count = Code ? countFromBranches(*Code, Line) : std::nullopt)
    Host.Lines[Line] = *Count;
  else if (LineTokens.empty() || !LineTokens.front().is("?"))
    Host.Lines[Line] = Inlined + MaxCount;
}

/// Returns true for a statement that generates no code, such as `else`, a
/// label, or a declaration without an initializer.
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
  const bool HasPrevious = Next != Host.Lines.begin();
  if (const std::optional<uint64_t> Count = countFromBranches(*Code, Line))
    return Count;
  if (HasPrevious && std::prev(Next)->first >= Code->firstLine())
    return std::prev(Next)->second;
  const unsigned NextLine = Next == Host.Lines.end() ? ~0U : Next->first;
  if (NextLine <= Code->lastLine())
    return Next->second;
  if (!isWithoutCode(*Code))
    return std::nullopt;
  if (NextLine <= LastLine && !isOnlyBraces(Code->Code))
    return Next->second;
  return HasPrevious ? std::optional(std::prev(Next)->second) : std::nullopt;
}

/// Makes the host list the same lines of a function as the report, which has
/// that function at \p Start.
void Merger::matchLines(const GcovFile::FunctionKey &Key, LineColumn Start) {
  const FunctionCoverage &Other = Known.Functions.at(Start);
  const unsigned FirstLine = Key.first;
  const unsigned LastLine =
      std::max(Other.LastLine, Gcov.Functions.at(Key).LastLine);
  const ArrayRef<Token> FunctionTokens(Source.tokens().from(FirstLine),
                                       Source.tokens().from(LastLine + 1));
  const bool MayDiscard = any_of(FunctionTokens, [](const Token &Tok) {
    return Tok.is("if") && (&Tok)[1].is("constexpr");
  });
  // Each side may compile different arms of an #if.
  const auto Common =
      make_filter_range(seq_inclusive(FirstLine, LastLine), [&](unsigned Line) {
        return Source.conditionalDepth(Line) <=
               Source.conditionalDepth(FirstLine);
      });
  for (const unsigned Line : Common)
    if (Known.Lines.contains(Line) && !Host.Lines.contains(Line))
      if (const std::optional<uint64_t> Count = inferCount(Line, LastLine))
        Host.Lines[Line] = *Count;
  // Drop missed lines that the other side may have run without generating code
  // for them.
  for (const unsigned Line : Common)
    if (const auto Entry = Gcov.Lines.find(Line);
        Other.Count != 0 && !Known.Lines.contains(Line) &&
        Entry != Gcov.Lines.end() && Entry->second.contains(Key) &&
        (!MayDiscard || Line <= Start.Line))
      if (const auto Listed = Host.Lines.find(Line);
          Listed != Host.Lines.end() && Listed->second == 0)
        Host.Lines.erase(Listed);
}

/// Returns the position of the same function in the report, or an unused one.
/// Other compilers start a function at its brace or at its first statement, so
/// the whole body is searched.
LineColumn Merger::startOf(const GcovFile::FunctionKey &Key) const {
  const auto &[Line, Name] = Key;
  const FunctionCoverage &Function = Gcov.Functions.at(Key);
  for (const auto &[Start, Other] :
       make_range(Known.Functions.lower_bound({Line, 0}),
                  Known.Functions.lower_bound({Function.LastLine + 1, 0})))
    // A nested lambda has the same base name as the lambda around it.
    if (baseName(Other.name()) == Name &&
        (Start.Line == Line || Name != "operator()" ||
         Function.Instantiations.contains(Other.name())))
      return Start;
  LineColumn Free = {Line, 1};
  while (Known.Functions.contains(Free) || Host.Functions.contains(Free))
    ++Free.Column;
  return Free;
}

CodeCounts Merger::run() {
  for (const auto &[Key, Branches] : Gcov.Branches)
    addBranches(*Key.first, Branches);
  for (const auto &[Line, Counts] : Gcov.Lines)
    addLine(Line, Counts);
  // A line may contain nothing but a condition.
  for (const auto &[Condition, Counts] : Host.Branches)
    Host.Lines.try_emplace(Condition.Start.Line, timesReached(Counts));
  for (auto [Key, Function] : Gcov.Functions) {
    const LineColumn Start = startOf(Key);
    if (Known.Functions.contains(Start)) {
      matchLines(Key, Start);
      Function.NameOnLine = Known.Functions.at(Start).NameOnLine;
    }
    for (Instantiation &Instance : make_second_range(Function.Instantiations))
      std::erase_if(Instance.Lines, [&](const auto &Entry) {
        return Function.Instantiations.size() == 1 ||
               !Host.Lines.contains(Entry.first);
      });
    Host.addFunction(Start, Function);
  }
  for (const auto [Line, Count] : Host.Lines)
    if (const auto Regions = startingOn(Known.Regions, Line); !Regions.empty())
      Host.Regions[Regions.begin()->first] = Count;
    else if (Gcov.Lines.contains(Line) || !Known.Lines.contains(Line))
      Host.Regions[spanOfLine(Line)] = Count;
  return std::move(Host);
}

void addGcovFile(FileCoverage &File, const GcovFile &Gcov) {
  File.Host.add(Merger(File, Gcov).run());
}

} // namespace warpheat

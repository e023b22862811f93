// Clang maps a lambda only on a side that calls it. Elsewhere its lines have
// the count of the code around them, so a __device__ lambda seems to run on the
// host, and one that nothing calls seems to run too. The other side's functions
// show where the first kind is, and only the source's text shows the second.

#include "report/coverage/Lambdas.h"

#include "support/Tokens.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace warpheat {

static auto regionsAt(const CodeCounts &Code, LineColumn Start) {
  return make_range(
      Code.Regions.lower_bound({.Start = Start}),
      Code.Regions.lower_bound({.Start = {Start.Line, Start.Column + 1}}));
}

static bool hasFunctionIn(const CodeCounts &Code, LineColumn Start,
                          LineColumn End) {
  return Code.Functions.lower_bound(Start) != Code.Functions.upper_bound(End);
}

/// Returns true if the function at \p Start is inside another function's body.
/// Only Clang gives a body a region; other compilers' functions start in the
/// first column.
static bool isNested(const CodeCounts &Code, LineColumn Start,
                     unsigned LastLine) {
  // The enclosing function is the last one that starts earlier, not counting
  // other lambdas.
  auto Enclosing = Code.Functions.lower_bound(Start);
  do {
    if (Enclosing == Code.Functions.begin())
      return false;
  } while ((--Enclosing)->second.LastLine < LastLine);
  const LineColumn Brace = Enclosing->first;
  return any_of(make_first_range(regionsAt(Code, Brace)),
                [&](const Span &Body) {
                  return Body.End > Start &&
                         (Body.End.Line > Brace.Line || Brace.Column > 1);
                });
}

/// Calls \p Change for the lines of a lambda that only the enclosing function
/// has given a count.
static void changeLines(CodeCounts &Code, LineColumn Start, unsigned LastLine,
                        function_ref<void(LineCounts &, unsigned)> Change) {
  for (unsigned Line = Start.Line + 1; Line <= LastLine; ++Line) {
    if (const auto Inner = Code.Functions.lower_bound({Line});
        Inner != Code.Functions.end() && Inner->first.Line == Line)
      Line = std::max(Line, Inner->second.LastLine);
    else if (Code.Lines.contains(Line))
      Change(Code.Lines, Line);
  }
}

static void eraseLine(LineCounts &Lines, unsigned Line) { Lines.erase(Line); }

static void addUncalled(CodeCounts &Code, const CodeCounts &Other,
                        const Tokens &AllTokens) {
  for (const Token &Tok : AllTokens) {
    const Token *Body = findLambdaBody(&Tok);
    if (!Body)
      continue;
    const Token *Close = &Body->closing();
    const LineColumn Start = {Body->Line, Body->Column};
    const LineColumn End = {Close->Line, Close->Column};
    if (hasFunctionIn(Code, Start, End) || hasFunctionIn(Other, Start, End) ||
        !Code.Lines.contains(Start.Line) || !isNested(Code, Start, End.Line))
      continue;
    // A lambda that is invoked immediately but has no mapping was evaluated at
    // compile time.
    if (Close[1].is("(")) {
      changeLines(Code, Start, End.Line, eraseLine);
      continue;
    }
    changeLines(Code, Start, End.Line,
                [](LineCounts &Lines, unsigned Line) { Lines[Line] = 0; });
    Code.Regions[{Start, {End.Line, End.Column + 1}}] = 0;
    FunctionCoverage &Added = Code.Functions[Start];
    Added.LastLine = End.Line;
    Added.Instantiations[formatv("lambda@{0}:{1}", Start.Line, Start.Column)];
  }
}

/// Removes lambdas whose enclosing function exists only on the other side. Both
/// sides see each instantiation of a generic lambda, so even a side without the
/// enclosing function maps it as unused.
static void dropUnusedLambdas(CodeCounts &Code, const CodeCounts &Other) {
  std::vector<LineColumn> Unused;
  for (const auto &[Start, Function] : Code.Functions)
    if (!Function.IsCompiled && Other.Functions.contains(Start) &&
        isNested(Other, Start, Function.LastLine) &&
        !isNested(Code, Start, Function.LastLine))
      Unused.push_back(Start);
  for (const LineColumn Start : Unused) {
    const unsigned LastLine = Code.Functions.extract(Start).mapped().LastLine;
    const auto Regions = regionsAt(Code, Start);
    Code.Regions.erase(Regions.begin(), Regions.end());
    changeLines(Code, {Start.Line - 1}, LastLine, eraseLine);
  }
}

static void dropOtherSideLambdas(CodeCounts &Code, const CodeCounts &Other) {
  for (const auto &[Start, Function] : Other.Functions)
    if (!Code.Functions.contains(Start) &&
        isNested(Code, Start, Function.LastLine))
      changeLines(Code, Start, Function.LastLine, eraseLine);
}

void correctLambdas(FileCoverage &File, const SourceText &Source) {
  const Tokens AllTokens(Source);
  dropUnusedLambdas(File.Host, File.Device);
  dropUnusedLambdas(File.Device, File.Host);
  addUncalled(File.Device, File.Host, AllTokens);
  addUncalled(File.Host, File.Device, AllTokens);
  dropOtherSideLambdas(File.Host, File.Device);
  dropOtherSideLambdas(File.Device, File.Host);
}

} // namespace warpheat

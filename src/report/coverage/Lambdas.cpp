// Clang maps a lambda only on a side that calls it. Elsewhere its lines have
// the count of the code around them, so a __device__ lambda seems to run on the
// host, and one that nothing calls seems to run too. The other side's functions
// show where the first kind is, and only the source's text shows the second.

#include "report/coverage/Lambdas.h"

#include "support/Tokens.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace warpheat {

static auto regionsAt(const CodeCounts &Code, Place Start) {
  return make_range(
      Code.Regions.lower_bound({.Start = Start}),
      Code.Regions.lower_bound({.Start = {Start.Line, Start.Column + 1}}));
}

static bool hasFunctionIn(const CodeCounts &Code, Place Start, Place End) {
  return Code.Functions.lower_bound(Start) != Code.Functions.upper_bound(End);
}

/// True if the body of another function holds this one. Only Clang gives a
/// body a region; the others' functions start at the start of a line.
static bool isNested(const CodeCounts &Code, Place Start, unsigned LastLine) {
  // The enclosing function is the last to start before, but for other lambdas.
  auto Holder = Code.Functions.lower_bound(Start);
  do {
    if (Holder == Code.Functions.begin())
      return false;
  } while ((--Holder)->second.LastLine < LastLine);
  const Place Brace = Holder->first;
  return any_of(make_first_range(regionsAt(Code, Brace)),
                [&](const Span &Body) {
                  return Body.End > Start &&
                         (Body.End.Line > Brace.Line || Brace.Column > 1);
                });
}

/// Calls \p Change for the lines of a lambda that only the enclosing function
/// has given a count.
static void changeLines(CodeCounts &Code, Place Start, unsigned LastLine,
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
                        const Tokens &Words) {
  for (const Token &Word : Words) {
    const Token *Body = findLambdaBody(&Word);
    if (!Body)
      continue;
    const Token *Close = &Body->closing();
    const Place Start = {Body->Line, Body->Column};
    const Place End = {Close->Line, Close->Column};
    if (hasFunctionIn(Code, Start, End) || hasFunctionIn(Other, Start, End) ||
        !Code.Lines.contains(Start.Line) || !isNested(Code, Start, End.Line))
      continue;
    // One that is called where it stands was evaluated by the compiler.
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

/// Both sides see each instantiation of a generic lambda, and a side that does
/// not even have the function around it maps it as unused.
static void dropStrays(CodeCounts &Code, const CodeCounts &Other) {
  std::vector<Place> Strays;
  for (const auto &[Start, Function] : Code.Functions)
    if (!Function.IsCompiled && Other.Functions.contains(Start) &&
        isNested(Other, Start, Function.LastLine) &&
        !isNested(Code, Start, Function.LastLine))
      Strays.push_back(Start);
  for (const Place Start : Strays) {
    const unsigned LastLine = Code.Functions.extract(Start).mapped().LastLine;
    const auto Own = regionsAt(Code, Start);
    Code.Regions.erase(Own.begin(), Own.end());
    changeLines(Code, {Start.Line - 1}, LastLine, eraseLine);
  }
}

static void dropOtherSides(CodeCounts &Code, const CodeCounts &Other) {
  for (const auto &[Start, Function] : Other.Functions)
    if (!Code.Functions.contains(Start) &&
        isNested(Code, Start, Function.LastLine))
      changeLines(Code, Start, Function.LastLine, eraseLine);
}

void correctLambdas(FileCoverage &File, const SourceText &Source) {
  const Tokens Words(Source);
  dropStrays(File.Host, File.Device);
  dropStrays(File.Device, File.Host);
  addUncalled(File.Device, File.Host, Words);
  addUncalled(File.Host, File.Device, Words);
  dropOtherSides(File.Host, File.Device);
  dropOtherSides(File.Device, File.Host);
}

} // namespace warpheat

// gcov describes GCC's flow graph, and knows the source only by line. That has
// two consequences.
//
// The graph has code that nobody wrote. A closing brace holds the destructors
// that run when an exception passes, and `delete` tests for null. No test suite
// could cover those, so the source's text is used to take them out.
//
// And a function that both sides compile must count once, as it does with
// Clang. So a host function, branch or region takes the place of the device's.

#include "report/coverage/GcovFile.h"

#include "report/SourceText.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace warpheat {

std::string baseName(const std::string &Symbol) {
  ItaniumPartialDemangler Name;
  if (Name.partialDemangle(Symbol.c_str()) || !Name.isFunction())
    return Symbol;
  const std::unique_ptr<char, decltype(&std::free)> Base(
      Name.getFunctionBaseName(nullptr, nullptr), std::free);
  return Base.get();
}

/// Returns the line with blanks for its comments, and quotes for its literals.
static std::string codeOf(SourceLine Line) {
  std::string Code = Line.Text.str();
  for (auto [Byte, Kind] : zip(Code, Line.Kinds))
    if (Kind == Syntax::Comment || Kind == Syntax::Blank)
      Byte = ' ';
    else if (Kind == Syntax::Literal)
      Byte = '"';
  return Code;
}

static std::string anyWordOf(const Twine &Words) {
  return ("(^|[^[:alnum:]_])(" + Words + ")([^[:alnum:]_]|$)").str();
}

static bool isOnlyBraces(StringRef Code) {
  return Code.contains('}') && Code.trim(" }{);").empty();
}

/// True if only the compiler can have put branches on the line. A name in
/// capitals that is called is taken for a macro, which may hold any.
static bool hasOnlyAddedBranches(StringRef Code, StringRef Before,
                                 bool MayThrow) {
  static const Regex Written(
      anyWordOf("if|for|while|switch|and|or|[A-Z][A-Z0-9_]+ *[(].*") +
      "|[?]|&&|[|][|]");
  static const Regex Added(anyWordOf("new|delete|static|thread_local|catch"));
  Before = Before.rtrim();
  return (MayThrow || Added.match(Code)) && !Written.match(Code) &&
         !Before.ends_with("&&") && !Before.ends_with("||");
}

/// gcov lists first the way that leads to the earlier code. That is the true
/// way, except to the left of `||`.
static void putTrueWayFirst(MutableArrayRef<BranchWays> Branches,
                            StringRef Code) {
  for (BranchWays &Ways : Branches) {
    const size_t Operator = std::min(Code.find("&&"), Code.find("||"));
    Code = Code.substr(Operator);
    if (Code.starts_with("||") && Ways[1])
      std::swap(Ways[0], Ways[1]);
    Code = Code.substr(2);
  }
}

/// \p Whole is the span of the line's code.
static void addBranches(CodeCounts &Host, const CodeCounts &Known, Span Whole,
                        std::vector<BranchWays> Branches, StringRef Code) {
  putTrueWayFirst(Branches, Code);
  auto Others = startingOn(Known.Branches, Whole.Start.Line);
  auto Other = Others.begin();
  for (BranchWays &Ways : Branches) {
    if (Other == Others.end() || !Ways[1]) {
      ++Whole.Piece;
      Host.addBranch(Whole, Ways);
      continue;
    }
    // GCC may swap the arms of `?:`. A wrong guess must not cover a way.
    const auto &[Condition, OtherWays] = *Other++;
    if (Code.contains('?') &&
        (Ways[0] > Ways[1]) != (OtherWays[0] > OtherWays[1]))
      std::swap(Ways[0], Ways[1]);
    Host.addBranch(Condition, Ways);
  }
}

/// Other compilers start a function at its brace, or at its first statement.
static Place placeOf(const FunctionCoverage &Function, unsigned Line,
                     StringRef Name, const CodeCounts &Known,
                     const CodeCounts &Host) {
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

void addGcovFile(FileCoverage &File, const GcovFile &Counted, StringRef Text) {
  const SourceText Source(Text);
  const CodeCounts Known = File.together();
  CodeCounts Host;
  for (const auto &[Line, Counts] : Counted.Lines) {
    const std::string Code = codeOf(Source.line(Line));
    if (isOnlyBraces(Code))
      continue;
    // gcov gives a block of code to its last line, so it may take a lambda's
    // first line for one that did not run.
    uint64_t Count = Counts.Count;
    for (auto Function = Counted.Functions.lower_bound({Line, ""});
         Function != Counted.Functions.end() && Function->first.first == Line;
         ++Function)
      Count = std::max(Count, Function->second.Count);
    Host.Lines[Line] = Count;
    const unsigned End = StringRef(Code).rtrim().size() + 1;
    const unsigned Length = StringRef(Code).trim().size();
    const Span Whole = {{Line, End - Length}, {Line, End}};
    const auto Regions = startingOn(Known.Regions, Line);
    Host.Regions[Regions.empty() ? Whole : Regions.begin()->first] = Count;
    if (!Counts.Branches.empty() &&
        !hasOnlyAddedBranches(Code, codeOf(Source.line(Line - 1)),
                              Counts.MayThrow))
      addBranches(Host, Known, Whole, Counts.Branches, Code);
  }
  for (auto [Key, Function] : Counted.Functions) {
    for (Instantiation &Copy : make_second_range(Function.Instantiations))
      std::erase_if(Copy.Lines, [&](const auto &Entry) {
        return Function.Instantiations.size() == 1 ||
               !Host.Lines.contains(Entry.first);
      });
    Host.addFunction(placeOf(Function, Key.first, Key.second, Known, Host),
                     Function);
  }
  File.Host.add(Host);
}

} // namespace warpheat

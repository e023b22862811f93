// No information is conveyed by colour alone: heat is also a number and a bar's
// length, and code that did not run has a mark and an underline.

#include "report/html/Listing.h"

#include "report/Markup.h"
#include "report/Table.h"
#include "support/Messages.h"
#include "support/SourceText.h"

#include "llvm/ADT/BitVector.h"

#include <cmath>

using namespace llvm;

namespace warpheat {

namespace {

class Listing {
public:
  Listing(raw_ostream &Out, const FileCoverage &File, uint64_t Hottest)
      : Out(Out), File(File), Both(File.together()), Hottest(Hottest) {}

  void print(const SourceText &Source);

private:
  void printCount(const CodeCounts &Side, unsigned Line);
  void printDivergenceCell(unsigned Line);
  std::string notesOn(unsigned Line, bool &IsPartial) const;
  BitVector missedIn(StringRef Text, unsigned Line) const;
  void printColoured(SourceLine Source, size_t Begin, size_t End);
  void printText(SourceLine Source, unsigned Line, const BitVector &Missed);
  void printLine(SourceLine Source, unsigned Line);
  void printInstantiations(const FunctionCoverage &Function, StringRef Side);

  raw_ostream &Out;
  const FileCoverage &File;
  const CodeCounts Both;
  const uint64_t Hottest;
};

} // namespace

void Listing::printCount(const CodeCounts &Side, unsigned Line) {
  if (Side.Lines.empty())
    return;
  const bool IsDevice = &Side == &File.Device;
  Out << "<td class=" << (IsDevice ? "device" : "host");
  const auto Entry = Side.Lines.find(Line);
  if (IsDevice && Entry != Side.Lines.end() && Entry->second != 0)
    Out << formatv(R"( style="--heat:{0:F2}")",
                   std::sqrt(Entry->second) / std::sqrt(Hottest));
  Out << '>' << (Entry == Side.Lines.end() ? "" : formatCount(Entry->second));
}

/// Shows the branch on the line that diverged most often. The tooltip lists all
/// the line's branches.
void Listing::printDivergenceCell(unsigned Line) {
  if (File.Warps.empty())
    return;
  const Divergence *Worst = nullptr;
  SmallVector<std::string> Notes;
  for (const auto &[Where, Branch] :
       make_range(File.Warps.lower_bound({Line, 0}),
                  File.Warps.lower_bound({Line + 1, 0}))) {
    Notes.push_back(formatv(
        "Column {0}: {1} warp visits, {2:P1} divergent, {3:F1} active lanes",
        Where.Column, formatCount(Branch.Visits), Branch.splitShare(),
        Branch.meanLanes()));
    if (!Worst || Branch.Splits > Worst->Splits)
      Worst = &Branch;
  }
  Out << "<td class=warps";
  if (Worst)
    Out << formatv(
        R"( title="{0}" style="--share:{1:F2}">{1:P0} <small>{2,4:F1}</small)",
        join(Notes, "\n"), Worst->splitShare(), Worst->meanLanes());
  Out << '>';
}

/// Returns notes on the line's branches and MC/DC decisions. Sets \p IsPartial
/// if a branch outcome never occurred, or a condition never decided the result.
std::string Listing::notesOn(unsigned Line, bool &IsPartial) const {
  SmallVector<std::string> Notes;
  for (const auto &[Condition, Counts] : startingOn(Both.Branches, Line)) {
    auto Show = [&](std::optional<uint64_t> Count) {
      IsPartial |= Count == 0;
      return Count ? formatCount(*Count) : "never";
    };
    Notes.push_back(formatv("Column {0}: true {1}, false {2}",
                            Condition.Start.Column, Show(Counts[0]),
                            Show(Counts[1])));
  }
  for (const auto &[Decision, Covered] : startingOn(Both.Decisions, Line)) {
    for (const auto [Index, IsCovered] : enumerate(Covered)) {
      if (IsCovered != false)
        continue;
      IsPartial = true;
      Notes.push_back(
          formatv("Column {0}: condition {1} never decided the result alone",
                  Decision.Start.Column, Index + 1));
    }
  }
  return join(Notes, "\n");
}

/// Returns which bytes of an executed line are in a region that did not run.
BitVector Listing::missedIn(StringRef Text, unsigned Line) const {
  BitVector Missed(Text.size());
  for (const auto &[Where, Count] : startingOn(Both.Regions, Line)) {
    const size_t End = Where.End.Line == Line
                           ? std::min<size_t>(Where.End.Column - 1, Text.size())
                           : Text.size();
    if (Count == 0 && Where.Start.Column - 1 < End)
      Missed.set(Where.Start.Column - 1, End);
  }
  return Missed;
}

/// Returns the class in report.css, or an empty string for text without colour.
static StringRef styleOf(Syntax Kind) {
  switch (Kind) {
  case Syntax::Comment:
    return "comment";
  case Syntax::Directive:
    return "directive";
  case Syntax::Keyword:
    return "keyword";
  case Syntax::Literal:
    return "literal";
  default:
    return "";
  }
}

void Listing::printColoured(SourceLine Source, size_t Begin, size_t End) {
  while (Begin < End) {
    const StringRef Style = styleOf(Source.Kinds[Begin]);
    size_t Change = Begin + 1;
    while (Change < End && styleOf(Source.Kinds[Change]) == Style)
      ++Change;
    const std::string Piece =
        escaped(Source.Text.slice(std::exchange(Begin, Change), Change));
    if (Style.empty())
      Out << Piece;
    else
      Out << "<span class=" << Style << '>' << Piece << "</span>";
  }
}

void Listing::printText(SourceLine Source, unsigned Line,
                        const BitVector &Missed) {
  const StringRef Text = Source.Text;
  // Columns count a byte-order mark.
  size_t At = Line == 1 && Text.starts_with("\uFEFF") ? 3 : 0;
  while (At < Text.size()) {
    const int Change =
        Missed[At] ? Missed.find_next_unset(At) : Missed.find_next(At);
    const size_t End = Change < 0 ? Text.size() : Change;
    Out << (Missed[At] ? "<mark>" : "");
    printColoured(Source, At, End);
    Out << (Missed[At] ? "</mark>" : "");
    At = End;
  }
}

void Listing::printLine(SourceLine Source, unsigned Line) {
  const StringRef Text = Source.Text;
  const auto Entry = Both.Lines.find(Line);
  const bool IsMissed = Entry != Both.Lines.end() && Entry->second == 0;
  const BitVector Missed =
      IsMissed ? BitVector(Text.size()) : missedIn(Text, Line);
  bool IsPartial = Missed.any();
  const std::string Notes = IsMissed ? "" : notesOn(Line, IsPartial);

  Out << "<tr id=L" << Line;
  if (IsMissed || IsPartial)
    Out << " class=" << (IsMissed ? "missed" : "partial");
  Out << formatv(R"(><th><a href="#L{0}" tabindex=-1>{0}</a>)", Line);
  printCount(File.Device, Line);
  printCount(File.Host, Line);
  printDivergenceCell(Line);
  Out << "<td class=state";
  if (!Notes.empty())
    Out << " title=\"" << Notes << '"';
  Out << "><td class=code>";
  printText(Source, Line, Missed);
  if (IsPartial && !Notes.empty())
    Out << "<small>" << Notes << "</small>";
  Out << "</tr>\n";
}

/// Prints a button for each instantiation. A button puts its instantiation's
/// counts in the gutter, so the source need not be repeated.
void Listing::printInstantiations(const FunctionCoverage &Function,
                                  StringRef Side) {
  if (Function.Instantiations.size() < 2)
    return;
  Out << formatv(
      "<tr class=instantiations><td colspan={0}><td><details>"
      "<summary>{1} on the {2}</summary>",
      2 + count(ArrayRef{File.Host.Lines.empty(), File.Device.Lines.empty(),
                         File.Warps.empty()},
                false),
      counted(Function.Instantiations.size(), "instantiation"), Side);
  for (const auto &[Name, Instance] : Function.Instantiations) {
    Out << "<button aria-pressed=false data-side=" << Side << " data-lines=\"";
    interleave(
        Instance.Lines, Out,
        [&](const auto &Line) {
          Out << Line.first << ':' << formatCount(Line.second);
        },
        " ");
    Out << "\"><b>" << formatCount(Instance.Count) << "</b> "
        << escaped(demangle(Name)) << "</button>";
  }
  Out << "</details>\n";
}

void Listing::print(const SourceText &Source) {
  Out << "<table class=listing><thead><tr><th>Line"
      << (File.Device.Lines.empty() ? "" : "<th>Device")
      << (File.Host.Lines.empty() ? "" : "<th>Host")
      << (File.Warps.empty() ? "" : "<th>Divergent <small>lanes</small>")
      << "<th><th>Source<tbody>\n";
  const unsigned Last = std::max<unsigned>(
      Source.numLines(), Both.Lines.empty() ? 0 : Both.Lines.rbegin()->first);
  for (unsigned Line = 1; Line <= Last; ++Line) {
    printLine(Source.line(Line), Line);
    for (const CodeCounts *Side : {&File.Device, &File.Host})
      for (auto Function = Side->Functions.lower_bound({Line, 0});
           Function != Side->Functions.end() && Function->first.Line == Line;
           ++Function)
        printInstantiations(Function->second,
                            Side == &File.Device ? "device" : "host");
  }
  Out << "</table>\n";
}

void printListing(raw_ostream &Out, const SourceText &Source,
                  const FileCoverage &File, uint64_t Hottest) {
  Listing(Out, File, Hottest).print(Source);
}

} // namespace warpheat

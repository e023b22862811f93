#include "report/html/Site.h"

#include "report/Markup.h"
#include "report/Table.h"
#include "report/html/Kernels.h"
#include "report/html/Listing.h"
#include "support/Files.h"
#include "support/Messages.h"
#include "support/Outputs.h"

#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

// ccache does not notice when a file that is embedded here changes, unless it
// has to preprocess this one. A mention of __TIME__ makes it do that.

using namespace llvm;

namespace warpheat {

static constexpr unsigned char Style[] = {
#embed "report.css"
};
static constexpr unsigned char Script[] = {
#embed "report.js"
};
static constexpr size_t HotLinesShown = 10;
/// Coverage below this is marked as poor, as in genhtml and gcovr.
static constexpr double PoorShare = 0.75;

// These distinguish Warpheat's files from the user's, so they must keep
// matching what earlier versions wrote.
static constexpr OutputKind PageKind = {
    "a page", [](StringRef Text) {
      return Text.starts_with("<!doctype html>") &&
             Text.contains("</title><link rel=stylesheet href=report.css>"
                           "<script defer src=report.js></script>");
    }};
static constexpr OutputKind StyleKind = {
    "a style sheet", [](StringRef Text) {
      return Text.starts_with(":root {") &&
             Text.contains("--page: light-dark(#ffffff, #15171c);");
    }};
static constexpr OutputKind ScriptKind = {
    "a script", [](StringRef Text) {
      return Text.starts_with(
          "// Sorting, keys, and the counts of one instantiation.");
    }};

namespace {

struct HotLine {
  uint64_t Count;
  StringRef Path;
  unsigned Line;
};

} // namespace

/// Returns the file name of a source's page. The name is safe in a link, and
/// different for each path.
static std::string pageOf(StringRef Path) {
  constexpr size_t MaxName = 64;
  std::string Name = sys::path::filename(Path).take_back(MaxName).str();
  std::ranges::replace_if(Name, std::not_fn(isAlnum), '_');
  return formatv("{0}-{1:x-16}.html", Name, xxh3_64bits(Path));
}

static Error writePage(const std::string &File, StringRef Title,
                       function_ref<void(raw_ostream &)> PrintBody) {
  std::string Page;
  raw_string_ostream Out(Page);
  Out << "<!doctype html>\n<html lang=en><meta charset=utf-8>"
         R"(<meta name=viewport content="width=device-width">)"
      << "<title>" << escaped(Title)
      << "</title><link rel=stylesheet href=report.css>"
         "<script defer src=report.js></script>\n";
  PrintBody(Out);
  return writeOutput(File, PageKind, Page);
}

/// Prints a table cell. If \p MarkPoor is set, low coverage is highlighted.
static void printShare(raw_ostream &Out, const CoveredShare &Ran,
                       bool MarkPoor) {
  if (Ran.Total == 0)
    Out << "<td data-value=2>–";
  else
    Out << formatv(R"(<td data-value={0:F6} style="--share:{0:F3}" )"
                   R"(class="share{4}">{1} <small>{2}/{3}</small>)",
                   Ran.share(), Ran.percent(), formatCount(Ran.Covered),
                   formatCount(Ran.Total),
                   MarkPoor && Ran.share() < PoorShare ? " poor" : "");
}

static void printTotals(raw_ostream &Out, const CoverageReport &Report,
                        const Twine &Heading, const Summary &Sum) {
  if (Sum[Lines].Total == 0)
    return;
  Out << "<section><p>" << escaped(Heading.str()) << "</p><dl class=totals>";
  for (const auto [Name, Share] : zip(Report.measures(), Sum))
    Out << formatv("<div><dt>{0}<dd>{1} <small>{2}/{3}</small></div>", Name,
                   Share.Total == 0 ? "–" : Share.percent(),
                   formatCount(Share.Covered), formatCount(Share.Total));
  Out << "</dl></section>\n";
}

static void printFiles(raw_ostream &Out, const CoverageReport &Report,
                       bool MarkPoor) {
  const bool HasHost =
      any_of(make_second_range(Report.Files),
             [](const FileCoverage &File) { return !File.Host.Lines.empty(); });
  SmallVector<StringRef> Headings = {"File", "Hottest line", "Device lines"};
  if (HasHost)
    Headings.push_back("Host lines");
  append_range(Headings, Report.measures().drop_front());
  Out << "<h2>Files</h2><table class=sortable><thead><tr>";
  for (const StringRef Name : Headings)
    Out << "<th><button>" << Name << "</button>";
  Out << "<tbody>\n";
  for (const auto &[Path, File] : Report.Files) {
    Out << "<tr><td><a href=" << pageOf(Path) << '>' << escaped(shortPath(Path))
        << "</a>";
    if (!File.Stale.empty())
      Out << " <small>" << File.Stale << "</small>";
    uint64_t MaxCount = 0;
    for (const uint64_t Count : make_second_range(File.Device.Lines))
      MaxCount = std::max(MaxCount, Count);
    Out << "<td data-value=" << MaxCount << '>' << formatCount(MaxCount);
    printShare(Out, File.Device.summary()[Lines], MarkPoor);
    if (HasHost)
      printShare(Out, File.Host.summary()[Lines], MarkPoor);
    const Summary Both = File.together().summary();
    for (const CoveredShare &Share : ArrayRef<CoveredShare>(Both)
                                         .take_front(Report.measures().size())
                                         .drop_front())
      printShare(Out, Share, MarkPoor);
    Out << '\n';
  }
  Out << "</table>\n";
}

static void printNeverLaunched(raw_ostream &Out, const CoverageReport &Report) {
  const std::vector<CoverageReport::Kernel> Kernels =
      Report.kernelsNeverLaunched();
  if (Kernels.empty())
    return;
  Out << "<h2>Kernels that were never launched</h2><table class=unlaunched>"
         "<thead><tr><th>Kernel<th>Source<tbody>\n";
  for (const auto &[Path, Line, Symbol] : Kernels)
    Out << formatv(R"(<tr><td>{0}<td><a href="{1}#L{2}">{3}:{2}</a>)",
                   escaped(formatFunction(Symbol)), pageOf(Path), Line,
                   escaped(shortPath(Path)))
        << '\n';
  Out << "</table>\n";
}

static void printLeftOut(raw_ostream &Out, const CoverageReport &Report) {
  if (Report.LeftOut.empty())
    return;
  Out << "<h2>Left out of these figures</h2><ul class=warning>\n";
  for (const auto &[Path, Side, Reason] : Report.LeftOut)
    Out << formatv("<li>The {0} code of <b>{1}</b>, since {2}.\n", Side,
                   escaped(shortPath(Path)), escaped(Reason));
  Out << "</ul>\n";
}

/// Returns the hottest device lines. Consecutive lines with the same count are
/// represented by the first.
static std::vector<HotLine> hottestLines(const CoverageReport &Report) {
  std::vector<HotLine> Hot;
  for (const auto &[Path, File] : Report.Files) {
    uint64_t Before = 0;
    for (const auto &[Line, Count] : File.Device.Lines)
      if (std::exchange(Before, Count) != Count && Count != 0)
        Hot.push_back({Count, Path, Line});
  }
  sort(Hot, [](const HotLine &A, const HotLine &B) {
    return std::tie(B.Count, A.Path, A.Line) <
           std::tie(A.Count, B.Path, B.Line);
  });
  Hot.resize(std::min(Hot.size(), HotLinesShown));
  return Hot;
}

static void printDivergent(raw_ostream &Out, const CoverageReport &Report) {
  const auto Branches = Report.mostDivergent(HotLinesShown);
  if (Branches.empty())
    return;
  Out << "<h2>Branches that split most "
         "warps</h2><table><thead><tr><th>Branch<th>Warp "
         "visits<th>Divergent<th>Active lanes<tbody>\n";
  for (const auto &[Path, Where, Warps] : Branches)
    Out << formatv(R"(<tr><td><a href="{0}#L{1}">{2}:{1}:{3}</a><td>{4})"
                   R"(<td class=share style="--share:{5:F3}">{5:P1}<td>{6:F1})",
                   pageOf(Path), Where.Line, escaped(shortPath(Path)),
                   Where.Column, formatCount(Warps.Visits), Warps.splitShare(),
                   Warps.meanLanes())
        << '\n';
  Out << "</table>\n";
}

static void printHot(raw_ostream &Out, ArrayRef<HotLine> Hot) {
  if (Hot.empty())
    return;
  Out << "<h2>Hottest device lines</h2><table><thead><tr><th>Line"
         "<th>Times run<tbody>\n";
  for (const HotLine &Entry : Hot)
    Out << formatv(R"(<tr><td><a href="{0}#L{1}">{2}:{1}</a><td class=share )"
                   R"(style="--share:{3:F3}">{4})",
                   pageOf(Entry.Path), Entry.Line,
                   escaped(shortPath(Entry.Path)),
                   static_cast<double>(Entry.Count) /
                       static_cast<double>(Hot.front().Count),
                   formatCount(Entry.Count))
        << '\n';
  Out << "</table>\n";
}

static void printIndex(raw_ostream &Out, StringRef Title,
                       const CoverageReport &Report, ArrayRef<HotLine> Hot,
                       const Profile *Trained) {
  Out << "<header><h1>" << Title << "</h1>";
  const std::string Heading = "Device code for " + Report.Device;
  if (Trained) {
    Out << "<p>" << escaped(Heading) << "</p>";
  } else {
    printTotals(Out, Report, Heading, Report.summaryOf(&FileCoverage::Device));
    printTotals(Out, Report, "Host code",
                Report.summaryOf(&FileCoverage::Host));
  }
  Out << "</header><main>\n";
  if (Trained)
    printKernels(Out, *Trained);
  if (!Report.Files.empty())
    printFiles(Out, Report, /*MarkPoor=*/!Trained);
  printLeftOut(Out, Report);
  printNeverLaunched(Out, Report);
  printHot(Out, Hot);
  printDivergent(Out, Report);
  Out << "</main><footer><kbd>j</kbd> <kbd>k</kbd> next and previous link · "
         "<kbd>Enter</kbd> open</footer>\n";
}

static void printSource(raw_ostream &Out, StringRef Title,
                        const CoverageReport &Report, StringRef Path,
                        const FileCoverage &File, uint64_t Hottest) {
  Out << "<header><h1><a href=index.html>" << Title << "</a> / "
      << escaped(shortPath(Path)) << "</h1>";
  printTotals(Out, Report, "Device code", File.Device.summary());
  printTotals(Out, Report, "Host code", File.Host.summary());
  const std::optional<std::string> Source =
      File.Stale.empty() ? expectedToOptional(readFile(Path)) : std::nullopt;
  if (!Source)
    Out << "<p class=warning>Only counts are shown, since this file "
        << (File.Stale.empty() ? "cannot be read" : File.Stale) << ".</p>";
  Out << "</header><main>\n";
  printListing(Out, SourceText(Source ? StringRef(*Source) : "", Path), File,
               Hottest);
  Out << "</main><footer>✗ did not run · ◐ ran in part · <kbd>j</kbd> "
         "<kbd>k</kbd> next and previous gap · <kbd>h</kbd> hottest line · "
         "<kbd>u</kbd> all files</footer>\n";
}

Error checkSite(StringRef Folder) {
  if (Error Failure = checkFolder(Folder, Folder))
    return Failure;
  for (const auto &[Name, Kind] : {std::pair{"index.html", PageKind},
                                   {"report.css", StyleKind},
                                   {"report.js", ScriptKind}})
    if (Error Failure = checkOutput(joinPath(Folder, Name), Kind))
      return Failure;
  return Error::success();
}

Error writeSite(StringRef Folder, const CoverageReport &Report,
                const Profile *Trained) {
  if (Error Failure = checkSite(Folder))
    return Failure;
  if (Error Failure = makeFolder(Folder))
    return Failure;
  const FolderLock Lock(Folder);
  const StringRef Title = Trained ? "Profile" : "Coverage";
  if (Error Failure = joinErrors(writeFile(joinPath(Folder, "report.css"),
                                           toStringRef(ArrayRef(Style))),
                                 writeFile(joinPath(Folder, "report.js"),
                                           toStringRef(ArrayRef(Script)))))
    return Failure;
  const std::vector<HotLine> Hot = hottestLines(Report);
  for (const auto &[Path, File] : Report.Files)
    if (Error Failure =
            writePage(joinPath(Folder, pageOf(Path)), shortPath(Path),
                      [&](raw_ostream &Out) {
                        printSource(Out, Title, Report, Path, File,
                                    Hot.empty() ? 0 : Hot.front().Count);
                      }))
      return Failure;
  return writePage(
      joinPath(Folder, "index.html"), Title,
      [&](raw_ostream &Out) { printIndex(Out, Title, Report, Hot, Trained); });
}

} // namespace warpheat

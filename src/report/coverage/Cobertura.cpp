// Cobertura's DTD, version 4, is for Java: a folder is a package, and a file is
// a class.

#include "report/coverage/Formats.h"

#include "report/Markup.h"
#include "support/Files.h"
#include "support/Messages.h"

#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

#include <ctime>

using namespace llvm;

namespace warpheat {

static std::string rates(const Summary &Sum) {
  return formatv(R"(line-rate="{0:F4}" branch-rate="{1:F4}" complexity="0")",
                 Sum[Lines].share(), Sum[Branches].share());
}

/// Clamps a count to INT32_MAX, since Jenkins reads a larger number as zero.
static uint64_t hits(uint64_t Count) {
  return std::min<uint64_t>(Count, INT32_MAX);
}

static void printLine(raw_ostream &Out, unsigned Line, uint64_t Count,
                      const CodeCounts &Code) {
  CoveredShare Taken;
  for (const auto &[Condition, Counts] : startingOn(Code.Branches, Line))
    for (const std::optional<uint64_t> Outcome : Counts)
      if (Outcome)
        Taken.add(*Outcome != 0);
  Out << formatv(R"(<line number="{0}" hits="{1}" branch="{2}")", Line,
                 hits(Count), Taken.Total != 0);
  if (Taken.Total != 0)
    Out << formatv(R"x( condition-coverage="{0}% ({1}/{2})")x",
                   Taken.Covered * 100 / Taken.Total, Taken.Covered,
                   Taken.Total);
  Out << "/>\n";
}

static void printClass(raw_ostream &Out, StringRef Path,
                       const CodeCounts &Code) {
  Out << formatv(R"(<class name="{0}" filename="{1}" {2}>)",
                 escaped(sys::path::filename(Path)), escaped(Path),
                 rates(Code.summary()))
      << "\n<methods>\n";
  for (const auto &[Start, Function] : Code.Functions) {
    Summary Entered;
    Entered[Lines].add(Function.Count != 0);
    Out << formatv(R"(<method name="{0}" signature="{1}" {2}><lines>)"
                   R"(<line number="{3}" hits="{4}"/></lines></method>)",
                   escaped(readableName(Function.name())),
                   escaped(Function.name()), rates(Entered), Start.Line,
                   hits(Function.Count))
        << '\n';
  }
  Out << "</methods>\n<lines>\n";
  for (const auto &[Line, Count] : Code.Lines)
    printLine(Out, Line, Count, Code);
  Out << "</lines>\n</class>\n";
}

void printCobertura(raw_ostream &Out, const CoverageReport &Report) {
  const Summary Total = Report.summary();
  Out << R"(<?xml version="1.0" encoding="UTF-8"?>)" << '\n'
      << formatv(R"(<coverage {0} lines-covered="{1}" lines-valid="{2}" )"
                 R"(branches-covered="{3}" branches-valid="{4}" )"
                 R"(version="{5}" timestamp="{6}">)",
                 rates(Total), Total[Lines].Covered, Total[Lines].Total,
                 Total[Branches].Covered, Total[Branches].Total,
                 WARPHEAT_VERSION, std::time(nullptr))
      << "\n<sources><source>"
      << escaped(StringRef(absolutePath("")).rtrim('/'))
      << "</source></sources>\n<packages>\n";

  std::map<StringRef, std::vector<StringRef>> ByFolder;
  for (const std::string &Path : make_first_range(Report.Files))
    ByFolder[sys::path::parent_path(shortPath(Path))].emplace_back(Path);
  for (const auto &[Folder, Paths] : ByFolder) {
    Summary Sum;
    std::string Classes;
    raw_string_ostream Stream(Classes);
    for (const StringRef Path : Paths) {
      const CodeCounts Code = Report.Files.at(Path.str()).together();
      Sum.add(Code.summary());
      printClass(Stream, shortPath(Path), Code);
    }
    Out << formatv(R"(<package name="{0}" {1}>)",
                   escaped(Folder.empty() ? "." : Folder), rates(Sum))
        << "\n<classes>\n"
        << Classes << "</classes>\n</package>\n";
  }
  Out << "</packages>\n";
  // The format has no element for files that were left out, so they go in XML
  // comments, which cannot contain "--".
  for (const auto &[Path, Side, Reason] : Report.LeftOut) {
    const std::string Text =
        escaped(formatv("The {0} code of {1} is left out, since {2}.", Side,
                        shortPath(Path), Reason)
                    .str());
    Out << "<!-- " << join(split(Text, "--"), "&#45;&#45;") << " -->\n";
  }
  Out << "</coverage>\n";
}

/// Other tools that write this format order and indent it differently.
static bool isWarpheatCobertura(StringRef Text) {
  constexpr size_t HeadBytes = 512;
  return Regex(R"(^<\?xml [^>]*>[[:space:]]+<coverage line-rate=[^>]* )"
               R"(complexity="0" lines-covered=[^>]* timestamp="[0-9]+">)"
               R"([[:space:]]+<sources><source>)")
      .match(Text.take_front(HeadBytes));
}

const OutputKind CoberturaKind = {"a Cobertura file", isWarpheatCobertura};

} // namespace warpheat

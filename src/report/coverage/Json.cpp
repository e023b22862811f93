#include "report/coverage/Formats.h"

#include "support/Messages.h"
#include "support/Text.h"

#include "llvm/Support/JSON.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace warpheat {

static constexpr unsigned Version = 1;

static json::Value toJSON(const Span &Where) {
  return {Where.Start.Line, Where.Start.Column, Where.End.Line,
          Where.End.Column};
}

static void printSummary(json::OStream &Out, const Summary &Sum) {
  constexpr const char *Keys[] = {"lines", "regions", "functions", "branches",
                                  "mcdc"};
  Out.attributeObject("summary", [&] {
    for (const auto [Key, Share] : zip_equal(Keys, Sum))
      Out.attribute(Key, json::Object{{"covered", Share.Covered},
                                      {"total", Share.Total}});
  });
}

/// Prints an array named \p Key, with the result of \p ToJson for each entry.
static void printArray(json::OStream &Out, StringRef Key, const auto &Entries,
                       auto ToJson) {
  Out.attributeArray(Key, [&] {
    for (const auto &[Where, Entry] : Entries)
      Out.value(ToJson(Where, Entry));
  });
}

static json::Value functionAt(LineColumn Start,
                              const FunctionCoverage &Function) {
  json::Array Instantiations;
  for (const auto &[Name, Instance] : Function.Instantiations)
    Instantiations.push_back(json::Object{{"symbol", validUtf8(Name)},
                                          {"name", validUtf8(demangle(Name))},
                                          {"count", Instance.Count}});
  return json::Object{{"line", Start.Line},
                      {"count", Function.Count},
                      {"kernel", Function.IsKernel},
                      {"instantiations", std::move(Instantiations)}};
}

static void printSide(json::OStream &Out, const CodeCounts &Code) {
  printSummary(Out, Code.summary());
  printArray(Out, "lines", Code.Lines, [](unsigned Line, uint64_t Count) {
    return json::Object{{"line", Line}, {"count", Count}};
  });
  printArray(Out, "regions", Code.Regions, [](Span Where, uint64_t Count) {
    return json::Object{{"span", toJSON(Where)}, {"count", Count}};
  });
  printArray(Out, "functions", Code.Functions, functionAt);
  printArray(
      Out, "branches", Code.Branches, [](Span Where, BranchCounts Counts) {
        return json::Object{
            {"span", toJSON(Where)}, {"true", Counts[0]}, {"false", Counts[1]}};
      });
  printArray(Out, "decisions", Code.Decisions,
             [](Span Where, const std::vector<std::optional<bool>> &Covered) {
               return json::Object{{"span", toJSON(Where)},
                                   {"conditions", json::Array(Covered)}};
             });
}

void printJson(raw_ostream &Stream, const CoverageReport &Report) {
  json::OStream Out(Stream);
  Out.object([&] {
    Out.attribute("version", Version);
    printSummary(Out, Report.summary());
    Out.attributeArray("files", [&] {
      for (const auto &[Path, File] : Report.Files) {
        Out.objectBegin();
        Out.attribute("path", validUtf8(Path));
        if (!File.Stale.empty())
          Out.attribute("stale", File.Stale);
        Out.attributeObject("host", [&] { printSide(Out, File.Host); });
        Out.attributeObject("device", [&] { printSide(Out, File.Device); });
        printArray(Out, "divergence", File.Warps,
                   [](LineColumn Where, const Divergence &Warps) {
                     return json::Object{{"line", Where.Line},
                                         {"column", Where.Column},
                                         {"visits", Warps.Visits},
                                         {"splits", Warps.Splits},
                                         {"lanes", Warps.Lanes}};
                   });
        Out.objectEnd();
      }
    });
    Out.attributeArray("left_out", [&] {
      for (const auto &[Path, Side, Reason] : Report.LeftOut)
        Out.value(json::Object{{"path", validUtf8(Path)},
                               {"side", Side},
                               {"reason", validUtf8(Reason)}});
    });
  });
  Stream << '\n';
}

static bool isWarpheatJson(StringRef Text) {
  constexpr size_t HeadBytes = 64;
  return Regex(R"(^\{"version":[0-9]+,"summary":\{"lines":\{"covered":)")
      .match(Text.take_front(HeadBytes));
}

const OutputKind JsonKind = {"a JSON coverage report", isWarpheatJson};

} // namespace warpheat

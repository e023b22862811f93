#include "report/coverage/Markers.h"

#include "support/Files.h"
#include "support/Messages.h"

#include "llvm/ADT/Sequence.h"

using namespace llvm;

namespace warpheat {
namespace {

/// Reads the markers of one kind: those for lines, or those for branches.
struct Sections {
  StringLiteral Prefix;
  DenseSet<unsigned> &Excluded;
  /// The first line of the open section, or zero if none is open.
  unsigned Start = 0;

  void read(StringRef Marker, unsigned Line) {
    if (!Marker.consume_front(Prefix))
      return;
    if (Marker == "LINE")
      Excluded.insert(Line);
    else if (Marker == "START" && Start == 0)
      Start = Line;
    else if (Marker == "STOP" && Start != 0)
      Excluded.insert_range(seq(std::exchange(Start, 0), Line));
  }
};

} // namespace

/// Returns what follows the prefix of each marker, such as "BR_LINE".
static SmallVector<StringRef> markersIn(StringRef Comment) {
  SmallVector<StringRef> Suffixes;
  while (Comment.contains("_EXCL_")) {
    const auto [Before, After] = Comment.split("_EXCL_");
    if (Before.ends_with("LCOV") || Before.ends_with("GCOV") ||
        Before.ends_with("GCOVR"))
      Suffixes.push_back(After.take_while(
          [](char Byte) { return isUpper(Byte) || Byte == '_'; }));
    Comment = After;
  }
  return Suffixes;
}

/// Excludes the function whose definition starts on \p Line. With Clang a
/// function starts at its brace, so this finds the first function that starts
/// by the end of the signature.
static void excludeFunction(unsigned Line, const SourceText &Source,
                            const FileCoverage &File,
                            DenseSet<unsigned> &Excluded) {
  unsigned HeadEnd = Line;
  while (HeadEnd < Source.numLines() &&
         Source.line(HeadEnd).only(Syntax::Plain).find_first_of("{;") ==
             std::string::npos)
    ++HeadEnd;
  for (const CodeCounts *Side : {&File.Host, &File.Device})
    if (const auto Next = Side->Functions.lower_bound({Line, 0});
        Next != Side->Functions.end() && Next->first.Line <= HeadEnd)
      Excluded.insert_range(seq_inclusive(
          Line, std::clamp(Next->second.LastLine, Line, Source.numLines())));
}

Markers findMarkers(StringRef Path, const SourceText &Source,
                    const FileCoverage &File) {
  Markers Excluded;
  Sections Kinds[] = {{"", Excluded.Lines}, {"BR_", Excluded.Branches}};
  for (unsigned Line = 1; Line <= Source.numLines(); ++Line) {
    const std::string Comment = Source.line(Line).only(Syntax::Comment);
    for (const StringRef Marker : markersIn(Comment)) {
      for (Sections &Kind : Kinds)
        Kind.read(Marker, Line);
      if (Marker == "FUNCTION")
        excludeFunction(Line, Source, File, Excluded.Lines);
    }
  }
  // An unclosed section is ignored, since excluding the rest of the file would
  // raise its coverage by mistake.
  for (const Sections &Kind : Kinds)
    if (Kind.Start != 0)
      say("{0}:{1}: this EXCL_{2}START marker has no EXCL_{2}STOP after it, "
          "and so leaves nothing out",
          shortPath(Path), Kind.Start, Kind.Prefix);
  return Excluded;
}

} // namespace warpheat

#include "launcher/nvcc/Preprocessed.h"

#include "support/Files.h"
#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace llvm;

namespace warpheat {

namespace {

struct LineMarker {
  std::string Path;
  /// The number of the line that follows.
  unsigned Line = 0;
  /// The marker starts an included file. Only then does IsSystem describe the
  /// file, since GCC also sets it for the expansion of a system header's macro.
  bool EntersFile = false;
  bool IsSystem = false;

  static std::optional<LineMarker> parse(StringRef Text);
};

} // namespace

std::optional<LineMarker> LineMarker::parse(StringRef Text) {
  unsigned Line = 0;
  if (!Text.consume_front("# ") || Text.consumeInteger(10, Line) ||
      !Text.starts_with(" \""))
    return std::nullopt;
  const StringRef Flags = Text.rsplit('"').second;
  return LineMarker{unquoted(Text), Line, Flags.contains('1'),
                    Flags.contains('3')};
}

std::vector<IncludedFile> includedFiles(StringRef Preprocessed) {
  std::vector<IncludedFile> Files;
  StringSet<> Seen;
  for (const StringRef Line : split(Preprocessed, '\n'))
    if (const std::optional<LineMarker> Marker = LineMarker::parse(Line);
        Marker && (Marker->EntersFile || Files.empty()) &&
        !Marker->Path.starts_with('<') && Seen.insert(Marker->Path).second)
      Files.push_back({Marker->Path, Marker->IsSystem});
  return Files;
}

SourceLineSet headsOfForcedInlines(StringRef Preprocessed) {
  SourceLineSet Heads;
  LineMarker Position;
  bool IsInHead = false;
  for (StringRef Line : split(Preprocessed, '\n')) {
    if (std::optional<LineMarker> Next = LineMarker::parse(Line)) {
      Position = std::move(*Next);
      continue;
    }
    if (const size_t Last = Line.rfind("always_inline");
        Last != StringRef::npos) {
      IsInHead = true;
      Line = Line.substr(Last);
    }
    if (IsInHead)
      Heads.emplace(normalPath(Position.Path), Position.Line);
    IsInHead = IsInHead && Line.find_first_of("{;") == StringRef::npos;
    ++Position.Line;
  }
  return Heads;
}

bool isInToolkit(StringRef Path, StringRef Toolkit) {
  return !Toolkit.empty() && Path.consume_front(Toolkit) &&
         Path.starts_with('/');
}

} // namespace warpheat

#include "launcher/nvcc/Preprocessed.h"

#include "support/Files.h"
#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace llvm;

namespace warpheat {

namespace {

struct Marker {
  std::string Path;
  /// The number of the line that follows.
  unsigned Line = 0;
  /// Only then does IsSystem tell of the file. Elsewhere GCC also sets it for
  /// the text of a system's macro.
  bool Enters = false;
  bool IsSystem = false;

  static std::optional<Marker> parse(StringRef Text);
};

} // namespace

std::optional<Marker> Marker::parse(StringRef Text) {
  unsigned Line = 0;
  if (!Text.consume_front("# ") || Text.consumeInteger(10, Line) ||
      !Text.starts_with(" \""))
    return std::nullopt;
  const StringRef Flags = Text.rsplit('"').second;
  return Marker{unquoted(Text), Line, Flags.contains('1'), Flags.contains('3')};
}

std::vector<IncludedFile> includedFiles(StringRef Preprocessed) {
  std::vector<IncludedFile> Files;
  StringSet<> Seen;
  for (const StringRef Line : split(Preprocessed, '\n'))
    if (const std::optional<Marker> At = Marker::parse(Line);
        At && (At->Enters || Files.empty()) && !At->Path.starts_with('<') &&
        Seen.insert(At->Path).second)
      Files.push_back({At->Path, At->IsSystem});
  return Files;
}

SourceLineSet headsOfForcedInlines(StringRef Preprocessed) {
  SourceLineSet Heads;
  Marker At;
  bool IsInHead = false;
  for (StringRef Line : split(Preprocessed, '\n')) {
    if (std::optional<Marker> Next = Marker::parse(Line)) {
      At = std::move(*Next);
      continue;
    }
    if (const size_t Last = Line.rfind("always_inline");
        Last != StringRef::npos) {
      IsInHead = true;
      Line = Line.substr(Last);
    }
    if (IsInHead)
      Heads.emplace(normalPath(At.Path), At.Line);
    IsInHead = IsInHead && Line.find_first_of("{;") == StringRef::npos;
    ++At.Line;
  }
  return Heads;
}

bool isInToolkit(StringRef Path, StringRef Toolkit) {
  return !Toolkit.empty() && Path.consume_front(Toolkit) &&
         Path.starts_with('/');
}

} // namespace warpheat

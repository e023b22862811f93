// Two compilers never give the same tokens, since assert, NULL and __global__
// are their own. But a user's file means the same to both if both take the same
// way through its #if lines. So each output is reduced to the stretches between
// those lines that it has text or a definition from.

#include "launcher/nvcc/Preprocessed.h"

#include "support/Files.h"
#include "support/Messages.h"
#include "support/Text.h"

#include "llvm/ADT/StringMap.h"

using namespace llvm;

namespace warpheat {

namespace {

struct Marker {
  unsigned Line = 0;
  std::string Path;
  /// Only then does IsSystem tell of the file. Elsewhere GCC also sets it for
  /// the text of a system's macro.
  bool Enters = false;
  bool IsSystem = false;

  static std::optional<Marker> parse(StringRef Text);
};

/// Where the stretches of one file start.
struct SourceFile {
  std::string Path;
  bool IsUsers = false;
  std::vector<unsigned> Starts;
  /// Lines whose meaning depends on the compiler, with no #if.
  std::vector<unsigned> Unportable;
};

struct Stretch {
  std::string Path;
  unsigned Start = 0;
  bool Unportable = false;

  bool operator==(const Stretch &) const = default;
};

} // namespace

std::optional<Marker> Marker::parse(StringRef Text) {
  unsigned Line = 0;
  if (!Text.consume_front("# ") || Text.consumeInteger(10, Line) ||
      !Text.starts_with(" \""))
    return std::nullopt;
  const StringRef Flags = Text.rsplit('"').second;
  return Marker{Line, unquoted(Text), Flags.contains('1'), Flags.contains('3')};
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

bool isInToolkit(StringRef Path, StringRef Toolkit) {
  return !Toolkit.empty() && Path.consume_front(Toolkit) &&
         Path.starts_with('/');
}

static SourceFile readSource(const Marker &First, StringRef Toolkit) {
  SourceFile File = {.Path = normalPath(First.Path), .Starts = {1}};
  File.IsUsers = !First.IsSystem && !First.Path.starts_with('<') &&
                 !isInToolkit(File.Path, Toolkit);
  if (!File.IsUsers)
    return File;
  // After #line, there may be no such file.
  const std::string Text = expectedToOptional(readFile(File.Path)).value_or("");
  unsigned Number = 0;
  bool Continues = false;
  for (StringRef Line : split(Text, '\n')) {
    ++Number;
    Line = Line.trim();
    const bool IsDirective = Line.consume_front("#") || Continues;
    Continues = IsDirective && Line.ends_with('\\');
    Line = Line.ltrim();
    if ((!IsDirective || Line.starts_with("define")) &&
        (Line.contains("__GNUC") || Line.contains("long double")))
      File.Unportable.push_back(Number);
    if (IsDirective && (Line.starts_with("if") || Line.starts_with("el") ||
                        Line.starts_with("endif")))
      File.Starts.push_back(Number);
  }
  return File;
}

/// Other pragmas are hints, which code often gives to one compiler only.
static bool hasMeaning(StringRef Line) {
  Line = Line.trim();
  return Line.consume_front("#pragma") ? Line.ltrim().starts_with("pack")
                                       : !Line.empty();
}

static std::vector<Stretch> stretchesOf(StringRef Preprocessed,
                                        StringRef Toolkit,
                                        StringMap<SourceFile> &Files) {
  std::vector<Stretch> Taken;
  const SourceFile *File = nullptr;
  unsigned Next = 0;
  for (const StringRef Line : split(Preprocessed, '\n')) {
    if (const std::optional<Marker> At = Marker::parse(Line)) {
      const auto [Known, IsNew] = Files.try_emplace(normalPath(At->Path));
      if (IsNew)
        Known->second = readSource(*At, Toolkit);
      File = &Known->second;
      Next = At->Line;
      continue;
    }
    const unsigned Number = std::max(Next++, 1U);
    if (!File || !File->IsUsers || !hasMeaning(Line))
      continue;
    const bool Unportable = binary_search(File->Unportable, Number);
    const Stretch Own = {
        File->Path, Unportable ? Number : upper_bound(File->Starts, Number)[-1],
        Unportable};
    if (Taken.empty() || Taken.back() != Own)
      Taken.push_back(Own);
  }
  return Taken;
}

std::string firstDifference(StringRef One, StringRef Other, StringRef Toolkit) {
  StringMap<SourceFile> Files;
  const std::vector<Stretch> Left = stretchesOf(One, Toolkit, Files);
  const std::vector<Stretch> Right = stretchesOf(Other, Toolkit, Files);
  const auto [InLeft, InRight] = std::ranges::mismatch(
      Left, Right, [](const Stretch &A, const Stretch &B) {
        return A == B && !A.Unportable;
      });
  if (InLeft == Left.end() && InRight == Right.end())
    return "";
  const bool LeftIsFirst =
      InRight == Right.end() ||
      (InLeft != Left.end() &&
       (InLeft->Path != InRight->Path || InLeft->Start < InRight->Start));
  const Stretch &First = LeftIsFirst ? *InLeft : *InRight;
  return formatv("{0}:{1}", shortPath(First.Path), First.Start);
}

} // namespace warpheat

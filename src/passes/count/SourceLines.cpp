#include "passes/count/SourceLines.h"

#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace warpheat {

/// Returns how many nested loops an OpenMP directive applies to.
static unsigned loopsOf(StringRef Directive) {
  static const Regex LoopDirective(
      "^#[[:space:]]*pragma[[:space:]]+omp(.*[[:space:]]|[[:space:]])"
      "(for|distribute|simd|loop|taskloop)([[:space:]]|$)");
  if (!LoopDirective.match(Directive))
    return 0;
  unsigned Loops = 1;
  Directive.split("collapse").second.ltrim(" (").consumeInteger(10, Loops);
  return Loops;
}

/// Returns the length of the `for (...)` at the start of \p Code, or zero.
static size_t headerLength(StringRef Code) {
  if (!Code.starts_with("for") || !Code.drop_front(3).ltrim().starts_with("("))
    return 0;
  int Depth = 0;
  for (const auto [Index, Letter] : enumerate(Code)) {
    Depth += Letter == '(' ? 1 : 0;
    if (Letter == ')' && --Depth == 0)
      return Index + 1;
  }
  return 0;
}

SourceLines::SourceLines(const std::string &Path)
    : Text(expectedToOptional(readFile(Path)).value_or("")) {
  auto Blank = [&](StringRef Part) {
    const auto Start = Text.begin() + (Part.data() - Text.data());
    std::replace_if(
        Start, Start + static_cast<ptrdiff_t>(Part.size()),
        [](char Letter) { return Letter != '\n'; }, ' ');
  };
  unsigned Loops = 0;
  for (StringRef Rest = Text; !(Rest = Rest.ltrim(" \t\r\n{")).empty();) {
    size_t Length = Rest.find('\n');
    if (Rest.starts_with("#")) {
      while (Length != StringRef::npos &&
             Rest.take_front(Length).rtrim('\r').ends_with("\\"))
        Length = Rest.find('\n', Length + 1);
      Loops = std::max(Loops, loopsOf(Rest.take_front(Length)));
      Blank(Rest.take_front(Length));
    } else if (const size_t Header = Loops != 0 ? headerLength(Rest) : 0) {
      --Loops;
      Blank(Rest.take_front(Length = Header));
    } else if (!Rest.starts_with("//")) {
      Loops = 0;
    }
    Rest = Rest.substr(Length);
  }
  for (const StringRef Line : split(Text, '\n'))
    Lines.push_back(Line.rtrim());
}

} // namespace warpheat

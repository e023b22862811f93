#include "support/SourceText.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace llvm;

namespace warpheat {

static constexpr StringLiteral ByteOrderMark = "\uFEFF";

static bool isKeyword(StringRef Word) {
  static const StringSet<> Keywords(
      from_range,
      split("__constant__ __device__ __forceinline__ __global__ __host__ "
            "__managed__ __noinline__ __restrict__ __shared__ alignas alignof "
            "asm auto bool break case catch char class concept const "
            "const_cast consteval constexpr constinit continue decltype "
            "default delete do double dynamic_cast else enum explicit extern "
            "false float for friend goto if inline int long mutable namespace "
            "new noexcept nullptr operator private protected public "
            "reinterpret_cast requires return short signed sizeof static "
            "static_assert static_cast struct switch template this throw true "
            "try typedef typename union unsigned using virtual void volatile "
            "while",
            ' '));
  return Keywords.contains(Word);
}

static bool isLineEnd(char Byte) { return Byte == '\r' || Byte == '\n'; }

bool isIdentifierByte(char Byte) {
  return isAlnum(Byte) || Byte == '_' || !isASCII(Byte);
}

/// Returns the length of the escape sequence at the start of \p Text, including
/// its backslash.
static size_t escapeLength(StringRef Text) {
  return Text.starts_with("\\\r\n") ? 3 : 2;
}

/// Returns the length through the closing \p Quote, or up to the line's end if
/// that comes first. A backslash escapes either.
static size_t lengthUpTo(StringRef Text, std::optional<char> Quote) {
  size_t Length = 1;
  while (Length < Text.size() && !isLineEnd(Text[Length])) {
    if (Text[Length] == Quote)
      return Length + 1;
    // In a comment, a backslash cannot escape another.
    const bool Escapes = Text[Length] == '\\' &&
                         (Quote || !Text.substr(Length).starts_with("\\\\"));
    Length += Escapes ? escapeLength(Text.substr(Length)) : 1;
  }
  return Length;
}

static size_t lengthThrough(StringRef Text, StringRef End, size_t From) {
  return std::min(Text.find(End, From), Text.size()) + End.size();
}

static size_t numberLength(StringRef Text) {
  size_t Length = 1;
  for (; Length < Text.size(); ++Length) {
    const char Byte = Text[Length];
    const bool IsExponentSign = (Byte == '+' || Byte == '-') &&
                                StringRef("eEpP").contains(Text[Length - 1]);
    if (!isAlnum(Byte) && Byte != '.' && Byte != '\'' && !IsExponentSign)
      break;
  }
  return Length;
}

/// Returns the kind and length of the first token. The length may exceed the
/// text's if the token is not closed.
static std::pair<Syntax, size_t> firstToken(StringRef Text) {
  const char First = Text.front();
  if (Text.starts_with("\\\n") || Text.starts_with("\\\r"))
    return {Syntax::Blank, escapeLength(Text)};
  if (isSpace(First))
    return {Syntax::Blank, 1};
  if (Text.starts_with("//"))
    return {Syntax::Comment, lengthUpTo(Text, std::nullopt)};
  if (Text.starts_with("/*"))
    return {Syntax::Comment, lengthThrough(Text, "*/", 2)};
  if (First == '"' || First == '\'')
    return {Syntax::Literal, lengthUpTo(Text, First)};
  if (isDigit(First))
    return {Syntax::Literal, numberLength(Text)};
  const StringRef Name = Text.take_while(isIdentifierByte);
  if (StringRef Rest = Text.substr(Name.size());
      is_contained({"R", "LR", "uR", "UR", "u8R"}, Name) &&
      Rest.consume_front("\"")) {
    constexpr size_t LongestDelimiter = 16;
    const StringRef Delimiter =
        Rest.take_front(LongestDelimiter).split('(').first;
    return {Syntax::Literal,
            lengthThrough(Text, (")" + Delimiter + "\"").str(), Name.size())};
  }
  return {isKeyword(Name) ? Syntax::Keyword : Syntax::Plain,
          std::max<size_t>(Name.size(), 1)};
}

static std::pair<Syntax, size_t> firstPythonToken(StringRef Text) {
  static const StringSet<> Keywords(
      from_range,
      split("False None True and as assert async await break class continue "
            "def del elif else except finally for from global if import in is "
            "lambda nonlocal not or pass raise return try while with yield",
            ' '));
  if (Text.starts_with("#"))
    return {Syntax::Comment, Text.take_until(isLineEnd).size()};
  if (Text.starts_with("/"))
    return {Syntax::Plain, 1};
  if (const StringRef Quotes = Text.take_front(3);
      Quotes == R"(""")" || Quotes == "'''") {
    size_t Length = Quotes.size();
    while (Length < Text.size() && !Text.substr(Length).starts_with(Quotes))
      Length += Text[Length] == '\\' ? 2 : 1;
    return {Syntax::Literal, Length + Quotes.size()};
  }
  if (const StringRef Name = Text.take_while(isIdentifierByte);
      !Name.empty() && !isDigit(Name.front()))
    return {Keywords.contains(Name) ? Syntax::Keyword : Syntax::Plain,
            Name.size()};
  return firstToken(Text);
}

static std::vector<Syntax> classify(StringRef Text, bool IsPython) {
  std::vector<Syntax> Kinds;
  if (Text.consume_front(ByteOrderMark))
    Kinds.resize(ByteOrderMark.size(), Syntax::Blank);
  bool StartsLine = true;
  bool InDirective = false;
  while (!Text.empty()) {
    auto [Kind, Length] = IsPython ? firstPythonToken(Text) : firstToken(Text);
    const StringRef Token = Text.take_front(Length);
    if (isLineEnd(Token.front())) {
      StartsLine = true;
      InDirective = false;
    } else if (Kind != Syntax::Blank && Kind != Syntax::Comment) {
      InDirective |= std::exchange(StartsLine, false) && Token == "#";
      if (InDirective)
        Kind = Syntax::Directive;
      InDirective &= Token != "define";
    }
    Kinds.insert(Kinds.end(), Token.size(), Kind);
    Text = Text.substr(Length);
  }
  return Kinds;
}

bool SourceLine::hasCode() const {
  return any_of(Kinds, [](Syntax Kind) { return Kind >= Syntax::Keyword; });
}

std::string SourceLine::code() const {
  std::string Code = Text.str();
  for (auto [Byte, Kind] : zip_equal(Code, Kinds))
    if (Kind < Syntax::Keyword)
      Byte = ' ';
  Code.resize(StringRef(Code).rtrim().size());
  return Code;
}

std::string SourceLine::only(Syntax Kind) const {
  std::string Bytes;
  for (const auto [Byte, KindOfByte] : zip_equal(Text, Kinds))
    if (KindOfByte == Kind)
      Bytes += Byte;
  return Bytes;
}

SourceText::SourceText(StringRef Text, StringRef Path)
    : Kinds(classify(Text, Path.ends_with(".py"))) {
  // Clang treats a lone "\r" as the end of a line too.
  for (size_t Start = 0; Start < Text.size();) {
    const StringRef Line = Text.substr(Start).take_until(isLineEnd);
    Lines.push_back({Line, ArrayRef(Kinds).slice(Start, Line.size())});
    Start += Line.size();
    Start += Text.substr(Start).starts_with("\r\n") ? 2 : 1;
  }
}

} // namespace warpheat

#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace warpheat {

std::string validUtf8(StringRef Bytes) {
  return json::isUTF8(Bytes) ? Bytes.str() : json::fixUTF8(Bytes);
}

size_t stringLength(StringRef Text) {
  size_t End = 1;
  while (End < Text.size() && Text[End] != '"' && Text[End] != '\n')
    End += Text[End] == '\\' ? 2 : 1;
  return std::min(End + 1, Text.size());
}

std::string cLiteral(StringRef Text) {
  std::string Escaped;
  raw_string_ostream Out(Escaped);
  for (const unsigned char Byte : Text)
    if (isAlnum(static_cast<char>(Byte)) || Byte == '_')
      Out << Byte;
    else
      Out << format("\\%03o", Byte);
  return '"' + Escaped + '"';
}

std::string withoutComments(StringRef Source) {
  std::string Blanked = Source.str();
  for (size_t At = 0; (At = Source.find_first_of("\"/", At)) < Source.size();) {
    const StringRef Rest = Source.substr(At);
    if (!Rest.starts_with("//") && !Rest.starts_with("/*")) {
      At += Rest.front() == '"' ? stringLength(Rest) : 1;
      continue;
    }
    const size_t Length = Rest[1] == '/'
                              ? Rest.find('\n')
                              : SaturatingAdd<size_t>(Rest.find("*/", 2), 2);
    for (const char Letter : Rest.take_front(Length))
      Blanked[At++] = Letter == '\n' ? '\n' : ' ';
  }
  return Blanked;
}

std::string unquoted(StringRef Text) {
  std::string Plain;
  for (Text = Text.split('"').second; !Text.empty() && Text.front() != '"';) {
    unsigned Code = 0;
    const bool Escaped = Text.consume_front("\\") && !Text.empty();
    if (Escaped && Text.size() > 2 && to_integer(Text.take_front(3), Code, 8)) {
      Plain += static_cast<char>(Code);
      Text = Text.substr(3);
      continue;
    }
    Plain += Text.take_front();
    Text = Text.substr(1);
  }
  return Plain;
}

} // namespace warpheat

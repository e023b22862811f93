#include "report/Markup.h"

#include "support/Text.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace warpheat {

std::string escaped(StringRef Bytes) {
  std::string Valid;
  for (const char Byte : validUtf8(Bytes)) {
    if (static_cast<unsigned char>(Byte) < ' ' && Byte != '\t' && Byte != '\n')
      Valid += "\uFFFD";
    else
      Valid += Byte;
  }
  std::string Text;
  raw_string_ostream Out(Text);
  printHTMLEscaped(Valid, Out);
  return Text;
}

} // namespace warpheat

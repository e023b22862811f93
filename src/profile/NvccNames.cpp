#include "profile/NvccNames.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace warpheat {

/// Such a part is its length, \p Marker, and then as in "1751c1ad_4_a_cu_main":
/// a hash, the file's name with its length, and more. The name before it may
/// end with a digit, so its length is the shortest that can hold all that.
static std::string withoutIds(StringRef Symbol, StringRef Marker,
                              StringRef Replacement) {
  constexpr size_t HashAndLine = 9;
  std::string Kept;
  for (size_t At = 0; (At = Symbol.find(Marker)) != StringRef::npos;) {
    size_t Least = 0;
    const bool HasId = !Symbol.substr(At + Marker.size() + HashAndLine)
                            .consumeInteger(10, Least);
    Least += Marker.size() + HashAndLine;
    size_t Start = At;
    size_t Length = 0;
    while (HasId && Length <= Least && Start > 0 && isDigit(Symbol[Start - 1]))
      to_integer(Symbol.slice(--Start, At), Length, 10);
    if (Length > Least) {
      Kept += (Symbol.take_front(Start) + Replacement).str();
      Symbol = Symbol.substr(At + Length);
    } else {
      Kept += Symbol.take_front(At + 1);
      Symbol = Symbol.substr(At + 1);
    }
  }
  return Kept += Symbol;
}

std::string stableName(StringRef Symbol) {
  // In relocatable code: __nv_static_LENGTH_ID_SYMBOL.
  size_t Length = 0;
  if (StringRef Rest = Symbol;
      Rest.consume_front("__nv_static_") && !Rest.consumeInteger(10, Length))
    Symbol = Rest.substr(Length + 2);
  return withoutIds(withoutIds(Symbol, "_GLOBAL__N__", "12_GLOBAL__N_1"),
                    "_INTERNAL_", "9_INTERNAL");
}

} // namespace warpheat

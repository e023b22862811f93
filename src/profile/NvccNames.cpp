#include "profile/NvccNames.h"

#include <algorithm>
#include <cctype>
#include <charconv>

namespace warpheat {

static std::string_view after(std::string_view Text, size_t Count) {
  return Text.substr(std::min(Count, Text.size()));
}

/// Removes a number from the start of \p Text. Returns false if there is none.
static bool consumeNumber(std::string_view &Text, size_t &Number) {
  const auto [End, Failure] = std::from_chars(Text.begin(), Text.end(), Number);
  Text = {End, Text.end()};
  return Failure == std::errc();
}

/// Replaces each part of \p Symbol that holds a file's ID. Such a part consists
/// of its length, \p Marker, and text like "1751c1ad_4_a_cu_main": a hash, the
/// file's name with its length, and more. The preceding name may end with a
/// digit, so the part's length is the shortest run of digits that is large
/// enough.
static std::string withoutIds(std::string_view Symbol, std::string_view Marker,
                              std::string_view Replacement) {
  constexpr size_t HashAndUnderscore = 9;
  std::string Result;
  for (size_t At = 0; (At = Symbol.find(Marker)) != std::string_view::npos;) {
    size_t MinLength = 0;
    std::string_view Rest =
        after(Symbol, At + Marker.size() + HashAndUnderscore);
    const bool HasId = consumeNumber(Rest, MinLength);
    MinLength += Marker.size() + HashAndUnderscore;
    size_t Start = At;
    size_t Length = 0;
    while (HasId && Length <= MinLength && Start > 0 &&
           std::isdigit(static_cast<unsigned char>(Symbol[Start - 1]))) {
      std::string_view Digits = Symbol.substr(--Start);
      consumeNumber(Digits, Length);
    }
    if (Length > MinLength) {
      Result.append(Symbol, 0, Start).append(Replacement);
      Symbol = after(after(Symbol, At), Length);
    } else {
      Result.append(Symbol, 0, At + 1);
      Symbol = after(Symbol, At + 1);
    }
  }
  return Result += Symbol;
}

/// Numba puts two ABI tags after a function's name, as in "B2v7B96cw51...": the
/// number of functions that it had compiled by then, and its compiler's flags.
static std::string withoutNumbaTags(std::string_view Symbol) {
  auto ConsumeTag = [](std::string_view &Text, std::string_view Start) {
    size_t Length = 0;
    if (!Text.starts_with('B'))
      return false;
    Text.remove_prefix(1);
    if (!consumeNumber(Text, Length) || !Text.starts_with(Start))
      return false;
    Text = after(Text, Length);
    return true;
  };
  for (size_t At = 0; (At = Symbol.find('B', At)) != std::string_view::npos;
       ++At)
    if (std::string_view Rest = after(Symbol, At);
        ConsumeTag(Rest, "v") && ConsumeTag(Rest, "cw"))
      return std::string(Symbol.substr(0, At)).append(Rest);
  return std::string(Symbol);
}

std::string stableName(std::string_view Symbol) {
  // In relocatable code: __nv_static_LENGTH_ID_SYMBOL.
  constexpr std::string_view Static = "__nv_static_";
  size_t Length = 0;
  if (std::string_view Rest = after(Symbol, Static.size());
      Symbol.starts_with(Static) && consumeNumber(Rest, Length))
    Symbol = after(Rest, Length + 2);
  return withoutIds(
      withoutIds(withoutNumbaTags(Symbol), "_GLOBAL__N__", "12_GLOBAL__N_1"),
      "_INTERNAL_", "9_INTERNAL");
}

} // namespace warpheat

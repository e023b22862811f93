#include "ptx/Operation.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace warpheat::ptx {

SmallVector<StringRef> splitOperands(StringRef Text) {
  SmallVector<StringRef> Operands;
  size_t Start = 0;
  int Depth = 0;
  for (const auto [Index, Letter] : enumerate(Text)) {
    Depth += Letter == '{' || Letter == '[' || Letter == '(' ? 1 : 0;
    Depth -= Letter == '}' || Letter == ']' || Letter == ')' ? 1 : 0;
    if (Letter == ',' && Depth == 0)
      Operands.push_back(
          Text.slice(std::exchange(Start, Index + 1), Index).trim());
  }
  if (const StringRef Last = Text.substr(Start).trim(); !Last.empty())
    Operands.push_back(Last);
  return Operands;
}

std::pair<StringRef, StringRef> splitOffset(StringRef Text) {
  Text = Text.trim();
  if (Text.empty() || isDigit(Text.front()))
    return {"", Text};
  const StringRef Name = Text.take_while([](char Letter) {
    return isAlnum(Letter) || StringRef("_$%").contains(Letter);
  });
  return {Name, Text.substr(Name.size()).ltrim()};
}

Operation Operation::of(const Statement &Parsed) {
  Operation Result;
  Parsed.Name.split(Result.Modifiers, '.', -1, /*KeepEmpty=*/false);
  // Spaces may come before any modifier, as in ".reg .b32".
  StringRef Rest = Parsed.Operands;
  while (Rest.size() > 1 && Rest.front() == '.' && isAlpha(Rest[1])) {
    const StringRef More = Rest.take_while([](char Letter) {
      return isAlnum(Letter) || StringRef("_.:").contains(Letter);
    });
    More.split(Result.Modifiers, '.', -1, /*KeepEmpty=*/false);
    Rest = Rest.substr(More.size()).ltrim();
  }
  if (!Result.Modifiers.empty()) {
    Result.Opcode = Result.Modifiers.front();
    Result.Modifiers.erase(Result.Modifiers.begin());
  }
  Result.Operands = splitOperands(Rest);
  return Result;
}

std::string Operation::name() const {
  std::string Name = Opcode.str();
  for (const StringRef Modifier : Modifiers)
    (Name += '.') += Modifier;
  return Name;
}

} // namespace warpheat::ptx

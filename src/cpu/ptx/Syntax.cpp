#include "cpu/ptx/Syntax.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace warpheat::cpu::ptx {

SmallVector<StringRef> splitOperands(StringRef Text) {
  SmallVector<StringRef> Operands;
  while (!(Text = Text.ltrim()).empty()) {
    const size_t End =
        Text.find(',', Text.starts_with("{") ? Text.find('}') : 0);
    Operands.push_back(Text.take_front(End).rtrim());
    Text = Text.substr(End).substr(1);
  }
  return Operands;
}

static StringRef takeWord(StringRef &Text) {
  const StringRef Word = Text.take_while(
      [](char C) { return isAlnum(C) || StringRef("_.:").contains(C); });
  Text = Text.substr(Word.size()).ltrim();
  return Word;
}

static Statement parseStatement(StringRef Text) {
  Statement Parsed;
  if (Text.consume_front("@")) {
    std::tie(Parsed.Guard, Text) = getToken(Text);
    Text = Text.ltrim();
  }
  Parsed.Name = takeWord(Text);
  Parsed.Name.split(Parsed.Modifiers, '.', -1, /*KeepEmpty=*/false);
  while (Text.starts_with("."))
    takeWord(Text).split(Parsed.Modifiers, '.', -1, /*KeepEmpty=*/false);
  if (!Parsed.Modifiers.empty()) {
    Parsed.Opcode = Parsed.Modifiers.front();
    Parsed.Modifiers.erase(Parsed.Modifiers.begin());
  }
  Parsed.Operands = splitOperands(Text);
  return Parsed;
}

SmallVector<Statement> parse(StringRef Text) {
  SmallVector<Statement> Statements;
  while (!(Text = Text.ltrim(" \t\r\n;")).empty()) {
    if (Text.starts_with("{") || Text.starts_with("}")) {
      Statements.push_back({.Opcode = Text.take_front()});
      Text = Text.drop_front();
      continue;
    }
    const auto [First, Rest] = Text.split(';');
    Statements.push_back(parseStatement(First));
    Text = Rest;
  }
  return Statements;
}

} // namespace warpheat::cpu::ptx

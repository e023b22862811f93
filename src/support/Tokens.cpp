#include "support/Tokens.h"

#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace warpheat {

bool Token::isName() const {
  return Kind == Syntax::Plain && !Text.empty() &&
         isIdentifierByte(Text.front());
}

static size_t lengthOfFirst(StringRef Text, ArrayRef<Syntax> Kinds) {
  if (Kinds.front() == Syntax::Literal)
    return Kinds.take_while([](Syntax Kind) { return Kind == Syntax::Literal; })
        .size();
  if (isIdentifierByte(Text.front()))
    return Text.take_while(isIdentifierByte).size();
  return is_contained(
             {"&&", "||", "::", "==", "!=", "<=", ">=", "->", "++", "--"},
             Text.take_front(2))
             ? 2
             : 1;
}

/// Returns the operator for a word such as `and`.
static StringRef usualSpelling(StringRef Text) {
  return StringSwitch<StringRef>(Text)
      .Case("and", "&&")
      .Case("or", "||")
      .Case("not", "!")
      .Case("not_eq", "!=")
      .Default(Text);
}

Tokens::Tokens(const SourceText &Source) : All(1) {
  SmallVector<size_t> Open;
  for (unsigned Line = 1; Line <= Source.numLines(); ++Line) {
    const auto [Text, Kinds] = Source.line(Line);
    for (unsigned At = 0; At < Text.size(); ++At) {
      if (Kinds[At] < Syntax::Keyword)
        continue;
      const size_t Length =
          lengthOfFirst(Text.substr(At), Kinds.drop_front(At));
      const Token Next = {usualSpelling(Text.substr(At, Length)), Line, At + 1,
                          Kinds[At]};
      if (Next.isAny({"(", "[", "{"})) {
        Open.push_back(All.size());
      } else if (Next.isAny({")", "]", "}"}) && !Open.empty()) {
        All[Open.back()].ToClose = All.size() - Open.back();
        Open.pop_back();
      }
      All.push_back(Next);
      At += Length - 1;
    }
  }
  All.emplace_back();
}

const Token *Tokens::from(unsigned Line, unsigned Column) const {
  return partition_point(*this, [&](const Token &Next) {
    return std::pair(Next.Line, Next.Column) < std::pair(Line, Column);
  });
}

const Token *findLambdaBody(const Token *Start) {
  // After anything else, a bracket is a subscript, a bound or an attribute.
  if (!Start->is("[") || Start->ToClose == 0 || Start[1].is("[") ||
      !Start[-1].isAny({"=", "(", ",", "{", "}", ";", "?", ":", "+", "|", "<",
                        "!", "||", "return"}))
    return nullptr;
  for (const Token *Next = &Start->closing() + 1;
       !Next->isAny({"", ";", ")", "]", "}", "="}); Next = &Next->closing() + 1)
    if (Next->is("{"))
      return Next->ToClose != 0 ? Next : nullptr;
  return nullptr;
}

} // namespace warpheat

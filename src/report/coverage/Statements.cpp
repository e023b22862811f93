#include "report/coverage/Statements.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace llvm;

namespace warpheat {

/// True if \p First, which starts a line, goes on with the statement that has
/// \p Before. \p Open is the innermost bracket around it, or null. In doubt it
/// does not, as after a macro that may stand for the head of a loop.
static bool continues(const Token *First, ArrayRef<Token> Before,
                      const Token *Open) {
  const Token &Last = First[-1];
  if (Open && !Open->is("{"))
    return !Last.isAny({";", "}"}) || Open[-1].isAny({"for", "if"});
  if (Last.is(":"))
    return any_of(Before, [](const Token &Word) { return Word.is("?"); });
  const std::initializer_list<StringRef> Infix = {
      "?", ":", "&&", "||", "+",  "-",  "/",  "%",  "<", "|",
      "^", ".", "->", "=",  "==", "!=", "<=", ">=", ","};
  if (Last.isAny({";", "{", "}"}))
    return false;
  if (First->isAny({"*", "&", ">"}))
    return Last.isName() || Last.is("]");
  return First->isAny(Infix) || Last.isAny(Infix) ||
         Last.isAny({"*", "&", "return"});
}

/// Macros of other files are known only by their capitals.
static bool isMacro(const Token &Word, const StringSet<> &Defined) {
  if (!Word.isName())
    return false;
  const bool IsCalled = (&Word)[1].is("(");
  const bool IsStatement =
      (&Word)[1].is(";") && (&Word)[-1].isAny({";", "{", "}"});
  return (IsCalled || IsStatement) &&
         (Defined.contains(Word.Text) ||
          (Word.Text.size() > 1 && none_of(Word.Text, isLower)));
}

Statements::Statements(std::string Whole)
    : Text(std::move(Whole)), Source(Text), Code(Source), Depths(1) {
  StringSet<> Macros = {"assert"};
  SmallVector<const Token *> Open;
  for (unsigned Line = 1; Line <= Source.numLines(); ++Line) {
    const std::string Directive = Source.line(Line).only(Syntax::Directive);
    Depths.push_back(Depths.back());
    if (StringRef(Directive).starts_with("#if"))
      ++Depths.back();
    else if (Directive == "#endif" && Depths.back() != 0)
      --Depths.back();

    const ArrayRef<Token> Words = Code.on(Line);
    if (Words.empty())
      continue;
    if (Directive == "#define")
      Macros.insert(Words.front().Text);
    if (!All.empty() && continues(Words.data(), All.back().Code,
                                  Open.empty() ? nullptr : Open.back()))
      All.back().Code = {All.back().Code.begin(), Words.end()};
    else
      All.push_back({.Code = Words});
    // A jump may lead to a label.
    All.back().StartsOnce &=
        !(Words.size() > 1 && Words.data() == All.back().Code.data() &&
          Words[0].isName() && Words[1].is(":"));
    for (const Token &Word : Words) {
      All.back().HidesBranches |= Word.is("switch") || isMacro(Word, Macros);
      All.back().StartsOnce &=
          !Word.isAny({"for", "while", "case", "default", "else"});
      if (Word.ToClose != 0)
        Open.push_back(&Word);
      else if (!Open.empty() && &Open.back()->closing() == &Word)
        Open.pop_back();
    }
  }
  for (Statement &Next : All)
    Next.Conditions = findConditions(Next.Code);
}

const Statement *Statements::at(unsigned Line) const {
  const auto Found = partition_point(
      All, [&](const Statement &Next) { return Next.lastLine() < Line; });
  return Found != All.end() && Found->firstLine() <= Line ? &*Found : nullptr;
}

} // namespace warpheat

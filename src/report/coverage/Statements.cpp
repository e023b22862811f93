#include "report/coverage/Statements.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace llvm;

namespace warpheat {

/// Returns true if \p First, which starts a line, continues the statement whose
/// tokens so far are \p Before. \p Open is the innermost enclosing bracket, or
/// null. Doubtful cases return false, as after a macro that may expand to the
/// head of a loop.
static bool continues(const Token *First, ArrayRef<Token> Before,
                      const Token *Open) {
  const Token &Last = First[-1];
  if (Open && !Open->is("{"))
    return !Last.isAny({";", "}"}) || Open[-1].isAny({"for", "if"});
  if (Last.is(":"))
    return any_of(Before, [](const Token &Tok) { return Tok.is("?"); });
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

/// A macro that is defined in another file is recognized only by its upper-case
/// name.
static bool isMacro(const Token &Tok, const StringSet<> &Defined) {
  if (!Tok.isName())
    return false;
  const bool IsCalled = (&Tok)[1].is("(");
  const bool IsStatement =
      (&Tok)[1].is(";") && (&Tok)[-1].isAny({";", "{", "}"});
  return (IsCalled || IsStatement) &&
         (Defined.contains(Tok.Text) ||
          (Tok.Text.size() > 1 && none_of(Tok.Text, isLower)));
}

Statements::Statements(std::string Contents)
    : Text(std::move(Contents)), Source(Text), Code(Source), Depths(1) {
  StringSet<> Macros = {"assert"};
  SmallVector<const Token *> Open;
  for (unsigned Line = 1; Line <= Source.numLines(); ++Line) {
    const std::string Directive = Source.line(Line).only(Syntax::Directive);
    Depths.push_back(Depths.back());
    if (StringRef(Directive).starts_with("#if"))
      ++Depths.back();
    else if (Directive == "#endif" && Depths.back() != 0)
      --Depths.back();

    const ArrayRef<Token> LineTokens = Code.on(Line);
    if (LineTokens.empty())
      continue;
    if (Directive == "#define")
      Macros.insert(LineTokens.front().Text);
    if (!All.empty() && continues(LineTokens.data(), All.back().Code,
                                  Open.empty() ? nullptr : Open.back()))
      All.back().Code = {All.back().Code.begin(), LineTokens.end()};
    else
      All.push_back({.Code = LineTokens});
    // A jump may lead to a label.
    All.back().StartsOnce &= !(LineTokens.size() > 1 &&
                               LineTokens.data() == All.back().Code.data() &&
                               LineTokens[0].isName() && LineTokens[1].is(":"));
    for (const Token &Tok : LineTokens) {
      All.back().HidesBranches |= Tok.is("switch") || isMacro(Tok, Macros);
      All.back().StartsOnce &=
          !Tok.isAny({"for", "while", "case", "default", "else"});
      if (Tok.ToClose != 0)
        Open.push_back(&Tok);
      else if (!Open.empty() && &Open.back()->closing() == &Tok)
        Open.pop_back();
    }
  }
  for (Statement &Entry : All)
    Entry.Conditions = findConditions(Entry.Code);
}

const Statement *Statements::at(unsigned Line) const {
  const auto Match = partition_point(
      All, [&](const Statement &Entry) { return Entry.lastLine() < Line; });
  return Match != All.end() && Match->firstLine() <= Line ? &*Match : nullptr;
}

} // namespace warpheat

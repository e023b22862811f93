// GCC's notes give the line of a branch, and which of its edges is the true
// one. But by then GCC has rewritten two kinds of condition, even at -O0:
//
//   !(A && B)           becomes   !A || !B
//   X > 0 ? 1 : f(X)    becomes   X <= 0 ? f(X) : 1
//
// GCC makes the second change if the first arm is the simpler one and the
// comparison can be negated, which `>` between floats cannot. This file parses
// just enough of a statement to list its conditions, and to tell which were
// inverted.

#include "report/coverage/Conditions.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace warpheat {
namespace {

using TokenRange = ArrayRef<Token>;

enum class Simplicity : uint8_t { Other, Variable, Constant };
enum class Type : uint8_t { Unknown, Bool, Integer, Float };

class Scanner {
public:
  void readStatements(TokenRange Code);

  std::vector<WrittenCondition> Conditions;

private:
  void readIfOrLoop(const Token &Keyword, TokenRange Head, TokenRange Body);
  void readValue(TokenRange Code);
  void readArguments(TokenRange Code);
  void readCondition(TokenRange Code, WrittenCondition Condition);
};

} // namespace

/// Returns the index of the first token that is one of \p Texts and is outside
/// all brackets, or the size of \p Code if there is none. Brackets that close
/// beyond \p Code are ignored.
static size_t findOuter(TokenRange Code,
                        std::initializer_list<StringRef> Texts) {
  for (size_t I = 0; I < Code.size(); ++I) {
    // `auto &&` declares a reference, and is not a logical operator.
    if (Code[I].isAny(Texts) && (I == 0 || !Code[I - 1].is("auto")))
      return I;
    if (I + Code[I].ToClose < Code.size())
      I += Code[I].ToClose;
  }
  return Code.size();
}

static bool hasOuter(TokenRange Code, std::initializer_list<StringRef> Texts) {
  return findOuter(Code, Texts) != Code.size();
}

static std::pair<TokenRange, TokenRange> splitAt(TokenRange Code,
                                                 size_t Index) {
  return {Code.take_front(Index),
          Index < Code.size() ? Code.drop_front(Index + 1) : TokenRange()};
}

/// Returns what the bracket at the start holds, and what follows it.
static std::pair<TokenRange, TokenRange> splitBracket(TokenRange Code) {
  return splitAt(Code.drop_front(), Code.front().ToClose - size_t{1});
}

static TokenRange withoutParentheses(TokenRange Code) {
  while (Code.size() > 1 && Code.front().is("(") &&
         Code.front().ToClose == Code.size() - 1)
    Code = Code.drop_front().drop_back();
  return Code;
}

static bool isLiteral(const Token &Tok) {
  return Tok.Kind == Syntax::Literal || Tok.isAny({"true", "false", "nullptr"});
}

/// Returns where the name was last declared before \p Tok, or null.
static const Token *findDeclaration(const Token &Tok) {
  constexpr unsigned MaxDistance = 5000;
  for (const Token *Use = &Tok;
       Tok.isName() && !Use->is("") && &Tok - Use < MaxDistance; --Use) {
    if (!Use->is(Tok.Text))
      continue;
    const Token &Before = Use[Use[-1].isAny({"*", "&"}) ? -2 : -1];
    if (Before.isName() ||
        Before.isAny({"auto", "float", "double", "bool", "int", "unsigned",
                      "long", "short", "char"}))
      return Use;
  }
  return nullptr;
}

/// A name that is not declared nearby counts as a constant if it has no
/// lower-case letters.
static bool isConstant(const Token &Tok) {
  if (isLiteral(Tok))
    return true;
  const Token *Name = findDeclaration(Tok);
  if (!Name)
    return Tok.isName() && none_of(Tok.Text, isLower);
  return !Name[-1].isAny({"*", "&"}) &&
         (Name[-2].is("constexpr") ||
          (Name[-2].is("const") && Name[1].is("=") && isLiteral(Name[2])));
}

static Simplicity simplicityOf(TokenRange Arm) {
  Arm = withoutParentheses(Arm);
  if (!Arm.empty() && Arm.front().is("sizeof") &&
      withoutParentheses(Arm.drop_front()).size() + 3 == Arm.size())
    return Simplicity::Constant;
  if (any_of(Arm,
             [](const Token &Tok) { return Tok.isName() || isLiteral(Tok); }) &&
      all_of(Arm, [](const Token &Tok) {
        return Tok.isAny({"+", "-", "*", "/"}) || isConstant(Tok);
      }))
    return Simplicity::Constant;
  return Arm.size() == 1 ? Simplicity::Variable : Simplicity::Other;
}

/// Returns the type of a literal, or of a name according to its nearest
/// preceding declaration.
static Type typeOf(const Token &Tok) {
  if (Tok.Kind == Syntax::Literal)
    return isDigit(Tok.Text.front()) && Tok.Text.contains('.') ? Type::Float
                                                               : Type::Unknown;
  const Token *Name = findDeclaration(Tok);
  if (!Name)
    return Type::Unknown;
  const Token &Before = Name[Name[-1].isAny({"*", "&"}) ? -2 : -1];
  if (Before.isAny({"float", "double"}))
    return Type::Float;
  if (Before.is("bool"))
    return Type::Bool;
  const bool IsInteger = Before.isAny({"unsigned", "long", "short", "char"}) ||
                         Before.Text.ends_with("size_t") ||
                         Before.Text.starts_with("int") ||
                         Before.Text.starts_with("uint");
  return IsInteger ? Type::Integer : Type::Unknown;
}

/// Returns how GCC tests the condition of `?:`.
static WrittenCondition classifyTernary(TokenRange Tested, TokenRange Then,
                                        TokenRange Else) {
  // An implicit conversion may make an arm less simple than it looks, so this
  // is a guess.
  if (simplicityOf(Then) <= simplicityOf(Else))
    return {.IsGuess = true};
  Tested = withoutParentheses(Tested);
  if (Tested.empty() || hasOuter(Tested, {"&&", "||", "==", "!=", "!"}))
    return {.IsInverted = true};
  // The first operand of each side gives the type.
  const size_t Comparison = findOuter(Tested, {"<", ">", "<=", ">="});
  const Type Left = typeOf(Tested.front());
  if (Comparison + 1 >= Tested.size())
    return {.IsInverted = Left == Type::Integer || Left == Type::Float,
            .IsGuess = Left == Type::Unknown};
  const bool IsFloat =
      Left == Type::Float || typeOf(Tested[Comparison + 1]) == Type::Float;
  return {.IsInverted = !IsFloat, .IsGuess = !IsFloat && Left == Type::Unknown};
}

Span spanOf(TokenRange Code) {
  const Token &Last = Code.back();
  return {{Code.front().Line, Code.front().Column},
          {Last.Line, Last.Column + static_cast<unsigned>(Last.Text.size())}};
}

void Scanner::readCondition(TokenRange Code, WrittenCondition Condition) {
  Code = withoutParentheses(Code);
  if (Code.empty() || (Code.size() == 1 && isLiteral(Code.front())))
    return;
  const bool IsLogical = !hasOuter(Code, {"?", "=", ","});
  if (IsLogical && hasOuter(Code, {"&&", "||"})) {
    while (!Code.empty()) {
      const auto [Operand, Rest] = splitAt(Code, findOuter(Code, {"&&", "||"}));
      readCondition(Operand, Condition);
      Code = Rest;
    }
    return;
  }
  if (const TokenRange Operand = withoutParentheses(Code.drop_front());
      IsLogical && Code.front().is("!") && hasOuter(Operand, {"&&", "||"})) {
    Condition.IsInverted = !Condition.IsInverted;
    return readCondition(Operand, Condition);
  }
  readValue(Code);
  Condition.Where = spanOf(Code);
  Conditions.push_back(Condition);
}

/// Returns the index of the colon between the arms of `?:`.
static size_t findColon(TokenRange Arms) {
  unsigned Depth = 0;
  size_t At = 0;
  for (; (At += findOuter(Arms.drop_front(At), {"?", ":"})) < Arms.size(); ++At)
    if (Arms[At].is("?"))
      ++Depth;
    else if (Depth-- == 0)
      break;
  return At;
}

void Scanner::readArguments(TokenRange Code) {
  SmallVector<TokenRange> Arguments;
  while (!Code.empty())
    std::tie(Arguments.emplace_back(), Code) =
        splitAt(Code, findOuter(Code, {","}));
#ifdef __x86_64__
  // On x86-64, GCC evaluates the last argument first.
  std::ranges::reverse(Arguments);
#endif
  for (const TokenRange Argument : Arguments)
    readStatements(Argument);
}

void Scanner::readValue(TokenRange Code) {
  // Code that ends at one of these tokens is not part of a condition that
  // follows.
  for (size_t End = 0;
       (End = findOuter(Code, {"?", "=", ",", ":", "return", "else", "do"})) <
           Code.size() &&
       !Code[End].is("?");
       Code = Code.drop_front(End + 1))
    readValue(Code.take_front(End));
  if (hasOuter(Code, {"?"})) {
    const auto [Tested, Arms] = splitAt(Code, findOuter(Code, {"?"}));
    const auto [Then, Rest] = splitAt(Arms, findColon(Arms));
    readCondition(
        Tested,
        classifyTernary(Tested, Then, Rest.take_front(findOuter(Rest, {","}))));
    readValue(Then);
    readValue(Rest);
  } else if (hasOuter(Code, {"&&", "||"})) {
    readCondition(Code, {});
  } else {
    while (hasOuter(Code, {"(", "[", "{"})) {
      Code = Code.drop_front(findOuter(Code, {"(", "[", "{"}));
      const Token &Before = Code.data()[-1];
      const auto [Inner, Rest] = splitBracket(Code);
      if (Code.front().is("(") && (Before.isName() || Before.isAny({")", "]"})))
        readArguments(Inner);
      else
        readStatements(Inner);
      Code = Rest;
    }
  }
}

void Scanner::readIfOrLoop(const Token &Keyword, TokenRange Head,
                           TokenRange Body) {
  auto [First, Rest] = splitAt(Head, findOuter(Head, {";"}));
  const bool HasParts = First.size() != Head.size();
  if (HasParts)
    readValue(First);
  const auto [Tested, Increment] = HasParts
                                       ? splitAt(Rest, findOuter(Rest, {";"}))
                                       : std::pair(Head, TokenRange());
  // A loop's test comes after its body.
  const bool IsLoop = !Keyword.is("if");
  if (IsLoop)
    readStatements(Body);
  readValue(Increment);
  if (Keyword.is("for") && hasOuter(Tested, {":"}) && !hasOuter(Tested, {"?"}))
    Conditions.push_back({spanOf(Tested)});
  else
    readCondition(Tested, {});
  if (!IsLoop)
    readStatements(Body);
}

void Scanner::readStatements(TokenRange Code) {
  while (!Code.empty()) {
    const size_t End = findOuter(Code, {";", "if", "while", "for"});
    const auto [Before, After] = splitAt(Code, End);
    readValue(Before);
    if (After.empty())
      return;
    if (!Code[End].is(";") && After.front().is("(")) {
      const auto [Head, Body] = splitBracket(After);
      return readIfOrLoop(Code[End], Head, Body);
    }
    const bool IsConstexpr =
        After.size() > 1 && After[0].is("constexpr") && After[1].is("(");
    Code = IsConstexpr ? splitBracket(After.drop_front()).second : After;
  }
}

std::vector<WrittenCondition> findConditions(ArrayRef<Token> Code) {
  Scanner Scan;
  Scan.readStatements(Code);
  return std::move(Scan.Conditions);
}

} // namespace warpheat

// GCC's notes tell which line a branch is on, and which of its ways is the true
// one. But by then GCC has rewritten two kinds of condition, even at -O0:
//
//   !(A && B)           becomes   !A || !B
//   X > 0 ? 1 : f(X)    becomes   X <= 0 ? f(X) : 1
//
// It does the second if the first arm is the simpler one, and the comparison
// has an opposite, which `>` between floats has not. This reads just enough of
// a statement to list its conditions, and to tell which were inverted.

#include "report/coverage/Conditions.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace warpheat {
namespace {

using Words = ArrayRef<Token>;

enum class Simplicity : uint8_t { Other, Variable, Constant };
enum class Type : uint8_t { Unknown, Bool, Integer, Float };

class Scanner {
public:
  void readStatements(Words Code);

  std::vector<WrittenCondition> Found;

private:
  void readHead(const Token &Keyword, Words Head, Words Body);
  void readValue(Words Code);
  void readArguments(Words Code);
  void readTested(Words Code, WrittenCondition How);
};

} // namespace

/// Returns the index of the first of those tokens that is in no brackets; or
/// the size. Brackets that close beyond the code do not count.
static size_t findOuter(Words Code, std::initializer_list<StringRef> Wanted) {
  for (size_t I = 0; I < Code.size(); ++I) {
    // That declares a reference.
    if (Code[I].isAny(Wanted) && (I == 0 || !Code[I - 1].is("auto")))
      return I;
    if (I + Code[I].ToClose < Code.size())
      I += Code[I].ToClose;
  }
  return Code.size();
}

static bool hasOuter(Words Code, std::initializer_list<StringRef> Wanted) {
  return findOuter(Code, Wanted) != Code.size();
}

static std::pair<Words, Words> splitAt(Words Code, size_t Index) {
  return {Code.take_front(Index),
          Index < Code.size() ? Code.drop_front(Index + 1) : Words()};
}

/// Returns what the bracket at the start holds, and what follows it.
static std::pair<Words, Words> splitBracket(Words Code) {
  return splitAt(Code.drop_front(), Code.front().ToClose - size_t{1});
}

static Words withoutParentheses(Words Code) {
  while (Code.size() > 1 && Code.front().is("(") &&
         Code.front().ToClose == Code.size() - 1)
    Code = Code.drop_front().drop_back();
  return Code;
}

static bool isLiteral(const Token &Word) {
  return Word.Kind == Syntax::Literal ||
         Word.isAny({"true", "false", "nullptr"});
}

/// Returns where the name was last declared before \p Word, or null.
static const Token *findDeclaration(const Token &Word) {
  constexpr unsigned Farthest = 5000;
  for (const Token *Use = &Word;
       Word.isName() && !Use->is("") && &Word - Use < Farthest; --Use) {
    if (!Use->is(Word.Text))
      continue;
    const Token &Before = Use[Use[-1].isAny({"*", "&"}) ? -2 : -1];
    if (Before.isName() ||
        Before.isAny({"auto", "float", "double", "bool", "int", "unsigned",
                      "long", "short", "char"}))
      return Use;
  }
  return nullptr;
}

/// A name that is not declared nearby is known only by its capitals.
static bool isConstant(const Token &Word) {
  if (isLiteral(Word))
    return true;
  const Token *Name = findDeclaration(Word);
  if (!Name)
    return Word.isName() && none_of(Word.Text, isLower);
  return !Name[-1].isAny({"*", "&"}) &&
         (Name[-2].is("constexpr") ||
          (Name[-2].is("const") && Name[1].is("=") && isLiteral(Name[2])));
}

static Simplicity simplicityOf(Words Arm) {
  Arm = withoutParentheses(Arm);
  if (!Arm.empty() && Arm.front().is("sizeof") &&
      withoutParentheses(Arm.drop_front()).size() + 3 == Arm.size())
    return Simplicity::Constant;
  if (any_of(
          Arm,
          [](const Token &Word) { return Word.isName() || isLiteral(Word); }) &&
      all_of(Arm, [](const Token &Word) {
        return Word.isAny({"+", "-", "*", "/"}) || isConstant(Word);
      }))
    return Simplicity::Constant;
  return Arm.size() == 1 ? Simplicity::Variable : Simplicity::Other;
}

/// For a name, it is the type in the nearest declaration before it.
static Type typeOf(const Token &Word) {
  if (Word.Kind == Syntax::Literal)
    return isDigit(Word.Text.front()) && Word.Text.contains('.')
               ? Type::Float
               : Type::Unknown;
  const Token *Name = findDeclaration(Word);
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
static WrittenCondition orderOfChoice(Words Tested, Words Then, Words Else) {
  // A conversion, which the text does not show, makes an arm less simple.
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

Span spanOf(Words Code) {
  const Token &Last = Code.back();
  return {{Code.front().Line, Code.front().Column},
          {Last.Line, Last.Column + static_cast<unsigned>(Last.Text.size())}};
}

void Scanner::readTested(Words Code, WrittenCondition How) {
  Code = withoutParentheses(Code);
  if (Code.empty() || (Code.size() == 1 && isLiteral(Code.front())))
    return;
  const bool IsLogical = !hasOuter(Code, {"?", "=", ","});
  if (IsLogical && hasOuter(Code, {"&&", "||"})) {
    while (!Code.empty()) {
      const auto [Operand, Rest] = splitAt(Code, findOuter(Code, {"&&", "||"}));
      readTested(Operand, How);
      Code = Rest;
    }
    return;
  }
  if (const Words Operand = withoutParentheses(Code.drop_front());
      IsLogical && Code.front().is("!") && hasOuter(Operand, {"&&", "||"})) {
    How.IsInverted = !How.IsInverted;
    return readTested(Operand, How);
  }
  readValue(Code);
  How.Where = spanOf(Code);
  Found.push_back(How);
}

/// Returns the index of the colon between the arms of `?:`.
static size_t findColon(Words Arms) {
  unsigned Depth = 0;
  size_t At = 0;
  for (; (At += findOuter(Arms.drop_front(At), {"?", ":"})) < Arms.size(); ++At)
    if (Arms[At].is("?"))
      ++Depth;
    else if (Depth-- == 0)
      break;
  return At;
}

void Scanner::readArguments(Words Code) {
  SmallVector<Words> Arguments;
  while (!Code.empty())
    std::tie(Arguments.emplace_back(), Code) =
        splitAt(Code, findOuter(Code, {","}));
#ifdef __x86_64__
  // There GCC works out the last argument first.
  std::ranges::reverse(Arguments);
#endif
  for (const Words Argument : Arguments)
    readStatements(Argument);
}

void Scanner::readValue(Words Code) {
  // What ends at one of these is no part of a condition that follows.
  for (size_t End = 0;
       (End = findOuter(Code, {"?", "=", ",", ":", "return", "else", "do"})) <
           Code.size() &&
       !Code[End].is("?");
       Code = Code.drop_front(End + 1))
    readValue(Code.take_front(End));
  if (hasOuter(Code, {"?"})) {
    const auto [Tested, Arms] = splitAt(Code, findOuter(Code, {"?"}));
    const auto [Then, Rest] = splitAt(Arms, findColon(Arms));
    readTested(Tested, orderOfChoice(Tested, Then,
                                     Rest.take_front(findOuter(Rest, {","}))));
    readValue(Then);
    readValue(Rest);
  } else if (hasOuter(Code, {"&&", "||"})) {
    readTested(Code, {});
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

void Scanner::readHead(const Token &Keyword, Words Head, Words Body) {
  auto [First, Rest] = splitAt(Head, findOuter(Head, {";"}));
  const bool HasParts = First.size() != Head.size();
  if (HasParts)
    readValue(First);
  const auto [Tested, Step] = HasParts ? splitAt(Rest, findOuter(Rest, {";"}))
                                       : std::pair(Head, Words());
  // A loop's test comes after its body.
  const bool IsLoop = !Keyword.is("if");
  if (IsLoop)
    readStatements(Body);
  readValue(Step);
  if (Keyword.is("for") && hasOuter(Tested, {":"}) && !hasOuter(Tested, {"?"}))
    Found.push_back({spanOf(Tested)});
  else
    readTested(Tested, {});
  if (!IsLoop)
    readStatements(Body);
}

void Scanner::readStatements(Words Code) {
  while (!Code.empty()) {
    const size_t End = findOuter(Code, {";", "if", "while", "for"});
    const auto [Before, After] = splitAt(Code, End);
    readValue(Before);
    if (After.empty())
      return;
    if (!Code[End].is(";") && After.front().is("(")) {
      const auto [Head, Body] = splitBracket(After);
      return readHead(Code[End], Head, Body);
    }
    const bool IsConstexpr =
        After.size() > 1 && After[0].is("constexpr") && After[1].is("(");
    Code = IsConstexpr ? splitBracket(After.drop_front()).second : After;
  }
}

std::vector<WrittenCondition> findConditions(ArrayRef<Token> Code) {
  Scanner Reading;
  Reading.readStatements(Code);
  return std::move(Reading.Found);
}

} // namespace warpheat

#include "ptx/Numbers.h"

#include "ptx/Module.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace warpheat::ptx {
namespace {

/// As in C, an unsigned operand makes a division or a right shift unsigned.
struct Number {
  uint64_t Bits = 0;
  bool IsUnsigned = false;
};

class Expression {
public:
  explicit Expression(StringRef Text) : Rest(Text) {}

  std::optional<uint64_t> evaluate() {
    const Number Result = binary(0);
    return Failed || !Rest.trim().empty() ? std::nullopt
                                          : std::optional(Result.Bits);
  }

private:
  bool take(StringRef Token) {
    Rest = Rest.ltrim();
    return Rest.consume_front(Token);
  }
  Number fail() {
    Failed = true;
    return {};
  }
  Number literal();
  Number unary();
  Number binary(unsigned MinPrecedence);
  Number apply(StringRef Operator, Number Left, Number Right);

  StringRef Rest;
  unsigned Depth = 0;
  bool Failed = false;
};

} // namespace

/// The binary operators, each with its precedence.
static constexpr std::pair<StringLiteral, unsigned> Operators[] = {
    {"|", 0}, {"^", 1}, {"&", 2}, {"<<", 3}, {">>", 3},
    {"+", 4}, {"-", 4}, {"*", 5}, {"/", 5},  {"%", 5}};

Number Expression::literal() {
  if (take("WARP_SZ"))
    return {32};
  uint64_t Bits = 0;
  if (Rest.consumeInteger(0, Bits))
    return fail();
  return {Bits, Rest.consume_front("U") || Bits > INT64_MAX};
}

Number Expression::unary() {
  if (++Depth > MaxNesting)
    return fail();
  Number Result;
  if (take("(")) {
    Result = binary(0);
    Failed |= !take(")");
  } else if (take("-")) {
    Result = unary();
    Result.Bits = -Result.Bits;
  } else if (take("~")) {
    Result = {~unary().Bits, true};
  } else if (take("!")) {
    Result = {unary().Bits == 0};
  } else {
    Result = take("+") ? unary() : literal();
  }
  --Depth;
  return Result;
}

Number Expression::apply(StringRef Operator, Number Left, Number Right) {
  const APInt A(64, Left.Bits);
  const APInt B(64, Right.Bits);
  const bool IsUnsigned = Left.IsUnsigned || Right.IsUnsigned;
  if ((Operator == "/" || Operator == "%") && B.isZero())
    return fail();
  switch (Operator.front()) {
  case '|':
    return {Left.Bits | Right.Bits, true};
  case '^':
    return {Left.Bits ^ Right.Bits, true};
  case '&':
    return {Left.Bits & Right.Bits, true};
  case '<':
    return {A.shl(B).getZExtValue(), Left.IsUnsigned};
  case '>':
    return {(Left.IsUnsigned ? A.lshr(B) : A.ashr(B)).getZExtValue(),
            Left.IsUnsigned};
  case '+':
    return {Left.Bits + Right.Bits, IsUnsigned};
  case '-':
    return {Left.Bits - Right.Bits, IsUnsigned};
  case '*':
    return {Left.Bits * Right.Bits, IsUnsigned};
  case '/':
    return {(IsUnsigned ? A.udiv(B) : A.sdiv(B)).getZExtValue(), IsUnsigned};
  default:
    return {Left.Bits % Right.Bits};
  }
}

Number Expression::binary(unsigned MinPrecedence) {
  Number Left = unary();
  while (!Failed) {
    const auto *Match = find_if(Operators, [&](const auto &Operator) {
      return Operator.second >= MinPrecedence && take(Operator.first);
    });
    if (Match == std::end(Operators))
      break;
    Left = apply(Match->first, Left, binary(Match->second + 1));
  }
  return Left;
}

std::optional<uint64_t> integerIn(StringRef Text) {
  return Expression(Text).evaluate();
}

std::optional<APFloat> floatIn(StringRef Text) {
  const bool IsNegative = Text.consume_front("-");
  std::optional<APFloat> Result;
  uint64_t Bits = 0;
  double Decimal = 0;
  if (Text.consume_front_insensitive("0f")) {
    if (Text.size() == 8 && to_integer(Text, Bits, 16))
      Result.emplace(APFloat::IEEEsingle(), APInt(32, Bits));
  } else if (Text.consume_front_insensitive("0d")) {
    if (Text.size() == 16 && to_integer(Text, Bits, 16))
      Result.emplace(APFloat::IEEEdouble(), APInt(64, Bits));
  } else if (Text.find_first_not_of("0123456789.eE+-") == StringRef::npos &&
             Text.find_first_of(".eE") != StringRef::npos &&
             !Text.getAsDouble(Decimal)) {
    Result.emplace(Decimal);
  }
  if (Result && IsNegative)
    Result->changeSign();
  return Result;
}

} // namespace warpheat::ptx

#ifndef WARPHEAT_REPORT_COVERAGE_CONDITIONS_H
#define WARPHEAT_REPORT_COVERAGE_CONDITIONS_H

#include "report/coverage/Coverage.h"
#include "support/Tokens.h"

namespace warpheat {

/// The expression that one branch tests: an operand of `&&` or `||`, or a whole
/// condition.
struct WrittenCondition {
  Span Where;
  /// GCC tests the negation of the expression.
  bool IsInverted = false;
  /// IsInverted may be wrong, since it depends on a type that the source text
  /// does not show.
  bool IsGuess = false;
};

/// \p Code must not be empty.
Span spanOf(llvm::ArrayRef<Token> Code);

/// Returns the conditions in \p Code, which must be whole lines, in the order
/// in which GCC tests them.
std::vector<WrittenCondition> findConditions(llvm::ArrayRef<Token> Code);

} // namespace warpheat

#endif

#ifndef WARPHEAT_REPORT_COVERAGE_CONDITIONS_H
#define WARPHEAT_REPORT_COVERAGE_CONDITIONS_H

#include "report/coverage/Coverage.h"
#include "support/Tokens.h"

namespace warpheat {

/// What one branch tests: an operand of `&&` or `||`, or else a whole
/// condition.
struct WrittenCondition {
  Span Where;
  /// GCC tests its opposite.
  bool IsInverted = false;
  /// That depends on a type which the text does not show.
  bool IsGuess = false;
};

/// \p Code must not be empty.
Span spanOf(llvm::ArrayRef<Token> Code);

/// Returns those of some whole lines, in the order in which GCC tests them.
std::vector<WrittenCondition> findConditions(llvm::ArrayRef<Token> Code);

} // namespace warpheat

#endif

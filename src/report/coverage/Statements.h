// Splits source text into statements, to interpret counts that are given only
// by line.

#ifndef WARPHEAT_REPORT_COVERAGE_STATEMENTS_H
#define WARPHEAT_REPORT_COVERAGE_STATEMENTS_H

#include "report/coverage/Conditions.h"

namespace warpheat {

/// A line, together with the following lines if its last statement continues
/// there.
struct Statement {
  llvm::ArrayRef<Token> Code;
  std::vector<WrittenCondition> Conditions;
  /// The statement has a switch or a macro, so it may have branches that are
  /// not in Conditions.
  bool HidesBranches = false;
  /// Control enters the statement only at its start, unlike with a loop or a
  /// case label.
  bool StartsOnce = true;

  unsigned firstLine() const { return Code.front().Line; }
  unsigned lastLine() const { return Code.back().Line; }
  bool hasAny(std::initializer_list<llvm::StringRef> Texts) const {
    return llvm::any_of(Code,
                        [&](const Token &Tok) { return Tok.isAny(Texts); });
  }
  /// Returns false if any branch in the statement must be one that the compiler
  /// added.
  bool mayBranch() const { return !Conditions.empty() || HidesBranches; }
};

class Statements {
public:
  explicit Statements(std::string Contents);

  const Tokens &tokens() const { return Code; }
  /// Returns null for a line without code.
  const Statement *at(unsigned Line) const;
  /// Returns the number of #if directives that the line is within.
  unsigned conditionalDepth(unsigned Line) const {
    return Line < Depths.size() ? Depths[Line] : 0;
  }

private:
  std::string Text;
  SourceText Source;
  Tokens Code;
  std::vector<Statement> All;
  std::vector<unsigned> Depths;
};

} // namespace warpheat

#endif

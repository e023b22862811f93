// What a source's text tells of its statements, for counts that come by line.

#ifndef WARPHEAT_REPORT_COVERAGE_STATEMENTS_H
#define WARPHEAT_REPORT_COVERAGE_STATEMENTS_H

#include "report/coverage/Conditions.h"

namespace warpheat {

/// A line, together with the next lines if its last statement goes on there.
struct Statement {
  llvm::ArrayRef<Token> Code;
  std::vector<WrittenCondition> Conditions;
  /// It has a switch or a macro, and so branches that are not among those.
  bool HidesBranches = false;
  /// Nothing leads into the middle of it, as a loop or a case does.
  bool StartsOnce = true;

  unsigned firstLine() const { return Code.front().Line; }
  unsigned lastLine() const { return Code.back().Line; }
  bool hasAny(std::initializer_list<llvm::StringRef> Words) const {
    return llvm::any_of(Code,
                        [&](const Token &Word) { return Word.isAny(Words); });
  }
  /// False if only the compiler can have put branches there.
  bool mayBranch() const { return !Conditions.empty() || HidesBranches; }
};

class Statements {
public:
  explicit Statements(std::string Whole);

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

// The tokens of a source's code, with its brackets paired. Macros are not
// expanded, and all arms of an #if are there.

#ifndef WARPHEAT_SUPPORT_TOKENS_H
#define WARPHEAT_SUPPORT_TOKENS_H

#include "support/SourceText.h"

#include "llvm/ADT/STLExtras.h"

#include <optional>

namespace warpheat {

struct Token {
  llvm::StringRef Text;
  /// Line and Column count from 1, and columns are bytes.
  unsigned Line = 0;
  unsigned Column = 0;
  Syntax Kind = Syntax::Plain;
  /// The distance in tokens from an opening bracket to its closing bracket. It
  /// is zero for other tokens, and for a bracket that is never closed.
  unsigned ToClose = 0;

  bool is(llvm::StringRef Spelling) const { return Text == Spelling; }
  bool isAny(std::initializer_list<llvm::StringRef> Spellings) const {
    return llvm::is_contained(Spellings, Text);
  }
  /// Returns true for an identifier that is not a keyword.
  bool isName() const;
  /// Returns the bracket that closes this one, or else this token.
  const Token &closing() const { return this[ToClose]; }
};

/// The tokens of one file. An empty token lies before the first and after the
/// last, so that every token has two neighbours.
class Tokens {
public:
  /// The source's text must outlive this object.
  explicit Tokens(const SourceText &Source);

  const Token *begin() const { return &All[1]; }
  const Token *end() const { return &All.back(); }
  /// Returns the first token that starts at or after the position, or end().
  const Token *from(unsigned Line, unsigned Column = 0) const;
  llvm::ArrayRef<Token> on(unsigned Line) const {
    return {from(Line), from(Line + 1)};
  }

private:
  std::vector<Token> All;
};

/// Returns the body's opening brace if a lambda starts at \p Start, or else
/// null. \p Start must be one of a source's Tokens.
const Token *findLambdaBody(const Token *Start);

} // namespace warpheat

#endif

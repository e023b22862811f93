// A C, C++, CUDA, HIP or Python source file, read just far enough to tell its
// code from its comments and directives.

#ifndef WARPHEAT_SUPPORT_SOURCETEXT_H
#define WARPHEAT_SUPPORT_SOURCETEXT_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace warpheat {

/// What a byte belongs to. A macro's definition is code after its `#define`.
enum class Syntax : uint8_t {
  Blank,
  Comment,
  Directive,
  Keyword,
  Literal,
  Plain
};

bool isIdentifierByte(char Byte);

struct SourceLine {
  llvm::StringRef Text;
  /// The kind of each byte of Text.
  llvm::ArrayRef<Syntax> Kinds;

  bool hasCode() const;
  /// Returns the text up to the end of its code, with blanks for all else.
  std::string code() const;
  /// Returns the bytes of that kind, joined.
  std::string only(Syntax Kind) const;
};

class SourceText {
public:
  /// \p Text must outlive this object. \p Path tells the language.
  explicit SourceText(llvm::StringRef Text, llvm::StringRef Path = "");
  SourceText(const SourceText &) = delete;
  SourceText &operator=(const SourceText &) = delete;

  unsigned numLines() const { return Lines.size(); }
  /// Returns a line, counting from 1, or an empty line if the file has no such
  /// line.
  SourceLine line(unsigned Number) const {
    return Number - 1 < Lines.size() ? Lines[Number - 1] : SourceLine();
  }

private:
  std::vector<Syntax> Kinds;
  std::vector<SourceLine> Lines;
};

} // namespace warpheat

#endif

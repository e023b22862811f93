#ifndef WARPHEAT_PASSES_COUNT_CODELINES_H
#define WARPHEAT_PASSES_COUNT_CODELINES_H

#include "support/Files.h"
#include "support/Tokens.h"

namespace warpheat {

/// The code of a source file, by line and by token.
class CodeLines {
public:
  explicit CodeLines(const std::string &Path)
      : Text(llvm::expectedToOptional(readFile(Path)).value_or("")),
        Source(Text), Code(Source) {
    for (unsigned Number = 1; Number <= Source.numLines(); ++Number)
      Lines.push_back(Source.line(Number).code());
  }

  const Tokens &tokens() const { return Code; }
  /// Returns a line, with its comments and directives blanked out.
  llvm::StringRef operator[](unsigned Number) const {
    return Number - 1 < Lines.size() ? llvm::StringRef(Lines[Number - 1]) : "";
  }
  /// Returns the text from a line and column to the end of the line.
  llvm::StringRef from(std::pair<unsigned, unsigned> Position) const {
    return (*this)[Position.first].substr(Position.second - 1);
  }
  bool hasCode(unsigned Number) const { return !(*this)[Number].empty(); }
  bool endsStatement(unsigned Number) const {
    return hasCode(Number) &&
           llvm::StringRef(";{}").contains((*this)[Number].back());
  }
  bool startsStatement(unsigned Number) const {
    return hasCode(Number) && Code.from(Number)[-1].isAny({";", "{", "}"});
  }

private:
  std::string Text;
  SourceText Source;
  Tokens Code;
  std::vector<std::string> Lines;
};

} // namespace warpheat

#endif

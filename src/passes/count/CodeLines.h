#ifndef WARPHEAT_PASSES_COUNT_CODELINES_H
#define WARPHEAT_PASSES_COUNT_CODELINES_H

#include "support/Files.h"
#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"

namespace warpheat {

/// The lines of a source file, with its comments blank.
class CodeLines {
public:
  explicit CodeLines(const std::string &Path)
      : Text(withoutComments(
            llvm::expectedToOptional(readFile(Path)).value_or(""))) {
    for (const llvm::StringRef Line : llvm::split(Text, '\n'))
      Lines.push_back(Line.rtrim(" \t\r\\"));
  }
  CodeLines(const CodeLines &) = delete;

  llvm::StringRef operator[](unsigned Number) const {
    return Number - 1 < Lines.size() ? Lines[Number - 1] : "";
  }
  /// Returns the rest of the line, from that line and column on.
  llvm::StringRef from(std::pair<unsigned, unsigned> Position) const {
    return (*this)[Position.first].substr(Position.second - 1);
  }
  /// True for a line that is neither blank nor a directive.
  bool hasCode(unsigned Number) const {
    const llvm::StringRef Line = (*this)[Number].ltrim();
    return !Line.empty() && !Line.starts_with("#");
  }
  bool endsStatement(unsigned Number) const {
    return hasCode(Number) &&
           llvm::StringRef(";{}").contains((*this)[Number].back());
  }
  bool startsStatement(unsigned Number) const {
    unsigned Before = Number - 1;
    while (Before > 0 && !hasCode(Before))
      --Before;
    return hasCode(Number) && endsStatement(Before);
  }

private:
  std::string Text;
  std::vector<llvm::StringRef> Lines;
};

} // namespace warpheat

#endif

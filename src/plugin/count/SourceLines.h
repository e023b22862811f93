#ifndef WARPHEAT_PLUGIN_COUNT_SOURCELINES_H
#define WARPHEAT_PLUGIN_COUNT_SOURCELINES_H

#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"

namespace warpheat {

/// The lines of a source file. Those of directives are left empty, since the
/// code that Clang puts there for OpenMP is not the programmer's.
class SourceLines {
public:
  explicit SourceLines(const std::string &Path)
      : Text(llvm::expectedToOptional(readFile(Path)).value_or("")) {
    bool InDirective = false;
    for (const llvm::StringRef Line : llvm::split(Text, '\n')) {
      InDirective |= Line.ltrim().starts_with("#");
      Lines.push_back(InDirective ? "" : Line.rtrim());
      InDirective &= Line.rtrim().ends_with("\\");
    }
  }

  llvm::StringRef operator[](unsigned Number) const {
    return Number - 1 < Lines.size() ? Lines[Number - 1] : "";
  }

private:
  std::string Text;
  std::vector<llvm::StringRef> Lines;
};

} // namespace warpheat

#endif

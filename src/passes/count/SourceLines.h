#ifndef WARPHEAT_PASSES_COUNT_SOURCELINES_H
#define WARPHEAT_PASSES_COUNT_SOURCELINES_H

#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace warpheat {

/// The lines of a source file. Directives, and the headers of the loops that
/// OpenMP distributes, are blank: the code that Clang puts there is not the
/// programmer's.
class SourceLines {
public:
  explicit SourceLines(const std::string &Path);

  llvm::StringRef operator[](unsigned Number) const {
    return Number - 1 < Lines.size() ? Lines[Number - 1] : "";
  }

private:
  std::string Text;
  std::vector<llvm::StringRef> Lines;
};

} // namespace warpheat

#endif

// One object's functions as flow graphs with counts, from the files that GCC
// and Clang write for gcov.

#ifndef WARPHEAT_REPORT_COVERAGE_GCOVNOTES_H
#define WARPHEAT_REPORT_COVERAGE_GCOVNOTES_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/Error.h"

#include <vector>

namespace warpheat {

struct NotedLine {
  /// As the compiler spells it.
  llvm::StringRef File;
  unsigned Number = 0;
};

struct NotedEdge {
  unsigned From = 0;
  unsigned To = 0;
  /// It has no counter, so its count follows from the others.
  bool IsDerived = false;
  /// It stands for a call that does not return, or for a second return.
  bool IsFake = false;
  bool FallsThrough = false;
  /// Below zero if a thread was still running when the counts were saved.
  int64_t Count = 0;
};

struct NotedFunction {
  static constexpr unsigned EntryBlock = 0;
  static constexpr unsigned ExitBlock = 1;

  llvm::StringRef Symbol;
  NotedLine Start;
  /// Zero if the compiler does not tell.
  unsigned LastLine = 0;
  /// The compiler has made it up.
  bool IsArtificial = false;
  /// The lines of each block, each once, in the order of their code.
  std::vector<llvm::SmallVector<NotedLine, 2>> Blocks;
  /// Those of one block are together. Of a condition's, the true one is first.
  std::vector<NotedEdge> Edges;
};

/// Takes the bytes of a .gcno file, which must outlive the result, and of its
/// .gcda file. If the second are empty, every count is zero. An error can
/// follow "since".
llvm::Expected<std::vector<NotedFunction>>
readGcovNotes(llvm::StringRef Notes, llvm::StringRef Counts);

} // namespace warpheat

#endif

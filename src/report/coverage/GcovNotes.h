// One object's functions as flow graphs with counts, from the files that GCC
// and Clang write for gcov.

#ifndef WARPHEAT_REPORT_COVERAGE_GCOVNOTES_H
#define WARPHEAT_REPORT_COVERAGE_GCOVNOTES_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/Error.h"

#include <vector>

namespace warpheat {

struct GcovLine {
  /// The path as the compiler spells it.
  llvm::StringRef File;
  unsigned Number = 0;
};

struct GcovEdge {
  unsigned From = 0;
  unsigned To = 0;
  /// The edge has no counter, so its count is derived from the other edges'.
  bool IsDerived = false;
  /// The edge stands for a call that does not return, or for a second return.
  bool IsFake = false;
  bool FallsThrough = false;
  /// This may be negative if a thread was still running when the counts were
  /// saved.
  int64_t Count = 0;
};

struct GcovFunction {
  static constexpr unsigned EntryBlock = 0;
  static constexpr unsigned ExitBlock = 1;

  llvm::StringRef Symbol;
  GcovLine Start;
  /// This is zero if the compiler does not record it.
  unsigned LastLine = 0;
  /// The compiler generated the function.
  bool IsArtificial = false;
  /// The lines of each block, without repeats, in the order of the generated
  /// code.
  std::vector<llvm::SmallVector<GcovLine, 2>> Blocks;
  /// The edges that leave one block are adjacent. A condition's true edge comes
  /// first.
  std::vector<GcovEdge> Edges;
};

/// Parses the bytes of a .gcno file, which must outlive the result, and of its
/// .gcda file. If \p Counts is empty, every count is zero. An error's message
/// is worded to follow "left out, since".
llvm::Expected<std::vector<GcovFunction>> readGcovNotes(llvm::StringRef Notes,
                                                        llvm::StringRef Counts);

} // namespace warpheat

#endif

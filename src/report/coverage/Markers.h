// The comments by which lcov and gcovr are told to leave code out.

#ifndef WARPHEAT_REPORT_COVERAGE_MARKERS_H
#define WARPHEAT_REPORT_COVERAGE_MARKERS_H

#include "report/coverage/Coverage.h"
#include "support/SourceText.h"

#include "llvm/ADT/DenseSet.h"

namespace warpheat {

struct Markers {
  /// The lines that are left out, and those of which only the branches are.
  llvm::DenseSet<unsigned> Lines;
  llvm::DenseSet<unsigned> Branches;
};

/// Says which markers have no effect.
Markers findMarkers(llvm::StringRef Path, const SourceText &Source,
                    const FileCoverage &File);

} // namespace warpheat

#endif

// The source comments that exclude code from lcov's and gcovr's reports.

#ifndef WARPHEAT_REPORT_COVERAGE_MARKERS_H
#define WARPHEAT_REPORT_COVERAGE_MARKERS_H

#include "report/coverage/Coverage.h"
#include "support/SourceText.h"

#include "llvm/ADT/DenseSet.h"

namespace warpheat {

struct Markers {
  /// The lines that are excluded entirely, and the lines where only branches
  /// are excluded.
  llvm::DenseSet<unsigned> Lines;
  llvm::DenseSet<unsigned> Branches;
};

/// Returns what the markers exclude, and warns of any START that has no STOP.
Markers findMarkers(llvm::StringRef Path, const SourceText &Source,
                    const FileCoverage &File);

} // namespace warpheat

#endif

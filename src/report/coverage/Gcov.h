// Reads the counts of the host code that has gcov's counters.

#ifndef WARPHEAT_REPORT_COVERAGE_GCOV_H
#define WARPHEAT_REPORT_COVERAGE_GCOV_H

#include "profile/GcovCompile.h"
#include "report/coverage/Load.h"

namespace warpheat {

/// Adds to the host side of \p Report, which must already have all its other
/// counts. A source whose counts cannot be read is added to Report.LeftOut.
llvm::Error addGcovCoverage(CoverageReport &Report,
                            llvm::ArrayRef<GcovCompile> Compiles,
                            const PathFilter &Filter);

} // namespace warpheat

#endif

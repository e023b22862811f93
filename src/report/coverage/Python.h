#ifndef WARPHEAT_REPORT_COVERAGE_PYTHON_H
#define WARPHEAT_REPORT_COVERAGE_PYTHON_H

#include "profile/PythonOutlines.h"
#include "report/coverage/Load.h"

namespace warpheat {

/// Adds the functions that are written in Python to the device's side of
/// \p Report. A function that has no counts was never compiled, and is missed.
void addPythonCoverage(CoverageReport &Report,
                       llvm::ArrayRef<PythonOutline> Outlines,
                       const StatementCounts &Counts, const PathFilter &Filter);

} // namespace warpheat

#endif

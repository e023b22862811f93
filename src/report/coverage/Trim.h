#ifndef WARPHEAT_REPORT_COVERAGE_TRIM_H
#define WARPHEAT_REPORT_COVERAGE_TRIM_H

#include "report/coverage/Coverage.h"

namespace warpheat {

/// Removes the lines that the sources show to have no code, and whatever their
/// markers exclude. Stale files are not trimmed. Files with no lines left are
/// removed.
void trimToSources(CoverageReport &Report);

} // namespace warpheat

#endif

#ifndef WARPHEAT_REPORT_COVERAGE_TRIM_H
#define WARPHEAT_REPORT_COVERAGE_TRIM_H

#include "report/coverage/Coverage.h"

namespace warpheat {

/// Takes out what the sources show to be no code, and what their markers
/// exclude. Stale files stay as they are, and files with nothing left go.
void trimToSources(CoverageReport &Report);

} // namespace warpheat

#endif

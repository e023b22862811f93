#ifndef WARPHEAT_REPORT_COVERAGE_HEAT_H
#define WARPHEAT_REPORT_COVERAGE_HEAT_H

#include "profile/Profile.h"
#include "report/coverage/Coverage.h"

namespace warpheat {

/// Adds a profile's divergence counts to the files that are already in
/// \p Report.
void addDivergence(CoverageReport &Report, const Profile &Contents);

/// Returns a profile's line counts and divergence, summed over all its targets.
CoverageReport heatOf(const Profile &Contents);

} // namespace warpheat

#endif

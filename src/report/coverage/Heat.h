#ifndef WARPHEAT_REPORT_COVERAGE_HEAT_H
#define WARPHEAT_REPORT_COVERAGE_HEAT_H

#include "profile/Profile.h"
#include "report/coverage/Coverage.h"

namespace warpheat {

/// Adds a profile's divergence to those files that \p Report has.
void addDivergence(CoverageReport &Report, const Profile &Contents);

/// The lines and divergence of a profile, for all of its targets.
CoverageReport heatOf(const Profile &Contents);

} // namespace warpheat

#endif

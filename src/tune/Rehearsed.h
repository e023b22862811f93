#ifndef WARPHEAT_TUNE_REHEARSED_H
#define WARPHEAT_TUNE_REHEARSED_H

#include "tune/RehearsalRun.h"

namespace warpheat {

/// Returns the winners of the kernels of \p Built that were rehearsed, and
/// takes those kernels out of it. Says in \p Found how each candidate did.
Selection chooseRehearsed(const Rehearsals &Measured, const GuardCost &GuardNs,
                          Selection &Built, Verdicts &Found);

} // namespace warpheat

#endif

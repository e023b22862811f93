#ifndef WARPHEAT_REPORT_DECISIONS_H
#define WARPHEAT_REPORT_DECISIONS_H

#include "profile/Profile.h"

namespace warpheat {

/// The kernels by time: before, after, and what was done; then what became of
/// their candidates.
void printTuning(llvm::raw_ostream &Out, const Tuning &Tuned);

/// Prints nothing if there are none.
void printLaunchFacts(llvm::raw_ostream &Out, const LaunchFacts &Facts);

} // namespace warpheat

#endif

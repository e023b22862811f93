#ifndef WARPHEAT_REPORT_SHOW_H
#define WARPHEAT_REPORT_SHOW_H

#include "profile/Profile.h"

namespace warpheat {

/// The kernels by time: before, after, and what was done.
void printTuning(llvm::raw_ostream &Out, const Tuning &Tuned);

/// The hottest functions and the decisions of each target.
llvm::Error printProfile(llvm::raw_ostream &Out, llvm::StringRef Folder,
                         const Profile &Contents);
/// The same, with every function and its counters.
llvm::Error printProfileAsJson(llvm::raw_ostream &Out, llvm::StringRef Folder,
                               const Profile &Contents);

} // namespace warpheat

#endif

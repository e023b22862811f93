#ifndef WARPHEAT_REPORT_SHOW_H
#define WARPHEAT_REPORT_SHOW_H

#include "profile/Profile.h"

namespace warpheat {

/// The hottest functions and the decisions of each target, and the launch
/// facts.
llvm::Error printProfile(llvm::raw_ostream &Out, llvm::StringRef Folder,
                         const Profile &Contents);
/// The same, with every function and its counters.
llvm::Error printProfileAsJson(llvm::raw_ostream &Out, llvm::StringRef Folder,
                               const Profile &Contents);

} // namespace warpheat

#endif

#ifndef WARPHEAT_REPORT_SHOW_H
#define WARPHEAT_REPORT_SHOW_H

#include "profile/Profile.h"

namespace warpheat {

/// Prints each target's hottest functions and tuning decisions, and then the
/// launch facts.
llvm::Error printProfile(llvm::raw_ostream &Out, llvm::StringRef Folder,
                         const Profile &Contents);
/// Prints the profile as JSON, with every function and its counters.
llvm::Error printProfileAsJson(llvm::raw_ostream &Out, llvm::StringRef Folder,
                               const Profile &Contents);

} // namespace warpheat

#endif

#ifndef WARPHEAT_REPORT_HTML_KERNELS_H
#define WARPHEAT_REPORT_HTML_KERNELS_H

#include "profile/Profile.h"

namespace warpheat {

/// A section for each tuned target, with its kernels by time; or else one with
/// the launch facts alone.
void printKernels(llvm::raw_ostream &Out, const Profile &Contents);

} // namespace warpheat

#endif

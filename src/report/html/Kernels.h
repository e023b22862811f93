#ifndef WARPHEAT_REPORT_HTML_KERNELS_H
#define WARPHEAT_REPORT_HTML_KERNELS_H

#include "profile/Profile.h"

namespace warpheat {

/// Prints a section for each tuned target, with its slowest kernels first. If
/// no target was tuned, prints one section with only the launch facts.
void printKernels(llvm::raw_ostream &Out, const Profile &Contents);

} // namespace warpheat

#endif

#ifndef WARPHEAT_RUNTIME_LAUNCHESFILE_H
#define WARPHEAT_RUNTIME_LAUNCHESFILE_H

#include <stdint.h>

namespace warpheat::runtime {

/// Moves every kernel's launch facts to the file beside the raw files of
/// \p Pattern and \p Signature. A failure prints one line to standard error.
void saveLaunchFacts(const char *Pattern, uint64_t Signature);
void forgetLaunchFacts();

} // namespace warpheat::runtime

#endif

#ifndef WARPHEAT_PTX_FINGERPRINT_H
#define WARPHEAT_PTX_FINGERPRINT_H

#include "ptx/Module.h"

namespace warpheat::ptx {

/// Returns a hash of the kernel's code and of all that it calls. It stays the
/// same when only other kernels, source lines or the file's path change.
std::string fingerprint(const Module &Ptx, const Symbol &Kernel);

} // namespace warpheat::ptx

#endif

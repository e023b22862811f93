// The driver library's side of abi/RunJob.h and abi/ModuleTable.h.

#ifndef WARPHEAT_DRIVER_JOB_H
#define WARPHEAT_DRIVER_JOB_H

#include "abi/ModuleTable.h"
#include "driver/Image.h"
#include "driver/RunJob.h"

namespace warpheat::driver {

/// Returns true if the job may have something to do for this kernel.
bool jobConcerns(const char *Symbol);

/// Returns the path of the module's files, without a suffix. \p Architecture is
/// a compute capability, such as 90.
std::string stemOf(const std::string &Bytes, unsigned Architecture);

/// These record a survey's results: an image, each of its kernels that is used,
/// and each variable whose address the program asks for.
void saveImage(const std::string &Stem, const std::string &Bytes);
void saveUse(const std::string &Stem, const std::string &Symbol,
             const std::string &Origin);
void saveVariable(const std::string &Name);

/// Returns the module's table, which lasts as long as the process. The table is
/// compiled if no process has done that yet. It has no kernels if that fails.
const abi::ModuleTable &tableOf(const std::string &Stem,
                                const std::string &Bytes);

} // namespace warpheat::driver

#endif

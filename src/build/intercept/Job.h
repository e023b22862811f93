#ifndef WARPHEAT_BUILD_INTERCEPT_JOB_H
#define WARPHEAT_BUILD_INTERCEPT_JOB_H

#include "build/InterceptJob.h"

namespace warpheat {

/// The job of this process. It asks for nothing until the library's constructor
/// has read it.
inline InterceptJobOf<abi::JobViews> Job;

} // namespace warpheat

#endif

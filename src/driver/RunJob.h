#ifndef WARPHEAT_DRIVER_RUNJOB_H
#define WARPHEAT_DRIVER_RUNJOB_H

#include "abi/RunJob.h"

namespace warpheat::driver {

/// Returns this process's job. The program may change its environment, so the
/// first call is made by a constructor.
inline const abi::RunJobView &runJob() {
  static const abi::RunJobView Job = abi::viewRunJob();
  return Job;
}

inline abi::DriverMode mode() { return runJob().Driver; }

} // namespace warpheat::driver

#endif

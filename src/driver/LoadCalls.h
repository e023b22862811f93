// The driver's calls that load and unload code are in both driver libraries.
// Each library defines what they then do.

#ifndef WARPHEAT_DRIVER_LOADCALLS_H
#define WARPHEAT_DRIVER_LOADCALLS_H

#include "driver/Scope.h"

#include <errno.h>

namespace warpheat::driver {

/// These run once the driver has loaded a module or a library. \p Caller is an
/// address in the code that asked for it.
void afterLoad(void *Handle, Scope Serves, const void *Code,
               const void *Caller);
void afterFileLoad(void *Handle, Scope Serves, const char *Path);
/// Runs before the driver's call, since another thread may be given the same
/// handle as soon as that returns.
void beforeUnload(void *Handle);

/// Runs \p Action if the driver's call succeeded, and returns \p Status. errno
/// stays as the driver left it.
int onSuccess(int Status, const auto &Action) {
  const int Error = errno;
  if (Status == 0)
    Action();
  errno = Error;
  return Status;
}

} // namespace warpheat::driver

#endif

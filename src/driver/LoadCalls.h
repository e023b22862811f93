// The driver's calls that load and unload code are in both driver libraries.
// Each library defines what they then do.

#ifndef WARPHEAT_DRIVER_LOADCALLS_H
#define WARPHEAT_DRIVER_LOADCALLS_H

#include "driver/Image.h"
#include "driver/Scope.h"

#include <errno.h>
#include <functional>

namespace warpheat::driver {

/// A call with which the program loads a module or a library.
struct LoadCall {
  void **Handle;
  Scope Serves;
  std::function<std::optional<Image>()> ReadImage;
  /// Makes the program's call, and returns its status.
  std::function<int()> Load;
  /// Loads other code into another handle, with the program's options for the
  /// library.
  std::function<int(void **Handle, const void *Code)> LoadInstead;
};

/// Returns the status that the program is to get.
int onLoad(const LoadCall &Call);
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

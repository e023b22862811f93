// This library has the driver's soname, so once it is preloaded, the program
// and cudart take it for the driver. It depends on the real driver under
// another name, and whatever it does not define is found there.
//
//   program, cudart --> this library --> the real driver
//
// It never changes what the program loads. Variants live in modules of their
// own, and only a launch is ever redirected.
//
// Handles are plain pointers here, and structures are declared anew, so that
// the library serves newer drivers than the toolkit that built it.

#ifndef WARPHEAT_DRIVER_DRIVER_H
#define WARPHEAT_DRIVER_DRIVER_H

#include "runtime/cuda/Driver.h"

/// Defines a function that replaces the driver's.
#define DRIVER_ENTRY extern "C" __attribute__((visibility("default"))) int

/// Calls the real driver's function of that name, and returns its status.
#define CALL_REAL(Name, ...)                                                   \
  [](auto... Arguments) {                                                      \
    static warpheat::runtime::backend::DriverFunction<decltype(Arguments)...>  \
        Real = {#Name};                                                        \
    return Real.status(Arguments...);                                          \
  }(__VA_ARGS__)

#define SUCCEEDS(Name, ...) (CALL_REAL(Name __VA_OPT__(, ) __VA_ARGS__) == 0)

namespace warpheat::driver {

/// Returns a device's compute capability, such as 90.
inline unsigned architectureOf(int Device) {
  enum : unsigned char { MajorVersion = 75, MinorVersion = 76 };
  int Major = 0;
  int Minor = 0;
  CALL_REAL(cuDeviceGetAttribute, &Major, int{MajorVersion}, Device);
  CALL_REAL(cuDeviceGetAttribute, &Minor, int{MinorVersion}, Device);
  return (Major * 10) + Minor;
}

} // namespace warpheat::driver

#endif

// The runtime reaches the driver itself, and not through cudart. A failed call
// of cudart would replace an error that the program has yet to read, and cudart
// will not look functions up in a driver that is older than its toolkit.

#ifndef WARPHEAT_RUNTIME_CUDA_DRIVER_H
#define WARPHEAT_RUNTIME_CUDA_DRIVER_H

namespace warpheat::runtime::backend {

/// Returns the driver's function \p Name. Returns null until cudart has loaded
/// the driver, or if the driver has no such function.
void *findInDriver(const char *Name);

/// Returns true in a program for the CPU device.
bool isOnCpu();

/// A function of the driver, which the program need not have linked.
template <typename... Parameters> struct DriverFunction {
  const char *Name;
  void *Address = nullptr;

  /// Returns true if the function exists and succeeds.
  bool operator()(Parameters... Arguments) { return status(Arguments...) == 0; }

  /// Returns the call's status, or -1 if the function does not exist.
  int status(Parameters... Arguments) {
    void *Function = __atomic_load_n(&Address, __ATOMIC_RELAXED);
    if (!Function) {
      Function = findInDriver(Name);
      __atomic_store_n(&Address, Function, __ATOMIC_RELAXED);
    }
    return Function ? reinterpret_cast<int (*)(Parameters...)>(Function)(
                          Arguments...)
                    : -1;
  }
};

} // namespace warpheat::runtime::backend

#endif

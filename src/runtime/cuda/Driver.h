// The runtime reaches the driver itself, and not through cudart. A failed call
// of cudart would replace an error that the program has yet to read, and cudart
// will not look functions up in a driver that is older than its toolkit.

#ifndef WARPHEAT_RUNTIME_CUDA_DRIVER_H
#define WARPHEAT_RUNTIME_CUDA_DRIVER_H

namespace warpheat::runtime::backend {

/// Returns null until cudart has loaded the driver, or if that has no such
/// function.
void *findInDriver(const char *Name);

/// True in a program for the CPU device.
bool isOnCpu();

/// A function of the driver, which the program need not have linked.
template <typename... Parameters> struct DriverFunction {
  const char *Name;
  void *Address = nullptr;

  /// True if it is there, and succeeds.
  bool operator()(Parameters... Arguments) { return status(Arguments...) == 0; }

  /// Returns its status, or -1 if it is not there.
  int status(Parameters... Arguments) {
    void *Found = __atomic_load_n(&Address, __ATOMIC_RELAXED);
    if (!Found) {
      Found = findInDriver(Name);
      __atomic_store_n(&Address, Found, __ATOMIC_RELAXED);
    }
    return Found ? reinterpret_cast<int (*)(Parameters...)>(Found)(Arguments...)
                 : -1;
  }
};

} // namespace warpheat::runtime::backend

#endif

#ifndef WARPHEAT_DRIVER_LAUNCHES_H
#define WARPHEAT_DRIVER_LAUNCHES_H

#include "abi/ModuleTable.h"
#include "runtime/cuda/Variants.h"

namespace warpheat::driver {

/// A launch's arguments, which the driver takes either as a pointer to each, or
/// packed into one buffer that an array of extra options names.
class Arguments {
public:
  Arguments(const abi::KernelEntry &Kernel, void **Pointers, void **Extra);

  /// Returns false for arguments that the driver will refuse, or for unknown
  /// options.
  bool areUnderstood() const { return Understood; }
  void **pointers() { return Separate ? Separate : Unpacked.data(); }

private:
  void **Separate;
  std::vector<void *> Unpacked;
  bool Understood;
};

/// Does what the program's own call of cuLaunchKernel would.
int launchKernel(void *Function, const runtime::DriverLaunchConfig &Config,
                 void **Pointers, void **Extra);

} // namespace warpheat::driver

#endif

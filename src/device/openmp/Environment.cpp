// What libomptarget tells the device of itself.

#include "Target.h"

namespace warpheat::openmp {

[[gnu::used, gnu::retain,
  gnu::visibility("protected")]] DeviceEnvironment Device;

extern "C" {

int omp_is_initial_device() { return 0; }
int omp_get_num_devices() { return static_cast<int>(Device.NumDevices); }
int omp_get_initial_device() { return omp_get_num_devices(); }
int omp_get_device_num() { return static_cast<int>(Device.DeviceNumber); }

double omp_get_wtick() { return 1 / static_cast<double>(ticksPerSecond()); }
double omp_get_wtime() {
  return static_cast<double>(ticks()) * omp_get_wtick();
}

/// A pointer to a function may have come from the host.
void *__llvm_omp_indirect_call_lookup(void *Function) {
  const auto Wanted = reinterpret_cast<uintptr_t>(Function);
  const IndirectTarget *First = Device.IndirectTargets;
  for (uint64_t Count = Device.NumIndirectTargets; Count != 0;) {
    const IndirectTarget &Middle = First[Count / 2];
    if (Middle.OnHost == Wanted)
      return Middle.OnDevice;
    if (Middle.OnHost < Wanted)
      First = &Middle + 1;
    Count = Middle.OnHost < Wanted ? (Count - 1) / 2 : Count / 2;
  }
  return Function;
}

[[gnu::weak]] void __cxa_pure_virtual() {
  fail("a pure virtual function was called");
}
}

} // namespace warpheat::openmp

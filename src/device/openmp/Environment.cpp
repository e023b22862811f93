// The facts about the device that libomptarget supplies.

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

[[gnu::weak]] void __cxa_pure_virtual() {
  fail("a pure virtual function was called");
}
}

} // namespace warpheat::openmp

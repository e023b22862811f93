// NVML, whose library comes with the driver. It lists and names the devices,
// and returns the clock rates that the runtime reports. Every other query fails
// as on a GPU that lacks the sensor, which programs must already handle.

#include "cpu/cudart/Device.h"
#include "cpu/libraries/Libraries.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace warpheat::cpu {

// These are values of nvmlReturn_t.
static constexpr int Success = 0;
static constexpr int InvalidArgument = 2;
static constexpr int NotSupported = 3;
static constexpr int NotFound = 6;
static constexpr int InsufficientSize = 7;

static int succeed() { return Success; }
static int refuse() { return NotSupported; }

static const char *errorString(int Status) {
  switch (Status) {
  case Success:
    return "Success";
  case InvalidArgument:
    return "Invalid Argument";
  case NotSupported:
    return "Not Supported";
  case NotFound:
    return "Not Found";
  case InsufficientSize:
    return "Insufficient Size";
  default:
    return "Unknown Error";
  }
}

static int getCount(unsigned *Count) {
  return store(Count, numDevices()) ? InvalidArgument : Success;
}

/// A device's handle is its number plus one, so that none is null.
static int getHandle(int Ordinal, uintptr_t *Handle) {
  return checkDevice(Ordinal) || store(Handle, Ordinal + 1) ? InvalidArgument
                                                            : Success;
}

static int getName(uintptr_t Handle, char *Name, unsigned Capacity) {
  const int Ordinal = static_cast<int>(Handle) - 1;
  cudaDeviceProp Properties = {};
  if (!Name || checkDevice(Ordinal) ||
      cudaGetDeviceProperties(&Properties, Ordinal))
    return InvalidArgument;
  return std::cmp_less(std::snprintf(Name, Capacity, "%s", Properties.name),
                       Capacity)
             ? Success
             : InsufficientSize;
}

/// The address is "domain:bus:device.function", and only the bus differs.
static int getHandleByBus(const char *Address, uintptr_t *Handle) {
  const StringRef Bus =
      StringRef(Address ? Address : "").rsplit(':').first.rsplit(':').second;
  int BusId = 0;
  if (!to_integer(Bus, BusId, 16))
    return InvalidArgument;
  for (int Ordinal = 0; Ordinal < numDevices(); ++Ordinal)
    if (int DeviceBusId = 0;
        !cudaDeviceGetAttribute(&DeviceBusId, cudaDevAttrPciBusId, Ordinal) &&
        DeviceBusId == BusId)
      return getHandle(Ordinal, Handle);
  return NotFound;
}

static int getClock(uintptr_t Handle, int Kind, unsigned *Megahertz) {
  constexpr int MemoryClock = 2;
  const int Ordinal = static_cast<int>(Handle) - 1;
  int Kilohertz = 0;
  if (checkDevice(Ordinal) ||
      cudaDeviceGetAttribute(&Kilohertz,
                             Kind == MemoryClock ? cudaDevAttrMemoryClockRate
                                                 : cudaDevAttrClockRate,
                             Ordinal))
    return InvalidArgument;
  return store(Megahertz, Kilohertz / 1000) ? InvalidArgument : Success;
}

void *findNvmlCall(StringRef Name) {
  if (!Name.consume_front("nvml"))
    return nullptr;
  return StringSwitch<void *>(Name.split("_v").first)
      .Cases({"Init", "InitWithFlags", "Shutdown"}, addressOf(succeed))
      .Case("DeviceGetCount", addressOf(getCount))
      .Case("DeviceGetHandleByIndex", addressOf(getHandle))
      .Case("DeviceGetHandleByPciBusId", addressOf(getHandleByBus))
      .Cases({"DeviceGetClockInfo", "DeviceGetMaxClockInfo"},
             addressOf(getClock))
      .Case("DeviceGetName", addressOf(getName))
      .Case("ErrorString", addressOf(errorString))
      .Default(addressOf(refuse));
}

} // namespace warpheat::cpu

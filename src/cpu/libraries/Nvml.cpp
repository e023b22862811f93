// NVML, whose library comes with the driver. It lists and names the devices.
// Every other query is answered as by a GPU that lacks that sensor, which
// programs have to expect.

#include "cpu/cudart/Device.h"
#include "cpu/libraries/Libraries.h"

#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace warpheat::cpu {

// These are values of nvmlReturn_t.
static constexpr int Success = 0;
static constexpr int InvalidArgument = 2;
static constexpr int NotSupported = 3;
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
  case InsufficientSize:
    return "Insufficient Size";
  default:
    return "Unknown Error";
  }
}

static int getCount(unsigned *Count) {
  return give(Count, numDevices()) ? InvalidArgument : Success;
}

/// A device's handle is its number plus one, so that none is null.
static int getHandle(int Number, uintptr_t *Handle) {
  return checkDevice(Number) || give(Handle, Number + 1) ? InvalidArgument
                                                         : Success;
}

static int getName(uintptr_t Handle, char *Name, unsigned Room) {
  const int Number = static_cast<int>(Handle) - 1;
  cudaDeviceProp Properties = {};
  if (!Name || checkDevice(Number) ||
      cudaGetDeviceProperties(&Properties, Number))
    return InvalidArgument;
  return std::cmp_less(std::snprintf(Name, Room, "%s", Properties.name), Room)
             ? Success
             : InsufficientSize;
}

void *findNvmlCall(StringRef Name) {
  if (!Name.consume_front("nvml"))
    return nullptr;
  return StringSwitch<void *>(Name.split("_v").first)
      .Cases({"Init", "InitWithFlags", "Shutdown"}, addressOf(succeed))
      .Case("DeviceGetCount", addressOf(getCount))
      .Case("DeviceGetHandleByIndex", addressOf(getHandle))
      .Case("DeviceGetName", addressOf(getName))
      .Case("ErrorString", addressOf(errorString))
      .Default(addressOf(refuse));
}

} // namespace warpheat::cpu

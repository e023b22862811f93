// The part of the back end that needs only the driver, and no cudart.

#include "runtime/Backend.h"
#include "runtime/cuda/Driver.h"
#include "runtime/cuda/Variants.h"

namespace warpheat::runtime::backend {

uint64_t currentContext() {
  static DriverFunction<void *, uint64_t *> GetId = {"cuCtxGetId"};
  uint64_t Id = 0;
  return GetId(nullptr, &Id) ? Id + 1 : 0;
}

static DriverFunction<void *, int *> GetCaptureStatus = {"cuStreamIsCapturing"};

bool isCapturing(void *Stream) {
  int Status = 0;
  return GetCaptureStatus(Stream, &Status) && Status != 0;
}

bool isKnownNotCapturing(void *Stream) {
  int Status = 0;
  return GetCaptureStatus(Stream, &Status) && Status == 0;
}

static DriverFunction<unsigned, const int *, void **, uint64_t> GetAttributes =
    {"cuPointerGetAttributes"};

bool isOnCurrentDevice(uint64_t Address) {
  static constexpr int DeviceNumber = 9;
  int Owner = -1;
  void *Answer = &Owner;
  return GetAttributes(1, &DeviceNumber, &Answer, Address) &&
         Owner == currentDevice();
}

/// Only memory from the three ordinary allocators qualifies. That leaves out
/// host memory, and ranges from cuMemMap, which may map the same memory twice.
Allocation allocationAround(uint64_t Address) {
  enum : uint8_t {
    Managed = 8,
    FromMalloc = 10,
    Start = 11,
    Size = 12,
    Pool = 17
  };
  static constexpr int Attributes[] = {Start, Size, FromMalloc, Managed, Pool};
  uint64_t Values[5] = {};
  void *Answers[] = {Values, Values + 1, Values + 2, Values + 3, Values + 4};
  if (Address == 0 || !GetAttributes(5, Attributes, Answers, Address))
    return {};
  return (Values[2] | Values[3] | Values[4]) != 0
             ? Allocation{Values[0], Values[1]}
             : Allocation();
}

} // namespace warpheat::runtime::backend

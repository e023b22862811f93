// Helps to read the counts while kernels hang or after they have failed. It
// uses only the driver.

#include "runtime/cuda/Waiting.h"

#include "runtime/Backend.h"
#include "runtime/System.h"
#include "runtime/cuda/Driver.h"

namespace warpheat::runtime::backend {

static constexpr int NotReady = 600;

bool endsSoon(void *Stream, uint64_t Timeout) {
  static DriverFunction<void *> Query = {"cuStreamQuery"};
  return os::pollUntil([&] { return Query.status(Stream) != NotReady; },
                       Timeout);
}

/// Before CUDA 12.5, the driver can be asked only about blocking streams.
bool contextEndsWorkSoon(uint64_t Timeout) {
  static DriverFunction<void **> GetContext = {"cuCtxGetCurrent"};
  static DriverFunction<void **, unsigned> Create = {"cuEventCreate"};
  static DriverFunction<void *, void *> Record = {"cuCtxRecordEvent"};
  static DriverFunction<void *> Query = {"cuEventQuery"};
  static DriverFunction<void *> Destroy = {"cuEventDestroy_v2"};
  constexpr unsigned WithoutTiming = 2;
  void *Context = nullptr;
  void *Event = nullptr;
  if (!GetContext(&Context) || !Create(&Event, WithoutTiming))
    return true;
  const bool Ends =
      Record(Context, Event)
          ? os::pollUntil([&] { return Query.status(Event) != NotReady; },
                          Timeout)
          : endsSoon(nullptr, Timeout);
  Destroy(Event);
  return Ends;
}

void *createNonBlockingStream() {
  static DriverFunction<void **, unsigned> Create = {"cuStreamCreate"};
  constexpr unsigned NonBlocking = 1;
  void *Stream = nullptr;
  // The CPU device ends its kernels instead.
  return !isOnCpu() && Create(&Stream, NonBlocking) ? Stream : nullptr;
}

void allowReadsAfterFailure(bool Allows) {
  static DriverFunction<int> ReadCounts = {"warpheatReadCounts"};
  if (isOnCpu())
    ReadCounts(Allows ? 1 : 0);
}

} // namespace warpheat::runtime::backend

// Gets at the counts while kernels hang or have failed, through the driver
// alone.

#include "runtime/cuda/Waiting.h"

#include "runtime/Backend.h"
#include "runtime/System.h"
#include "runtime/cuda/Driver.h"

namespace warpheat::runtime::backend {

static constexpr int NotReady = 600;

bool endsSoon(void *Stream, uint64_t Patience) {
  static DriverFunction<void *> Query = {"cuStreamQuery"};
  return os::holdsSoon([&] { return Query.status(Stream) != NotReady; },
                       Patience);
}

/// Before CUDA 12.5, the driver can be asked only about blocking streams.
bool contextEndsWorkSoon(uint64_t Patience) {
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
          ? os::holdsSoon([&] { return Query.status(Event) != NotReady; },
                          Patience)
          : endsSoon(nullptr, Patience);
  Destroy(Event);
  return Ends;
}

void *makeStreamBeside() {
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

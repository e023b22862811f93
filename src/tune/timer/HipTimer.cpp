// A library that is preloaded into a timed HIP program. HIP can give a launch
// two events, which then hold the times at which the kernel itself began and
// ended. Other kinds of launch get an event before and after them in their
// stream. Kernels in graphs are not timed.

#include "abi/HipCalls.h"
#include "abi/HipInterpose.h"
#include "tune/timer/Gate.h"
#include "tune/timer/Totals.h"

#include <deque>
#include <mutex>
#include <unistd.h>

using namespace warpheat;
using abi::Dim3;

// NOLINTBEGIN(readability-identifier-naming,misc-use-internal-linkage)
extern "C" {
int hipEventCreate(void **Event);
int hipEventDestroy(void *Event);
int hipEventElapsedTime(float *Milliseconds, void *Start, void *End);
int hipEventQuery(void *Event);
int hipEventRecord(void *Event, void *Stream);
int hipEventSynchronize(void *Event);
int hipExtLaunchKernel(const void *Kernel, Dim3 Grid, Dim3 Block,
                       void **Arguments, size_t SharedBytes, void *Stream,
                       void *Start, void *End, int Flags);
const char *hipKernelNameRef(void *Kernel);
const char *hipKernelNameRefByPtr(const void *Kernel, void *Stream);
int hipLaunchCooperativeKernel(const void *Kernel, Dim3 Grid, Dim3 Block,
                               void **Arguments, unsigned SharedBytes,
                               void *Stream);
int hipStreamDestroy(void *Stream);
}
// NOLINTEND(readability-identifier-naming,misc-use-internal-linkage)

namespace {

struct Timing {
  std::string Kernel;
  TimedShape Shape;
  void *Stream;
  void *Start = nullptr;
  void *End = nullptr;

  void destroyEvents() const {
    hipEventDestroy(Start);
    hipEventDestroy(End);
  }
};

struct Timings {
  std::mutex Lock;
  std::deque<Timing> Running;
  Totals Done;
  pid_t Process = getpid();

  /// Waits for the kernel, and adds its time.
  void finish(const Timing &Ended) {
    float Milliseconds = 0;
    if (hipEventSynchronize(Ended.End) == 0 &&
        hipEventElapsedTime(&Milliseconds, Ended.Start, Ended.End) == 0 &&
        Milliseconds > 0)
      Done[Ended.Kernel][Ended.Shape].add(
          static_cast<uint64_t>(Milliseconds * 1e6));
    Ended.destroyEvents();
  }

  /// Never waits unless told to, since a kernel may be waiting for the host.
  /// Asking about an event would end any stream's capture with an error.
  void collect(bool Waits) {
    const std::scoped_lock Held(Lock);
    for (; !Running.empty() && !gate().isCapturing() &&
           (Waits || hipEventQuery(Running.front().End) == 0);
         Running.pop_front())
      finish(Running.front());
  }

  /// An event points to its stream, and must not be used once that is gone. HIP
  /// waits for a stream before it destroys it, so this waits no longer.
  void collectFrom(void *Stream) {
    const std::scoped_lock Held(Lock);
    std::erase_if(Running, [&](const Timing &Each) {
      if (Each.Stream != Stream)
        return false;
      if (gate().isCapturing())
        Each.destroyEvents();
      else
        finish(Each);
      return true;
    });
  }
};

} // namespace

static void writeTotals();

/// Made once HIP has started, so that the handler runs before HIP ends.
static Timings &timings() {
  static Timings *All = std::atexit(writeTotals) == 0 ? new Timings : nullptr;
  return *All;
}

static void writeTotals() {
  if (timings().Process != getpid())
    return;
  timings().collect(/*Waits=*/true);
  saveForTuner(timings().Done);
}

static bool canBeTimed(void *Stream) {
  int Device = -1;
  int Capturing = 0;
  uint64_t Id = 0;
  if (hipGetDevice(&Device) != 0)
    return false;
  return !Stream ||
         (hipStreamGetCaptureInfo(Stream, &Capturing, &Id) == 0 && !Capturing &&
          (reinterpret_cast<uintptr_t>(Stream) <= 2 ||
           hipGetStreamDeviceId(Stream) == Device));
}

/// \p Name gives the kernel's, and \p Timed launches it between two events. A
/// launch that fails is made again as the program made it, to leave its error.
template <typename Namer, typename WithEvents, typename Plain>
static int timeLaunch(Dim3 Grid, Dim3 Block, void *Stream, Namer Name,
                      WithEvents Timed, Plain Untimed) {
  const ThroughGate Passing;
  const char *Kernel = canBeTimed(Stream) ? Name() : nullptr;
  if (!Kernel)
    return Untimed();
  timings().collect(/*Waits=*/false);
  Timing Own = {
      Kernel, {Grid.X, Grid.Y, Grid.Z, Block.X, Block.Y, Block.Z}, Stream};
  if (hipEventCreate(&Own.Start) != 0 || hipEventCreate(&Own.End) != 0 ||
      Timed(Own.Start, Own.End) != 0) {
    Own.destroyEvents();
    return Untimed();
  }
  const std::scoped_lock Held(timings().Lock);
  timings().Running.push_back(std::move(Own));
  return 0;
}

template <typename Namer, typename Plain>
static int timeInStream(Dim3 Grid, Dim3 Block, void *Stream, Namer Name,
                        Plain Launch) {
  auto Between = [&](void *Start, void *End) {
    hipEventRecord(Start, Stream);
    const int Result = Launch();
    hipEventRecord(End, Stream);
    return Result;
  };
  return timeLaunch(Grid, Block, Stream, Name, Between, Launch);
}

// NOLINTBEGIN(readability-identifier-naming)
#define EXPORT __attribute__((visibility("default")))

EXPORT int hipLaunchKernel(const void *Kernel, Dim3 Grid, Dim3 Block,
                           void **Arguments, size_t SharedBytes, void *Stream) {
  auto *Launch = WARPHEAT_NEXT(hipLaunchKernel);
  return timeLaunch(
      Grid, Block, Stream,
      [&] { return hipKernelNameRefByPtr(Kernel, Stream); },
      [&](void *Start, void *End) {
        return hipExtLaunchKernel(Kernel, Grid, Block, Arguments, SharedBytes,
                                  Stream, Start, End, 0);
      },
      [&] {
        return Launch(Kernel, Grid, Block, Arguments, SharedBytes, Stream);
      });
}

EXPORT int hipLaunchKernel_spt(const void *Kernel, Dim3 Grid, Dim3 Block,
                               void **Arguments, size_t SharedBytes,
                               void *Stream) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): hipStreamPerThread.
  Stream = reinterpret_cast<uintptr_t>(Stream) < 2 ? reinterpret_cast<void *>(2)
                                                   : Stream;
  return hipLaunchKernel(Kernel, Grid, Block, Arguments, SharedBytes, Stream);
}

EXPORT int hipLaunchCooperativeKernel(const void *Kernel, Dim3 Grid, Dim3 Block,
                                      void **Arguments, unsigned SharedBytes,
                                      void *Stream) {
  auto *Launch = WARPHEAT_NEXT(hipLaunchCooperativeKernel);
  return timeInStream(
      Grid, Block, Stream,
      [&] { return hipKernelNameRefByPtr(Kernel, Stream); },
      [&] {
        return Launch(Kernel, Grid, Block, Arguments, SharedBytes, Stream);
      });
}

EXPORT int hipModuleLaunchKernel(void *Kernel, unsigned GridX, unsigned GridY,
                                 unsigned GridZ, unsigned BlockX,
                                 unsigned BlockY, unsigned BlockZ,
                                 unsigned SharedBytes, void *Stream,
                                 void **Arguments, void **Extra) {
  auto *Launch = WARPHEAT_NEXT(hipModuleLaunchKernel);
  return timeInStream(
      {GridX, GridY, GridZ}, {BlockX, BlockY, BlockZ}, Stream,
      [&] { return hipKernelNameRef(Kernel); },
      [&] {
        return Launch(Kernel, GridX, GridY, GridZ, BlockX, BlockY, BlockZ,
                      SharedBytes, Stream, Arguments, Extra);
      });
}

EXPORT int hipStreamDestroy(void *Stream) {
  auto *Destroy = WARPHEAT_NEXT(hipStreamDestroy);
  timings().collectFrom(Stream);
  return Destroy(Stream);
}

EXPORT int hipDeviceReset() {
  auto *Reset = WARPHEAT_NEXT(hipDeviceReset);
  if (canBeTimed(nullptr))
    timings().collect(/*Waits=*/true);
  return Reset();
}
// NOLINTEND(readability-identifier-naming)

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
  Totals Finished;
  pid_t Process = getpid();

  /// Waits for the kernel, and adds its time.
  void finish(const Timing &Ended) {
    float Milliseconds = 0;
    if (hipEventSynchronize(Ended.End) == 0 &&
        hipEventElapsedTime(&Milliseconds, Ended.Start, Ended.End) == 0 &&
        Milliseconds > 0)
      Finished[Ended.Kernel][Ended.Shape].add(
          static_cast<uint64_t>(Milliseconds * 1e6));
    Ended.destroyEvents();
  }

  /// Adds the times of the kernels that have ended. It waits for the others
  /// only if \p Waits, since a kernel may be waiting for the host. It does
  /// nothing during a stream capture, which querying an event would end with an
  /// error.
  void collect(bool Waits) {
    const std::scoped_lock Held(Lock);
    for (; !Running.empty() && !gate().isCapturing() &&
           (Waits || hipEventQuery(Running.front().End) == 0);
         Running.pop_front())
      finish(Running.front());
  }

  /// Collects the launches in \p Stream, which is about to be destroyed, since
  /// an event must not be used after its stream. HIP waits for a stream before
  /// it destroys it, so this adds no wait.
  void collectFrom(void *Stream) {
    const std::scoped_lock Held(Lock);
    std::erase_if(Running, [&](const Timing &Launch) {
      if (Launch.Stream != Stream)
        return false;
      if (gate().isCapturing())
        Launch.destroyEvents();
      else
        finish(Launch);
      return true;
    });
  }
};

} // namespace

static void writeTotals();

/// The first call comes after HIP has started, so that the exit handler runs
/// before HIP shuts down.
static Timings &timings() {
  static Timings *Instance =
      std::atexit(writeTotals) == 0 ? new Timings : nullptr;
  return *Instance;
}

static void writeTotals() {
  if (timings().Process != getpid())
    return;
  timings().collect(/*Waits=*/true);
  saveForTuner(timings().Finished);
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

/// Times one launch. \p GetName returns the kernel's name, and \p Timed
/// launches it between two events. A launch that fails is repeated with
/// \p Untimed, as the program made it, so that the program sees its error.
template <typename Namer, typename WithEvents, typename Plain>
static int timeLaunch(Dim3 Grid, Dim3 Block, void *Stream, Namer GetName,
                      WithEvents Timed, Plain Untimed) {
  const InsideGate Inside;
  const char *Kernel = canBeTimed(Stream) ? GetName() : nullptr;
  if (!Kernel)
    return Untimed();
  timings().collect(/*Waits=*/false);
  Timing Launch = {
      Kernel, {Grid.X, Grid.Y, Grid.Z, Block.X, Block.Y, Block.Z}, Stream};
  if (hipEventCreate(&Launch.Start) != 0 || hipEventCreate(&Launch.End) != 0 ||
      Timed(Launch.Start, Launch.End) != 0) {
    Launch.destroyEvents();
    return Untimed();
  }
  const std::scoped_lock Held(timings().Lock);
  timings().Running.push_back(std::move(Launch));
  return 0;
}

template <typename Namer, typename Plain>
static int timeInStream(Dim3 Grid, Dim3 Block, void *Stream, Namer GetName,
                        Plain Launch) {
  auto Between = [&](void *Start, void *End) {
    hipEventRecord(Start, Stream);
    const int Result = Launch();
    hipEventRecord(End, Stream);
    return Result;
  };
  return timeLaunch(Grid, Block, Stream, GetName, Between, Launch);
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

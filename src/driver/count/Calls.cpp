// The driver's calls that run an instrumented module, or end its context. This
// library stands in front of the driver as the one in driver/Driver.h does.

#include "abi/LoadedModules.h"
#include "driver/Driver.h"
#include "driver/LoadCalls.h"
#include "driver/RunJob.h"
#include "driver/count/Contexts.h"
#include "driver/count/InstrumentedModules.h"
#include "driver/count/Substitutes.h"
#include "driver/jit/Objects.h"
#include "runtime/Backend.h"
#include "runtime/cuda/Variants.h"

#include <bit>
#include <map>
#include <mutex>
#include <utility>

using namespace warpheat;
using namespace warpheat::driver;

namespace {

struct PrimaryContext {
  void *Handle = nullptr;
  /// The true number may be higher, since cudart has private entry points into
  /// the driver.
  unsigned Retains = 0;
};

/// A module that has a substitute. It stays loaded for as long as that, since
/// unloading waits for kernels, and would end a stream's capture.
struct Original {
  void *Handle;
  Scope Serves;
  uint64_t Context;
};

using Originals = WatchedObjects<Original>;

/// Keeps this thread's calls from invalidating the capture of a stream.
class RelaxedCapture {
public:
  RelaxedCapture() { CALL_REAL(cuThreadExchangeStreamCaptureMode, &Mode); }
  RelaxedCapture(const RelaxedCapture &) = delete;
  RelaxedCapture &operator=(const RelaxedCapture &) = delete;
  ~RelaxedCapture() { CALL_REAL(cuThreadExchangeStreamCaptureMode, &Mode); }

private:
  static constexpr int Relaxed = 2;
  int Mode = Relaxed;
};

} // namespace

static std::mutex PrimariesLock;

/// Returns the primary context of each device. The map is never destroyed,
/// since the program's destructors may still use it.
static std::map<int, PrimaryContext> &primaries() {
  static auto &Known = *new std::map<int, PrimaryContext>;
  return Known;
}

/// Returns the contexts that the release may end. Reading their counts waits
/// for their kernels, which a release that is not the last must not do.
static std::vector<int> noteRelease(int Device) {
  const std::scoped_lock Held(PrimariesLock);
  PrimaryContext &Primary = primaries()[Device];
  if (Primary.Retains == 0)
    return contextsOnDevice(Device);
  return --Primary.Retains == 0 ? contextsWithHandle(Primary.Handle)
                                : std::vector<int>();
}

/// Returns the image, unless it is compiled into NVIDIA's libraries or into a
/// Python package. PyTorch's images are large, and have no counters or lines.
static std::optional<Image> usersImageOf(const LoadCall &Call) {
  std::optional<Image> Code = Call.ReadImage();
  return Code && Code->isEmbedded() && abi::isInPythonPackage(Code->path())
             ? std::nullopt
             : std::move(Code);
}

int driver::onLoad(const LoadCall &Call) {
  const bool Substitutes = mode() == abi::DriverMode::Cover;
  // The CPU device cannot load a cubin that has no PTX in it.
  const bool SkipsOriginal = Substitutes && runtime::backend::isOnCpu();
  if (const auto Code =
          SkipsOriginal && Call.Handle ? usersImageOf(Call) : std::nullopt)
    if (void *Substitute = loadSubstitute(Call, *Code)) {
      *Call.Handle = Substitute;
      return 0;
    }
  // The program's own call gives it the usual status and logs.
  return onSuccess(Call.Load(), [&] {
    // A handle from a context that has ended may have been given out again.
    Originals::all().remove(*Call.Handle);
    const RelaxedCapture Relaxed;
    const std::optional<Image> Code = usersImageOf(Call);
    if (!Code)
      return;
    void *Substitute =
        Substitutes && !SkipsOriginal ? loadSubstitute(Call, *Code) : nullptr;
    if (Substitute)
      Originals::all().add(Substitute,
                           {std::exchange(*Call.Handle, Substitute),
                            Call.Serves, runtime::backend::currentContext()});
    else
      addInstrumentedModule(*Call.Handle, Call.Serves, Code->bytes());
  });
}

void driver::beforeUnload(void *Handle) {
  removeInstrumentedModule(Handle);
  const Original *Replaced = Originals::all().find(Handle);
  if (Replaced && Replaced->Serves == Scope::AllContexts)
    CALL_REAL(cuLibraryUnload, Replaced->Handle);
  else if (Replaced && Replaced->Context == runtime::backend::currentContext())
    CALL_REAL(cuModuleUnload, Replaced->Handle);
  Originals::all().remove(Handle);
}

// NOLINTBEGIN(readability-identifier-naming,misc-use-internal-linkage)
/// The Python part calls this for coverage.py, and before os._exit.
DRIVER_ENTRY warpheat_save_counts() { return saveCounts(); }

DRIVER_ENTRY cuDevicePrimaryCtxRetain(void **Context, int Device) {
  const int Status = CALL_REAL(cuDevicePrimaryCtxRetain, Context, Device);
  const std::scoped_lock Held(PrimariesLock);
  if (Status == 0)
    primaries()[Device] = {*Context, primaries()[Device].Retains + 1};
  return Status;
}

DRIVER_ENTRY cuGreenCtxDestroy(void *Green) {
  void *Context = nullptr;
  CALL_REAL(cuCtxFromGreenCtx, &Context, Green);
  return endContexts(contextsWithHandle(Context), Ending::Certain,
                     [&] { return CALL_REAL(cuGreenCtxDestroy, Green); });
}

// Each of these calls has a _v2 version, which is treated the same way.
#define ENDING_CALLS(Suffix)                                                   \
  DRIVER_ENTRY cuCtxDestroy##Suffix(void *Context) {                           \
    return endContexts(contextsWithHandle(Context), Ending::Certain, [&] {     \
      return CALL_REAL(cuCtxDestroy##Suffix, Context);                         \
    });                                                                        \
  }                                                                            \
  DRIVER_ENTRY cuDevicePrimaryCtxRelease##Suffix(int Device) {                 \
    return endContexts(noteRelease(Device), Ending::Possible, [&] {            \
      return CALL_REAL(cuDevicePrimaryCtxRelease##Suffix, Device);             \
    });                                                                        \
  }                                                                            \
  DRIVER_ENTRY cuDevicePrimaryCtxReset##Suffix(int Device) {                   \
    return endContexts(contextsOnDevice(Device), Ending::Possible, [&] {       \
      return CALL_REAL(cuDevicePrimaryCtxReset##Suffix, Device);               \
    });                                                                        \
  }
ENDING_CALLS()
ENDING_CALLS(_v2)

/// Returns the handle by which a call without _ptsz would name the stream.
static void *perThread(void *Stream) {
  constexpr uintptr_t PerThreadStream = 2;
  return Stream ? Stream : std::bit_cast<void *>(PerThreadStream);
}

// Each of these calls has a _ptsz version, for the per-thread default stream.
#define LAUNCH_CALLS(Suffix, StreamOf)                                         \
  DRIVER_ENTRY cuLaunchKernel##Suffix(                                         \
      void *Kernel, unsigned GridX, unsigned GridY, unsigned GridZ,            \
      unsigned BlockX, unsigned BlockY, unsigned BlockZ, unsigned Shared,      \
      void *Stream, void **Pointers, void **Extra) {                           \
    return launchWithHooks(StreamOf(Stream), [&] {                             \
      return CALL_REAL(cuLaunchKernel##Suffix, Kernel, GridX, GridY, GridZ,    \
                       BlockX, BlockY, BlockZ, Shared, Stream, Pointers,       \
                       Extra);                                                 \
    });                                                                        \
  }                                                                            \
  DRIVER_ENTRY cuLaunchCooperativeKernel##Suffix(                              \
      void *Kernel, unsigned GridX, unsigned GridY, unsigned GridZ,            \
      unsigned BlockX, unsigned BlockY, unsigned BlockZ, unsigned Shared,      \
      void *Stream, void **Pointers) {                                         \
    return launchWithHooks(StreamOf(Stream), [&] {                             \
      return CALL_REAL(cuLaunchCooperativeKernel##Suffix, Kernel, GridX,       \
                       GridY, GridZ, BlockX, BlockY, BlockZ, Shared, Stream,   \
                       Pointers);                                              \
    });                                                                        \
  }                                                                            \
  DRIVER_ENTRY cuLaunchKernelEx##Suffix(                                       \
      const runtime::DriverLaunchConfig *Config, void *Kernel,                 \
      void **Pointers, void **Extra) {                                         \
    return launchWithHooks(StreamOf(Config ? Config->Stream : nullptr), [&] {  \
      return CALL_REAL(cuLaunchKernelEx##Suffix, Config, Kernel, Pointers,     \
                       Extra);                                                 \
    });                                                                        \
  }                                                                            \
  DRIVER_ENTRY cuGraphLaunch##Suffix(void *Graph, void *Stream) {              \
    return launchWithHooks(StreamOf(Stream), [&] {                             \
      return CALL_REAL(cuGraphLaunch##Suffix, Graph, Stream);                  \
    });                                                                        \
  }
LAUNCH_CALLS(, )
LAUNCH_CALLS(_ptsz, perThread)
// NOLINTEND(readability-identifier-naming,misc-use-internal-linkage)

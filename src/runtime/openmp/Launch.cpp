// The plugin sends each target region's launch here. A variant is an offload
// entry of its own, with the generic kernel's parameters and launch.

#include "abi/HostHooks.h"
#include "abi/OpenMpApi.h"
#include "runtime/Guard.h"
#include "runtime/Hooks.h"
#include "runtime/Kernels.h"
#include "runtime/LaunchFacts.h"
#include "runtime/Rehearse.h"

using namespace warpheat;
using namespace warpheat::runtime;
using abi::openmp::KernelArguments;

/// Points \p Arguments at the kernel's arguments, and returns false unless
/// their number is as expected. The first argument is libomptarget's own, and
/// is skipped.
static bool findArguments(const abi::Kernel &Kernel,
                          const KernelArguments &Args, void **Arguments) {
  uint32_t Count = 1;
  for (uint32_t I = 0; I < Args.Count; ++I) {
    if (!(Args.Types[I] & KernelArguments::IsParameter))
      continue;
    if (Count == abi::MaxArguments)
      return false;
    Arguments[Count++] = static_cast<void *>(&Args.Bases[I]);
  }
  return Count == Kernel.NumArguments;
}

/// Returns a nominal shape. libomptarget chooses the real one, mostly from the
/// trip count.
static abi::Shape shapeOf(const KernelArguments &Args) {
  const uint64_t Trips = Args.TripCount != 0 ? Args.TripCount : 1;
  return {{Trips < INT32_MAX ? static_cast<uint32_t>(Trips) : INT32_MAX, 1, 1},
          {1, 1, 1}};
}

static const abi::Variant *choose(const abi::Kernel &Kernel,
                                  const Launch &Request) {
  for (uint32_t I = 0; I < Kernel.NumVariants; ++I)
    if (Kernel.Variants[I].Enabled && guardHolds(Kernel.Variants[I], Request))
      return &Kernel.Variants[I];
  return nullptr;
}

// NOLINTNEXTLINE(misc-use-internal-linkage): the plugin calls it by name.
extern "C" int __warpheat___tgt_target_kernel(void *Location, int64_t Device,
                                              int32_t Teams, int32_t Threads,
                                              const void *Handle,
                                              KernelArguments *Args) {
  __warpheat_before_launch();
  void *Arguments[abi::MaxArguments];
  const Launch Request = {shapeOf(*Args), Arguments};
  abi::Kernel *Kernel = findKernel(Handle);
  const bool IsReadable = Kernel && findArguments(*Kernel, *Args, Arguments);
  const bool HasVariants =
      IsReadable && Kernel->NumVariants != 0 && !Kernel->GenericOnly;
  auto Start = [&, Count = Args->Count](const abi::Variant *Variant) {
    // libomptarget changes the count, and a rehearsal repeats the launch.
    Args->Count = Count;
    return __tgt_target_kernel(Location, Device, Teams, Threads,
                               Variant ? Variant : Handle, Args);
  };
  abi::RehearseFunction *Timer =
      HasVariants && rehearses() ? findRehearser(nullptr, abi::RehearseOpenMp)
                                 : nullptr;
  abi::openmp::Launch Region = {Location, Device, Args};
  const bool HasLaunched =
      Timer &&
      rehearse(
          *Timer, *Kernel, Arguments, &Region,
          [&](abi::Variant &Tried) { return guardHolds(Tried, Request); },
          [&](const abi::Variant *Tried) { return Start(Tried) == 0; });
  const abi::Variant *Chosen =
      HasVariants && !HasLaunched ? choose(*Kernel, Request) : nullptr;

  const int Result = HasLaunched ? 0 : Start(Chosen);
  if (Result == 0) {
    if (IsReadable && Kernel->NumFields != 0)
      recordLaunch(*Kernel, Request);
    if (Kernel)
      logLaunch(*Kernel, Chosen);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    noteStarted(reinterpret_cast<void *>(Device == abi::openmp::DefaultDevice
                                             ? omp_get_default_device()
                                             : Device));
  }
  endLaunch();
  return Result;
}

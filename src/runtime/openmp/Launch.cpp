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

/// False unless they are as many as the kernel takes. Its first is
/// libomptarget's own.
static bool findArguments(const abi::Kernel &Of, const KernelArguments &Given,
                          void **Arguments) {
  uint32_t Count = 1;
  for (uint32_t I = 0; I < Given.Count; ++I) {
    if (!(Given.Types[I] & KernelArguments::IsParameter))
      continue;
    if (Count == abi::MaxArguments)
      return false;
    Arguments[Count++] = static_cast<void *>(&Given.Bases[I]);
  }
  return Count == Of.NumArguments;
}

/// libomptarget chooses the real one, mostly from the trip count.
static abi::Shape shapeOf(const KernelArguments &Given) {
  const uint64_t Trips = Given.TripCount != 0 ? Given.TripCount : 1;
  return {{Trips < INT32_MAX ? static_cast<uint32_t>(Trips) : INT32_MAX, 1, 1},
          {1, 1, 1}};
}

static const abi::Variant *choose(const abi::Kernel &Of, const Launch &Given) {
  for (uint32_t I = 0; I < Of.NumVariants; ++I)
    if (Of.Variants[I].Enabled && guardHolds(Of.Variants[I], Given))
      return &Of.Variants[I];
  return nullptr;
}

// NOLINTNEXTLINE(misc-use-internal-linkage): the plugin calls it by name.
extern "C" int __warpheat___tgt_target_kernel(void *Place, int64_t Device,
                                              int32_t Teams, int32_t Threads,
                                              const void *Handle,
                                              KernelArguments *Given) {
  __warpheat_before_launch();
  void *Arguments[abi::MaxArguments];
  const Launch Numbers = {shapeOf(*Given), Arguments};
  abi::Kernel *Known = findKernel(Handle);
  const bool IsReadable = Known && findArguments(*Known, *Given, Arguments);
  const bool HasVariants =
      IsReadable && Known->NumVariants != 0 && !Known->GenericOnly;
  auto Start = [&, Count = Given->Count](const abi::Variant *Variant) {
    // libomptarget changes it, and a rehearsal makes the launch again.
    Given->Count = Count;
    return __tgt_target_kernel(Place, Device, Teams, Threads,
                               Variant ? Variant : Handle, Given);
  };
  abi::RehearseFunction *Timer =
      HasVariants && rehearses() ? findRehearser(nullptr, abi::RehearseOpenMp)
                                 : nullptr;
  abi::openmp::Launch Where = {Place, Device, Given};
  const bool Made =
      Timer &&
      rehearse(
          *Timer, *Known, Arguments, &Where,
          [&](abi::Variant &Tried) { return guardHolds(Tried, Numbers); },
          [&](const abi::Variant *Tried) { return Start(Tried) == 0; });
  const abi::Variant *Taken =
      HasVariants && !Made ? choose(*Known, Numbers) : nullptr;

  const int Result = Made ? 0 : Start(Taken);
  if (Result == 0) {
    if (IsReadable && Known->NumFields != 0)
      recordLaunch(*Known, Numbers);
    if (Known)
      logLaunch(*Known, Taken);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    noteStarted(reinterpret_cast<void *>(Device == abi::openmp::DefaultDevice
                                             ? omp_get_default_device()
                                             : Device));
  }
  endLaunch();
  return Result;
}

// A launch goes to the kernel's first variant whose guard holds, and otherwise
// proceeds as the program made it. The generic kernel also runs the launches
// that a guard cannot check: a captured launch, whose arguments may be changed
// later, and a launch with attributes that tie blocks to each other.

#ifndef WARPHEAT_RUNTIME_DISPATCH_H
#define WARPHEAT_RUNTIME_DISPATCH_H

#include "abi/HostHooks.h"
#include "runtime/Backend.h"
#include "runtime/Guard.h"
#include "runtime/Kernels.h"
#include "runtime/LaunchFacts.h"
#include "runtime/Rehearse.h"

namespace warpheat::runtime {

// CUDA and HIP have the same layout for Dim3 and LaunchConfig.
using abi::Dim3;

struct LaunchConfig {
  Dim3 Grid;
  Dim3 Block;
  size_t SharedBytes;
  void *Stream;
  const struct LaunchAttribute *Attributes;
  unsigned NumAttributes;
};

/// These calls never change the last error that the program sees.
namespace backend {
/// Runs before each launch of a kernel with variants. Returns false if none of
/// them can run.
bool load(const abi::Kernel &Generic);
/// Returns false for a launch that no guard can check.
bool allowsVariants(const abi::Kernel &Generic, const LaunchConfig &Config);
/// Makes the variant ready for the current device. Returns false if it has no
/// code for that device, or if the generic kernel would refuse the block size,
/// which is the same in all launches of a variant.
bool prepare(const abi::Kernel &Generic, const abi::Variant &Variant,
             const Launch &Request);
/// Updates the variant's copies of variables in \p Stream, before each of its
/// launches. Returns false if that is not possible.
bool refreshVariables(const abi::Kernel &Generic, const abi::Variant &Variant,
                      void *Stream);
bool launch(const abi::Kernel &Generic, const abi::Variant &Variant,
            const LaunchConfig &Config, void **Arguments);
/// Returns how many blocks fit on one multiprocessor, or zero if that is
/// unknown. A null \p Variant means the generic kernel.
int occupancy(const abi::Kernel &Generic, const abi::Variant *Variant,
              int Threads, size_t SharedBytes);
/// These two implement the members of abi::Rehearsal with the same names.
uint64_t findVariable(const abi::Kernel &Generic, const abi::Variant *Variant,
                      const char *Symbol);
int countRegisters(const abi::Kernel &Generic, const abi::Variant &Variant);
/// Returns the timer's function, or null.
abi::RehearseFunction *rehearser();
} // namespace backend

enum class DefaultStream : uint8_t { Legacy, PerThread };

/// Returns the per-thread stream's explicit handle if a null \p Stream means
/// that stream, and else \p Stream.
void *resolve(void *Stream, DefaultStream Default);
/// Returns the stream of one launch, from the arguments of
/// __warpheat_after_launch.
void *streamIn(void *Argument, uint32_t Form);

/// Returns the current device's bit in Variant::Prepared and Variant::Usable,
/// or zero if the kernel gets no variants on that device.
uint64_t deviceBit(const abi::Kernel &Kernel);
bool isUsable(const abi::Kernel &Generic, abi::Variant &Variant,
              const Launch &Request, uint64_t DeviceBit);

/// The configuration and arguments with which a variant replaces a launch.
struct VariantLaunch {
  /// Fills in the members. Returns false if the variant must not run although
  /// its guard holds.
  bool bind(const abi::Kernel &Generic, const abi::Variant &Variant,
            const Launch &Request, const LaunchConfig &Original);

  LaunchConfig Config;
  void *Arguments[abi::MaxArguments + 1];
  uint32_t GridWidth;
};

bool start(const abi::Kernel &Generic, const abi::Variant &Variant,
           const Launch &Request, LaunchConfig Config);
/// Returns the variant that was launched, or null.
const abi::Variant *startVariant(const abi::Kernel &Generic,
                                 const Launch &Request,
                                 const LaunchConfig &Config,
                                 uint64_t DeviceBit);

/// Returns true if the rehearsal has made the launch.
template <typename Generic>
bool rehearse(const abi::Kernel &Kernel, const Launch &Request,
              const LaunchConfig &Config, uint64_t DeviceBit,
              Generic StartGeneric) {
  abi::RehearseFunction *Timer = backend::rehearser();
  return Timer && backend::allowsVariants(Kernel, Config) &&
         rehearse(
             *Timer, Kernel, Request.Arguments, Config.Stream,
             [&](abi::Variant &Tried) {
               return guardHolds(Tried, Request) &&
                      isUsable(Kernel, Tried, Request, DeviceBit);
             },
             [&](const abi::Variant *Tried) {
               return Tried ? start(Kernel, *Tried, Request, Config)
                            : StartGeneric() == 0;
             },
             [](const abi::Rehearsal &Self, const abi::Variant &Tried) {
               backend::refreshVariables(*Self.Of, Tried, Self.Where);
             },
             backend::findVariable, backend::countRegisters);
}

/// Launches a variant if one fits, and else calls \p StartGeneric, which makes
/// the launch as the program did.
template <typename Generic>
int dispatch(const void *Stub, LaunchConfig Config, void **Arguments,
             DefaultStream Default, Generic StartGeneric) {
  abi::Kernel *Kernel = findKernel(Stub);
  if (!Kernel || (!Arguments && Kernel->NumArguments != 0))
    return StartGeneric();
  Config.Stream = resolve(Config.Stream, Default);

  const Launch Request = {{{Config.Grid.X, Config.Grid.Y, Config.Grid.Z},
                           {Config.Block.X, Config.Block.Y, Config.Block.Z}},
                          Arguments};
  const abi::Variant *Chosen = nullptr;
  bool HasLaunched = false;
  if (const uint64_t DeviceBit = Kernel->GenericOnly ? 0 : deviceBit(*Kernel);
      DeviceBit != 0 && backend::load(*Kernel)) {
    HasLaunched = rehearses() &&
                  rehearse(*Kernel, Request, Config, DeviceBit, StartGeneric);
    Chosen = HasLaunched ? nullptr
                         : startVariant(*Kernel, Request, Config, DeviceBit);
  }
  const int Result = HasLaunched || Chosen ? 0 : StartGeneric();
  if (Result == 0 && Kernel->NumFields != 0)
    recordLaunch(*Kernel, Request);
  logLaunch(*Kernel, Chosen);
  return Result;
}

} // namespace warpheat::runtime

#endif

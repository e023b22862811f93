// A launch goes to the kernel's first variant whose guard holds, and else goes
// on as the program made it. The generic kernel also takes what a guard cannot
// vouch for: a captured launch, whose arguments may be changed later, and a
// launch with attributes that tie blocks to each other.

#ifndef WARPHEAT_RUNTIME_DISPATCH_H
#define WARPHEAT_RUNTIME_DISPATCH_H

#include "abi/HostHooks.h"
#include "runtime/Backend.h"
#include "runtime/Guard.h"
#include "runtime/Kernels.h"
#include "runtime/LaunchFacts.h"
#include "runtime/Rehearse.h"

namespace warpheat::runtime {

// CUDA and HIP lay these two out alike.
using abi::Dim3;

struct LaunchConfig {
  Dim3 Grid;
  Dim3 Block;
  size_t SharedBytes;
  void *Stream;
  const struct LaunchAttribute *Attributes;
  unsigned NumAttributes;
};

/// The program never sees an error of these calls, and keeps its own.
namespace backend {
/// Comes before each launch of a kernel with variants. False if none can run.
bool load(const abi::Kernel &Generic);
/// False for a launch that no guard can vouch for.
bool allowsVariants(const abi::Kernel &Generic, const LaunchConfig &Config);
/// Makes the variant ready for the current device. False if it has no code for
/// it, or if the generic kernel would refuse the block, which is the same in
/// all launches of a variant.
bool prepare(const abi::Kernel &Generic, const abi::Variant &Variant,
             const Launch &Given);
/// Comes before each launch of a variant, which may have copies of variables.
/// False if they cannot be brought up to date in that stream.
bool refreshVariables(const abi::Kernel &Generic, const abi::Variant &Variant,
                      void *Stream);
bool launch(const abi::Kernel &Generic, const abi::Variant &Variant,
            const LaunchConfig &Config, void **Arguments);
/// How many blocks of the variant, or for null of the generic kernel, fit on
/// one multiprocessor; zero if that is not known.
int occupancy(const abi::Kernel &Generic, const abi::Variant *Variant,
              int Threads, size_t SharedBytes);
/// As in an abi::Rehearsal.
uint64_t findVariable(const abi::Kernel &Generic, const abi::Variant *Beside,
                      const char *Symbol);
int countRegisters(const abi::Kernel &Generic, const abi::Variant &Variant);
/// The timer's function, or null.
abi::RehearseFunction *rehearser();
} // namespace backend

enum class DefaultStream : uint8_t { Legacy, PerThread };

/// Gives the thread's own stream its name.
void *resolve(void *Stream, DefaultStream Default);
/// Of what __warpheat_after_launch is given for one launch.
void *streamIn(void *Given, uint32_t Form);

/// Zero if the kernel gets no variants on the current device.
uint64_t deviceBit(const abi::Kernel &Of);
bool isUsable(const abi::Kernel &Generic, abi::Variant &Variant,
              const Launch &Given, uint64_t Bit);

/// The launch with which a variant does the work of the program's.
struct VariantLaunch {
  /// False if the variant must not, although its guard holds.
  bool bind(const abi::Kernel &Generic, const abi::Variant &Variant,
            const Launch &Given, const LaunchConfig &Original);

  LaunchConfig Config;
  void *Arguments[abi::MaxArguments + 1];
  uint32_t GridWidth;
};

bool start(const abi::Kernel &Generic, const abi::Variant &Variant,
           const Launch &Given, LaunchConfig Config);
/// Returns the variant that was launched, or null.
const abi::Variant *startVariant(const abi::Kernel &Generic,
                                 const Launch &Given,
                                 const LaunchConfig &Config, uint64_t Bit);

/// Returns true if the rehearsal has made the launch.
template <typename Generic>
bool rehearse(const abi::Kernel &Of, const Launch &Given,
              const LaunchConfig &Config, uint64_t Bit, Generic StartGeneric) {
  abi::RehearseFunction *Timer = backend::rehearser();
  return Timer && backend::allowsVariants(Of, Config) &&
         rehearse(
             *Timer, Of, Given.Arguments, Config.Stream,
             [&](abi::Variant &Tried) {
               return guardHolds(Tried, Given) &&
                      isUsable(Of, Tried, Given, Bit);
             },
             [&](const abi::Variant *Tried) {
               return Tried ? start(Of, *Tried, Given, Config)
                            : StartGeneric() == 0;
             },
             [](const abi::Rehearsal &Self, const abi::Variant &Tried) {
               backend::refreshVariables(*Self.Of, Tried, Self.Where);
             },
             backend::findVariable, backend::countRegisters);
}

/// \p StartGeneric makes the launch as the program did.
template <typename Generic>
int dispatch(const void *Stub, LaunchConfig Config, void **Arguments,
             DefaultStream Default, Generic StartGeneric) {
  abi::Kernel *Known = findKernel(Stub);
  if (!Known || (!Arguments && Known->NumArguments != 0))
    return StartGeneric();
  Config.Stream = resolve(Config.Stream, Default);

  const Launch Given = {{{Config.Grid.X, Config.Grid.Y, Config.Grid.Z},
                         {Config.Block.X, Config.Block.Y, Config.Block.Z}},
                        Arguments};
  const abi::Variant *Taken = nullptr;
  bool Made = false;
  if (const uint64_t Bit = Known->GenericOnly ? 0 : deviceBit(*Known);
      Bit != 0 && backend::load(*Known)) {
    Made = rehearses() && rehearse(*Known, Given, Config, Bit, StartGeneric);
    Taken = Made ? nullptr : startVariant(*Known, Given, Config, Bit);
  }
  const int Result = Made || Taken ? 0 : StartGeneric();
  if (Result == 0 && Known->NumFields != 0)
    recordLaunch(*Known, Given);
  logLaunch(*Known, Taken);
  return Result;
}

} // namespace warpheat::runtime

#endif

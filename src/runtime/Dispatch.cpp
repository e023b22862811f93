#include "runtime/Dispatch.h"

namespace warpheat::runtime {

void *resolve(void *Stream, DefaultStream Default) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the same in both APIs.
  auto *PerThread = reinterpret_cast<void *>(2);
  return !Stream && Default == DefaultStream::PerThread ? PerThread : Stream;
}

void *streamIn(void *Argument, uint32_t Form) {
  if (Argument && (Form & abi::InLaunchConfig))
    Argument = static_cast<LaunchConfig *>(Argument)->Stream;
  return resolve(Argument, Form & abi::NullIsPerThread
                               ? DefaultStream::PerThread
                               : DefaultStream::Legacy);
}

uint64_t deviceBit(const abi::Kernel &Kernel) {
  const int Device = Kernel.NumVariants != 0 ? backend::currentDevice() : -1;
  return Device >= 0 && Device < 64 ? uint64_t{1} << Device : 0;
}

bool isUsable(const abi::Kernel &Generic, abi::Variant &Variant,
              const Launch &Request, uint64_t DeviceBit) {
  if (!(__atomic_load_n(&Variant.Prepared, __ATOMIC_ACQUIRE) & DeviceBit)) {
    if (backend::prepare(Generic, Variant, Request))
      __atomic_fetch_or(&Variant.Usable, DeviceBit, __ATOMIC_RELAXED);
    else
      __atomic_fetch_and(&Variant.Usable, ~DeviceBit, __ATOMIC_RELAXED);
    __atomic_fetch_or(&Variant.Prepared, DeviceBit, __ATOMIC_RELEASE);
  }
  return __atomic_load_n(&Variant.Usable, __ATOMIC_RELAXED) & DeviceBit;
}

/// Returns false if the variant could hang for lack of occupancy. A program
/// whose blocks wait for each other sizes its grid by how many blocks of the
/// generic kernel fit on the GPU, so as many of the variant must fit. A variant
/// that is launched in another shape no longer has the code that waits.
static bool keepsOccupancy(const abi::Kernel &Generic,
                           const abi::Variant &Variant, const Launch &Request,
                           size_t SharedBytes) {
  if (!Generic.MayWait || Variant.Threads != 0 || Variant.Blocks > 1)
    return true;
  const auto Threads = static_cast<int>(Request.threadsPerBlock());
  const int Needed = backend::occupancy(Generic, nullptr, Threads, SharedBytes);
  return Needed != 0 &&
         backend::occupancy(Generic, &Variant, Threads, SharedBytes) >= Needed;
}

bool VariantLaunch::bind(const abi::Kernel &Generic,
                         const abi::Variant &Variant, const Launch &Request,
                         const LaunchConfig &Original) {
  if (!keepsOccupancy(Generic, Variant, Request, Original.SharedBytes))
    return false;
  for (unsigned I = 0; I < Generic.NumArguments; ++I)
    Arguments[I] = Request.Arguments[I];
  GridWidth = Original.Grid.X;
  Arguments[Generic.NumArguments] = &GridWidth;

  const auto [Grid, Block] = shapeFor(Variant, Request);
  Config = Original;
  Config.Grid = {Grid[0], Grid[1], Grid[2]};
  Config.Block = {Block[0], Block[1], Block[2]};
  Config.SharedBytes = sharedBytesFor(Variant, Config.SharedBytes);
  return true;
}

bool start(const abi::Kernel &Generic, const abi::Variant &Variant,
           const Launch &Request, LaunchConfig Config) {
  VariantLaunch Bound;
  return Bound.bind(Generic, Variant, Request, Config) &&
         backend::refreshVariables(Generic, Variant, Config.Stream) &&
         backend::launch(Generic, Variant, Bound.Config, Bound.Arguments);
}

const abi::Variant *startVariant(const abi::Kernel &Generic,
                                 const Launch &Request,
                                 const LaunchConfig &Config,
                                 uint64_t DeviceBit) {
  for (uint32_t I = 0; I < Generic.NumVariants; ++I) {
    abi::Variant &Variant = Generic.Variants[I];
    if (!Variant.Enabled || !guardHolds(Variant, Request))
      continue;
    if (!backend::allowsVariants(Generic, Config))
      return nullptr;
    if (isUsable(Generic, Variant, Request, DeviceBit) &&
        start(Generic, Variant, Request, Config))
      return &Variant;
  }
  return nullptr;
}

} // namespace warpheat::runtime

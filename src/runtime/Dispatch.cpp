#include "runtime/Dispatch.h"

namespace warpheat::runtime {

void *resolve(void *Stream, DefaultStream Default) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the same in both APIs.
  auto *PerThread = reinterpret_cast<void *>(2);
  return !Stream && Default == DefaultStream::PerThread ? PerThread : Stream;
}

void *streamIn(void *Given, uint32_t Form) {
  if (Given && (Form & abi::InLaunchConfig))
    Given = static_cast<LaunchConfig *>(Given)->Stream;
  return resolve(Given, Form & abi::NullIsPerThread ? DefaultStream::PerThread
                                                    : DefaultStream::Legacy);
}

uint64_t deviceBit(const abi::Kernel &Of) {
  const int Device = Of.NumVariants != 0 ? backend::currentDevice() : -1;
  return Device >= 0 && Device < 64 ? uint64_t{1} << Device : 0;
}

bool isUsable(const abi::Kernel &Generic, abi::Variant &Variant,
              const Launch &Given, uint64_t Bit) {
  if (!(__atomic_load_n(&Variant.Prepared, __ATOMIC_ACQUIRE) & Bit)) {
    if (backend::prepare(Generic, Variant, Given))
      __atomic_fetch_or(&Variant.Usable, Bit, __ATOMIC_RELAXED);
    else
      __atomic_fetch_and(&Variant.Usable, ~Bit, __ATOMIC_RELAXED);
    __atomic_fetch_or(&Variant.Prepared, Bit, __ATOMIC_RELEASE);
  }
  return __atomic_load_n(&Variant.Usable, __ATOMIC_RELAXED) & Bit;
}

/// A program whose blocks wait for each other sizes its grid by how many blocks
/// of the generic kernel fit on the GPU. With room for fewer, it would hang. A
/// variant that is launched in another shape has lost the code that waits.
static bool keepsOccupancy(const abi::Kernel &Generic,
                           const abi::Variant &Variant, const Launch &Given,
                           size_t SharedBytes) {
  if (!Generic.MayWait || Variant.Threads != 0 || Variant.Blocks > 1)
    return true;
  const auto Threads = static_cast<int>(Given.threadsPerBlock());
  const int Needed = backend::occupancy(Generic, nullptr, Threads, SharedBytes);
  return Needed != 0 &&
         backend::occupancy(Generic, &Variant, Threads, SharedBytes) >= Needed;
}

bool VariantLaunch::bind(const abi::Kernel &Generic,
                         const abi::Variant &Variant, const Launch &Given,
                         const LaunchConfig &Original) {
  if (!keepsOccupancy(Generic, Variant, Given, Original.SharedBytes))
    return false;
  for (unsigned I = 0; I < Generic.NumArguments; ++I)
    Arguments[I] = Given.Arguments[I];
  GridWidth = Original.Grid.X;
  Arguments[Generic.NumArguments] = &GridWidth;

  const auto [Grid, Block] = shapeFor(Variant, Given);
  Config = Original;
  Config.Grid = {Grid[0], Grid[1], Grid[2]};
  Config.Block = {Block[0], Block[1], Block[2]};
  Config.SharedBytes = sharedBytesFor(Variant, Config.SharedBytes);
  return true;
}

bool start(const abi::Kernel &Generic, const abi::Variant &Variant,
           const Launch &Given, LaunchConfig Config) {
  VariantLaunch Bound;
  return Bound.bind(Generic, Variant, Given, Config) &&
         backend::refreshVariables(Generic, Variant, Config.Stream) &&
         backend::launch(Generic, Variant, Bound.Config, Bound.Arguments);
}

const abi::Variant *startVariant(const abi::Kernel &Generic,
                                 const Launch &Given,
                                 const LaunchConfig &Config, uint64_t Bit) {
  for (uint32_t I = 0; I < Generic.NumVariants; ++I) {
    abi::Variant &Variant = Generic.Variants[I];
    if (!Variant.Enabled || !guardHolds(Variant, Given))
      continue;
    if (!backend::allowsVariants(Generic, Config))
      return nullptr;
    if (isUsable(Generic, Variant, Given, Bit) &&
        start(Generic, Variant, Given, Config))
      return &Variant;
  }
  return nullptr;
}

} // namespace warpheat::runtime

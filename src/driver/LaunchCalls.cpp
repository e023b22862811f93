// The driver's calls that launch a kernel. From here on, a launch follows the
// same path as in a program that has its variants built in.

#include "driver/Driver.h"
#include "driver/Launches.h"
#include "driver/Modules.h"

using namespace warpheat;
using namespace warpheat::runtime;

driver::Arguments::Arguments(const abi::KernelEntry &Kernel, void **Pointers,
                             void **Extra)
    : Separate(Pointers),
      Understood(!Extra && (Pointers || Kernel.Parameters.empty())) {
  if (!Extra || Pointers)
    return;
  enum : uint8_t { BufferOption = 1, SizeOption = 2 };
  char *Buffer = nullptr;
  size_t Size = 0;
  for (; Extra[0]; Extra += 2) {
    const auto Option = reinterpret_cast<uintptr_t>(Extra[0]);
    if (Option == BufferOption)
      Buffer = static_cast<char *>(Extra[1]);
    else if (Option == SizeOption && Extra[1])
      Size = *static_cast<size_t *>(Extra[1]);
    else
      return;
  }
  for (const abi::Parameter &Next : Kernel.Parameters) {
    if (!Buffer || Next.Offset + Next.Size > Size)
      return;
    Unpacked.push_back(Buffer + Next.Offset);
  }
  Understood = true;
}

/// \p StartGeneric makes the launch as the program did.
static int launch(void *Function, const DriverLaunchConfig &Config,
                  void **Pointers, void **Extra, DefaultStream Default,
                  const auto &StartGeneric) {
  const driver::Instance *Target = driver::findInstance(Function);
  driver::noteLaunch();
  if (!Target)
    return StartGeneric();
  driver::Arguments Args(Target->Entry, Pointers, Extra);
  if (!Args.areUnderstood())
    return StartGeneric();
  return dispatch(Target,
                  {Config.Grid, Config.Block, Config.SharedBytes, Config.Stream,
                   Config.Attributes, Config.NumAttributes},
                  Args.pointers(), Default, StartGeneric);
}

// Each of these calls has a _ptsz version, for the per-thread default stream.
#define LAUNCH_CALLS(Suffix, Default)                                          \
  DRIVER_ENTRY cuLaunchKernel##Suffix(                                         \
      void *Function, unsigned GridX, unsigned GridY, unsigned GridZ,          \
      unsigned BlockX, unsigned BlockY, unsigned BlockZ, unsigned Shared,      \
      void *Stream, void **Pointers, void **Extra) {                           \
    return launch(Function,                                                    \
                  {{GridX, GridY, GridZ},                                      \
                   {BlockX, BlockY, BlockZ},                                   \
                   Shared,                                                     \
                   Stream,                                                     \
                   nullptr,                                                    \
                   0},                                                         \
                  Pointers, Extra, Default, [&] {                              \
                    return CALL_REAL(cuLaunchKernel##Suffix, Function, GridX,  \
                                     GridY, GridZ, BlockX, BlockY, BlockZ,     \
                                     Shared, Stream, Pointers, Extra);         \
                  });                                                          \
  }                                                                            \
  DRIVER_ENTRY cuLaunchKernelEx##Suffix(const DriverLaunchConfig *Config,      \
                                        void *Function, void **Pointers,       \
                                        void **Extra) {                        \
    auto StartGeneric = [&] {                                                  \
      return CALL_REAL(cuLaunchKernelEx##Suffix, Config, Function, Pointers,   \
                       Extra);                                                 \
    };                                                                         \
    if (!Config || (!Config->Attributes && Config->NumAttributes != 0))        \
      return StartGeneric();                                                   \
    return launch(Function, *Config, Pointers, Extra, Default, StartGeneric);  \
  }

// NOLINTBEGIN(readability-identifier-naming,misc-use-internal-linkage)
LAUNCH_CALLS(, DefaultStream::Legacy)
LAUNCH_CALLS(_ptsz, DefaultStream::PerThread)
// NOLINTEND(readability-identifier-naming,misc-use-internal-linkage)

int driver::launchKernel(void *Function, const DriverLaunchConfig &Config,
                         void **Pointers, void **Extra) {
  const auto &[Grid, Block] = std::pair(Config.Grid, Config.Block);
  return cuLaunchKernel(Function, Grid.X, Grid.Y, Grid.Z, Block.X, Block.Y,
                        Block.Z, Config.SharedBytes, Config.Stream, Pointers,
                        Extra);
}

// Chooses the timer that CUDA loads into the timed program, and a CUPTI for it.
//
// A driver works with a CUPTI of its own major version or an older one, and
// CUPTI knows the programs of its own version and older ones. No program is
// newer than the driver that runs it. So the newest that the driver takes fits
// best, whichever toolkit built the program.

#ifndef WARPHEAT_TUNE_CUDATIMER_H
#define WARPHEAT_TUNE_CUDATIMER_H

#include "support/Files.h"
#include "tune/Gpu.h"

namespace warpheat {

struct CudaTimer {
  /// The value for CUDA_INJECTION64_PATH.
  std::string Path;
  /// The path of its CUPTI, or the name if the loader finds that by itself.
  std::string Cupti;
};

/// Returns a timer that loads, for as long as \p Scratch lasts. With no \p
/// Gpus, any version of CUDA will do.
llvm::Expected<CudaTimer> chooseCudaTimer(llvm::ArrayRef<Gpu> Gpus,
                                          const ScratchFolder &Scratch);

} // namespace warpheat

#endif

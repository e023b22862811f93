// Chooses the timer that CUDA loads into the timed program, and a CUPTI for it.
//
// A driver works with a CUPTI of its own major version or an older one, and
// CUPTI knows the programs of its own version and older ones. No program is
// newer than the driver that runs it. So the newest CUPTI that the driver
// supports fits best, whichever toolkit built the program.

#ifndef WARPHEAT_TUNE_CUDATIMER_H
#define WARPHEAT_TUNE_CUDATIMER_H

#include "support/Files.h"
#include "tune/Gpu.h"

namespace warpheat {

struct CudaTimer {
  /// The value for CUDA_INJECTION64_PATH.
  std::string Path;
  /// The path of the timer's CUPTI, or only its name if the loader finds it
  /// without help.
  std::string Cupti;
};

/// Returns a timer that loads, and that stays valid as long as \p Scratch. If
/// \p Gpus is empty, any version of CUDA will do.
llvm::Expected<CudaTimer> chooseCudaTimer(llvm::ArrayRef<Gpu> Gpus,
                                          const ScratchFolder &Scratch);

} // namespace warpheat

#endif

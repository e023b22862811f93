// A library that CUDA loads into the timed program, which it finds through
// CUDA_INJECTION64_PATH. It adds up each kernel's time from CUPTI, and at exit
// writes the totals. When asked to, it also holds rehearsals.

#include "tune/timer/Activity.h"
#include "tune/timer/CudaBackend.h"
#include "tune/timer/Gate.h"
#include "tune/timer/Rehearser.h"

#include <cstdio>
#include <cstdlib>
#include <unistd.h>

using namespace warpheat;

/// This is null unless the job asks for rehearsals.
static Rehearser *Rehearsals;
static pid_t Process;

static void writeTotals() {
  if (Process != getpid())
    return;
  if (Rehearsals)
    saveForTuner(RehearsedSuffix, Rehearsals->report());
  const auto Held = catchUp();
  saveForTuner(activity().ByKernel);
}

// NOLINTBEGIN(readability-identifier-naming,misc-use-internal-linkage): CUDA
// and the runtime look for these names.
extern "C" __attribute__((visibility("default"))) bool
warpheatRehearseCuda(const warpheat::abi::Rehearsal &Launch) {
  const OutsideGate Outside;
  return Rehearsals && Rehearsals->noteLaunch(Launch);
}

extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
  Process = getpid();
  if (runJob().Rehearses)
    Rehearsals = new Rehearser(cudaBackend());
  const CUptiResult Result = watchProgram(Rehearsals != nullptr);
  if (Result == CUPTI_SUCCESS)
    return std::atexit(writeTotals) == 0 ? 1 : 0;
  Rehearsals = nullptr;
  const char *Cause = "";
  cuptiGetResultString(Result, &Cause);
  (void)std::fprintf(stderr, "warpheat: CUPTI cannot time kernels: %s\n",
                     Cause);
  return 0;
}
// NOLINTEND(readability-identifier-naming,misc-use-internal-linkage)

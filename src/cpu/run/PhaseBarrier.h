// PTX's mbarrier, through which Thrust waits for bulk copies. It is in shared
// memory, so only one host thread ever touches it.

#ifndef WARPHEAT_CPU_RUN_PHASEBARRIER_H
#define WARPHEAT_CPU_RUN_PHASEBARRIER_H

#include "cpu/run/Calls.h"

namespace warpheat::cpu::calls {

struct PhaseBarrier {
  uint64_t Parity : 1;
  uint64_t Expected : 20;
  uint64_t Pending : 20;
  int64_t PendingBytes : 23;
};

inline void initializePhase(PhaseBarrier &Gate, uint32_t Count) {
  Gate = {0, Count, Count, 0};
}

/// Returns the parity of the phase that the arrivals were in.
inline uint64_t advancePhase(PhaseBarrier &Gate, uint32_t Arrivals,
                             int32_t MoreBytes) {
  const uint64_t Parity = Gate.Parity;
  Gate.Pending -= Arrivals;
  Gate.PendingBytes += MoreBytes;
  if (Gate.Pending == 0 && Gate.PendingBytes == 0)
    Gate = {Parity ^ 1, Gate.Expected, Gate.Expected, 0};
  return Parity;
}

inline uint32_t phaseEnded(Thread &Self, const char *Where,
                           const PhaseBarrier &Gate, uint32_t Parity) {
  if (Gate.Parity == (Parity & 1))
    pause(Self, Where, /*OnlyWaiting=*/true);
  return Gate.Parity != (Parity & 1);
}

} // namespace warpheat::cpu::calls

#endif

// PTX's mbarrier, through which Thrust waits for bulk copies. It is in shared
// memory, so only one host thread ever touches it.

#ifndef WARPHEAT_CPU_RUN_MBARRIER_H
#define WARPHEAT_CPU_RUN_MBARRIER_H

#include "cpu/run/Calls.h"

namespace warpheat::cpu::calls {

struct Mbarrier {
  uint64_t Parity : 1;
  uint64_t Expected : 20;
  uint64_t Pending : 20;
  int64_t PendingBytes : 23;
};

inline void initializeMbarrier(Mbarrier &Barrier, uint32_t Count) {
  Barrier = {0, Count, Count, 0};
}

/// Returns the parity of the phase that the arrivals were in.
inline uint64_t updateMbarrier(Mbarrier &Barrier, uint32_t Arrivals,
                               int32_t MoreBytes) {
  const uint64_t Parity = Barrier.Parity;
  Barrier.Pending -= Arrivals;
  Barrier.PendingBytes += MoreBytes;
  if (Barrier.Pending == 0 && Barrier.PendingBytes == 0)
    Barrier = {Parity ^ 1, Barrier.Expected, Barrier.Expected, 0};
  return Parity;
}

inline uint32_t phaseEnded(Thread &Self, const char *Where,
                           const Mbarrier &Barrier, uint32_t Parity) {
  if (Barrier.Parity == (Parity & 1))
    pause(Self, Where, /*OnlyWaiting=*/true);
  return Barrier.Parity != (Parity & 1);
}

} // namespace warpheat::cpu::calls

#endif

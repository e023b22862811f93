#ifndef WARPHEAT_CPU_RUN_WARP_H
#define WARPHEAT_CPU_RUN_WARP_H

#include "cpu/run/Thread.h"

#include <bit>

namespace warpheat::cpu {

/// Which lanes wait for what. A live lane is in at most one of the other masks.
struct Warp {
  Thread *Lanes = nullptr;
  LaneMask Live = 0;
  LaneMask Ready = 0;
  /// Waiting for the lanes that they named.
  LaneMask Meeting = 0;
  /// Waiting for whichever lanes come to the same place.
  LaneMask Converging = 0;
  LaneMask AtBarrier = 0;
  /// In a loop that may be waiting for another thread.
  LaneMask Paused = 0;
  /// Rounds for which paused lanes have held converging ones back.
  unsigned RoundsHeld = 0;

  Thread &first(LaneMask Mask) const { return Lanes[std::countr_zero(Mask)]; }

  template <typename Action> void forEach(LaneMask Mask, Action Do) const {
    for (; Mask != 0; Mask &= Mask - 1)
      Do(first(Mask));
  }

  /// With no lane ready: readies those whose wait is over, if there are any.
  bool release();

private:
  void completeMeetings();
  void releaseHindmost();
};

inline LaneMask maskOf(const Thread &Self) { return LaneMask{1} << Self.Lane; }

} // namespace warpheat::cpu

#endif

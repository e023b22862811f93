#ifndef WARPHEAT_CPU_RUN_WARP_H
#define WARPHEAT_CPU_RUN_WARP_H

#include "cpu/run/Thread.h"

#include <bit>

namespace warpheat::cpu {

/// The scheduling state of a warp's lanes. A live lane, which has not exited,
/// is in at most one of the other masks.
struct Warp {
  Thread *Lanes = nullptr;
  LaneMask Live = 0;
  LaneMask Ready = 0;
  /// Lanes that wait for the other lanes in their operation's mask.
  LaneMask InCollective = 0;
  /// Lanes that wait for whichever lanes reach the same program point.
  LaneMask Converging = 0;
  LaneMask AtBarrier = 0;
  /// Lanes in a loop that may be waiting for another thread.
  LaneMask Paused = 0;
  /// Rounds for which paused lanes have held converging ones back.
  unsigned RoundsHeld = 0;

  Thread &first(LaneMask Mask) const { return Lanes[std::countr_zero(Mask)]; }

  template <typename Action>
  void forEach(LaneMask Mask, Action Callback) const {
    for (; Mask != 0; Mask &= Mask - 1)
      Callback(first(Mask));
  }

  /// Makes the lanes whose wait is over ready, and returns whether there were
  /// any. No lane may be ready before the call.
  bool release();

private:
  void completeCollectives();
  void releaseEarliest();
};

inline LaneMask maskOf(const Thread &Self) { return LaneMask{1} << Self.Lane; }

} // namespace warpheat::cpu

#endif

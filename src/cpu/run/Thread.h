// The state of a device thread. Generated code reads these fields directly.

#ifndef WARPHEAT_CPU_RUN_THREAD_H
#define WARPHEAT_CPU_RUN_THREAD_H

#include "cpu/run/Path.h"

#include <cstdint>

namespace warpheat::cpu {

class Block;

using LaneMask = uint64_t;

struct Extent {
  uint32_t X = 1, Y = 1, Z = 1;

  uint64_t count() const { return uint64_t{X} * Y * Z; }
  /// The coordinates of the element with this number.
  Extent locate(uint64_t Number) const {
    return {static_cast<uint32_t>(Number % X),
            static_cast<uint32_t>(Number / X % Y),
            static_cast<uint32_t>(Number / X / Y)};
  }
};

/// What lanes do together. Lanes meet only if they ask for the same.
enum class WarpOp : uint8_t {
  Sync,
  Ballot,
  Shuffle,
  Match,
  Add,
  Min,
  Max,
  And,
  Or,
  Xor,
  /// The lanes read each other's values themselves. See matrix/Instruction.h.
  Matrix
};

/// The same for all threads of a block.
struct BlockFacts {
  Extent Index;
  Extent Size;
  Extent GridSize;
  uint32_t Worker = 0;
  uint32_t DynamicSharedBytes = 0;
  uint64_t *GridBarrier = nullptr;
  const void *Records = nullptr;
  /// Shared addresses are offsets from here.
  char *SharedWindow = nullptr;
  /// The block counts here. See LaunchCounts.h.
  uint64_t *Counts = nullptr;
};

struct Thread {
  Extent Index;
  uint32_t Lane = 0;
  uint32_t Warp = 0;
  const BlockFacts *Facts = nullptr;
  Block *Owner = nullptr;
  const Place *At = nullptr;
  /// Leads to that place. It is kept only while places are in called functions.
  Path FromKernel;
  /// The lowest address that device code may take its stack to.
  char *StackLimit = nullptr;
  /// Null until the thread first waits, and after it ends.
  void *Context = nullptr;

  // What the thread waits for.
  const char *Where = nullptr;
  WarpOp Op = WarpOp::Sync;
  LaneMask Members = 0;
  int64_t Value = 0;
  /// A shuffle's source lane, or a barrier's number.
  uint32_t Choice = 0;
  /// For a barrier: how many threads it takes, or zero for all.
  uint32_t Expected = 0;
  bool OnlyArrives = false;
  unsigned MeetingsSinceSpin = 0;

  // What it gets.
  int64_t Result = 0;
  LaneMask Met = 0;
};

/// Each thread's stack, a little of which is kept for calls to the host.
constexpr uint64_t StackBytes = 1 << 20;
constexpr uint64_t HostStackBytes = 64 << 10;
constexpr uint64_t SharedWindowBytes = 1 << 30;
constexpr unsigned MaxThreadsPerBlock = 1024;
/// An H100's. Grids are sized by it, so it must not depend on the host.
constexpr unsigned NumMultiprocessors = 132;

} // namespace warpheat::cpu

#endif

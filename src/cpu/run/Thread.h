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
  /// Returns the coordinates of the element with this linear index.
  Extent locate(uint64_t Number) const {
    return {static_cast<uint32_t>(Number % X),
            static_cast<uint32_t>(Number / X % Y),
            static_cast<uint32_t>(Number / X / Y)};
  }
};

/// A warp-level operation. All participating lanes must ask for the same one.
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

/// The state that all threads of a block share.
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
  /// The worker's copy of the counters. See LaunchCounts.h.
  uint64_t *Counts = nullptr;
};

struct Thread {
  Extent Index;
  uint32_t Lane = 0;
  uint32_t Warp = 0;
  const BlockFacts *Facts = nullptr;
  Block *Owner = nullptr;
  const ProgramPoint *At = nullptr;
  /// The path to At. It is updated only when a called function's point is part
  /// of a comparison.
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
  uint32_t LaneOrBarrier = 0;
  /// The number of threads that a barrier waits for, or zero for all.
  uint32_t Expected = 0;
  bool OnlyArrives = false;
  unsigned SyncsSinceSpin = 0;

  // The results of the wait.
  int64_t Result = 0;
  LaneMask Participants = 0;
};

/// The size of each thread's stack, of which HostStackBytes are kept for calls
/// to the host.
constexpr uint64_t StackBytes = 1 << 20;
constexpr uint64_t HostStackBytes = 64 << 10;
constexpr uint64_t SharedWindowBytes = 1 << 30;
constexpr unsigned MaxThreadsPerBlock = 1024;
/// The number in an H100. Programs size their grids by it, so it must not
/// depend on the host.
constexpr unsigned NumMultiprocessors = 132;

} // namespace warpheat::cpu

#endif

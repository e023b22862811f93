// Loops whose threads ask for one chunk after another. The outermost region's
// threads share one record, behind barriers.
//
// A region with one thread has no room for a record, at any depth of nesting.
// Nor does it need one: at the thread's first request, Clang's variables still
// hold the bounds of the whole loop, so it runs all of that.

#include "Shares.h"

namespace warpheat::openmp {
namespace {

struct SharedLoop {
  uint64_t Start;
  uint64_t Count;
  uint64_t Chunk;
  /// The number of iterations handed out so far, in a dynamic or guided loop.
  uint64_t Claimed;
  Schedule Kind;
};

} // namespace

WARPHEAT_SHARED static SharedLoop Loop;
/// One flag per thread is enough, since no other code runs between the start of
/// a loop and the first request for a chunk.
WARPHEAT_SHARED static bool IsStarting[MaxThreads];

static void startLoop(Schedule Kind, uint64_t Start, uint64_t Count,
                      int64_t Chunk) {
  IsStarting[hardwareThread()] = true;
  if (numThreads() == 1)
    return;
  if (Kind == Schedule::Runtime) {
    // The standard numbers static, dynamic, guided and auto from 1.
    const uint8_t Requested = RequestedSchedule;
    Kind = Requested == 2 || Requested == 3 ? scheduleOf(33 + Requested)
                                            : Schedule::StaticChunks;
    Chunk = RequestedChunk;
    if (Requested == 1 && Chunk < 1)
      Kind = Schedule::Static;
  }
  // Some threads may still be in the previous loop.
  syncRegion();
  if (threadNumber() == 0) {
    Loop.Start = Start;
    Loop.Count = Count;
    Loop.Chunk = least<uint64_t>(greatest<int64_t>(Chunk, 1), Count);
    Loop.Claimed = 0;
    Loop.Kind = Kind;
  }
  syncRegion();
}

/// Returns the offset of this lane's next chunk. The lanes that ask together
/// claim their chunks with one atomic.
static uint64_t claimChunk(uint64_t &Length) {
  const uint64_t Lanes = __gpu_lane_mask();
  uint64_t Offset = 0;
  if (__gpu_is_first_in_lane(Lanes)) {
    if (Loop.Kind == Schedule::Guided) {
      const uint64_t Claimed = __scoped_atomic_load_n(
          &Loop.Claimed, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP);
      const uint64_t Rest = Loop.Count - least<uint64_t>(Claimed, Loop.Count);
      Length = greatest(Length, Rest / (2 * uint64_t{RegionThreads}));
    }
    Offset = __scoped_atomic_fetch_add(&Loop.Claimed,
                                       Length * __builtin_popcountll(Lanes),
                                       __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP);
  }
  Length = __gpu_read_first_lane_u64(Lanes, Length);
  const uint64_t Below = Lanes & ((uint64_t{1} << __gpu_lane_id()) - 1);
  return __gpu_read_first_lane_u64(Lanes, Offset) +
         (Length * __builtin_popcountll(Below));
}

template <typename T> static bool nextChunk(Share<T> Bounds) {
  const bool IsFirst = IsStarting[hardwareThread()];
  IsStarting[hardwareThread()] = false;
  if (numThreads() == 1) {
    Bounds.HasLast = 1;
    return IsFirst;
  }
  if (Loop.Kind == Schedule::Static) {
    if (IsFirst)
      Bounds.splitEvenly(threadNumber(), numThreads());
    return IsFirst && Bounds.Lower <= Bounds.Upper;
  }

  uint64_t Length = Loop.Chunk;
  uint64_t Offset = 0;
  if (Loop.Kind == Schedule::Dynamic || Loop.Kind == Schedule::Guided)
    Offset = claimChunk(Length);
  else if (IsFirst)
    Offset = threadNumber() * Length;
  else
    Offset = Bounds.Lower - Loop.Start + (numThreads() * Length);
  if (Offset >= Loop.Count)
    return false;
  Length = least<uint64_t>(Length, Loop.Count - Offset);
  Bounds.Lower = Loop.Start + Offset;
  Bounds.Upper = Bounds.Lower + Length - 1;
  Bounds.HasLast = Offset + Length == Loop.Count;
  return true;
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define WARPHEAT_DYNAMIC_LOOP(Suffix, T)                                       \
  void __kmpc_dispatch_init_##Suffix(const Ident *, int32_t, int32_t Kind,     \
                                     T Lower, T Upper, T, T Chunk) {           \
    startLoop(scheduleOf(Kind), Lower, Upper - Lower + 1, Chunk);              \
  }                                                                            \
  int32_t __kmpc_dispatch_next_##Suffix(const Ident *, int32_t,                \
                                        int32_t &HasLast, T &Lower, T &Upper,  \
                                        T &Stride) {                           \
    return nextChunk<T>({HasLast, Lower, Upper, Stride});                      \
  }
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {

WARPHEAT_FOR_EACH_INDEX_TYPE(WARPHEAT_DYNAMIC_LOOP)

void __kmpc_dispatch_deinit(const Ident *, int32_t) {}
}

} // namespace warpheat::openmp

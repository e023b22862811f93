// Loops whose threads ask for one chunk after another. The outermost region's
// threads share one record, behind barriers.
//
// A thread that is alone has no room for a record, at any depth of nesting.
// Nor does it need one: at its first question, Clang's variables still hold the
// bounds of the whole loop, and it takes them.

#include "Shares.h"

namespace warpheat::openmp {
namespace {

struct SharedLoop {
  uint64_t Start;
  uint64_t Count;
  uint64_t Chunk;
  /// Of a dynamic or guided loop: the iterations that were given out.
  uint64_t Taken;
  Schedule Kind;
};

} // namespace

WARPHEAT_SHARED static SharedLoop Loop;
/// No other code runs between the start of a loop and the first question.
WARPHEAT_SHARED static bool IsStarting[MaxThreads];

static void startLoop(Schedule Kind, uint64_t Start, uint64_t Count,
                      int64_t Chunk) {
  IsStarting[hardwareThread()] = true;
  if (numThreads() == 1)
    return;
  if (Kind == Schedule::Runtime) {
    // The standard numbers static, dynamic, guided and auto from 1.
    const uint8_t Wanted = WantedSchedule;
    Kind = Wanted == 2 || Wanted == 3 ? scheduleOf(33 + Wanted)
                                      : Schedule::StaticChunks;
    Chunk = WantedChunk;
    if (Wanted == 1 && Chunk < 1)
      Kind = Schedule::Static;
  }
  // Some may still be in the loop before.
  syncRegion();
  if (threadNumber() == 0) {
    Loop.Start = Start;
    Loop.Count = Count;
    Loop.Chunk = least<uint64_t>(greatest<int64_t>(Chunk, 1), Count);
    Loop.Taken = 0;
    Loop.Kind = Kind;
  }
  syncRegion();
}

/// The lanes that ask together take their chunks with one atomic.
static uint64_t takeChunk(uint64_t &Length) {
  const uint64_t Lanes = __gpu_lane_mask();
  uint64_t Offset = 0;
  if (__gpu_is_first_in_lane(Lanes)) {
    if (Loop.Kind == Schedule::Guided) {
      const uint64_t Taken = __scoped_atomic_load_n(
          &Loop.Taken, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP);
      const uint64_t Rest = Loop.Count - least<uint64_t>(Taken, Loop.Count);
      Length = greatest(Length, Rest / (2 * uint64_t{RegionThreads}));
    }
    Offset = __scoped_atomic_fetch_add(&Loop.Taken,
                                       Length * __builtin_popcountll(Lanes),
                                       __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP);
  }
  Length = __gpu_read_first_lane_u64(Lanes, Length);
  const uint64_t Below = Lanes & ((uint64_t{1} << __gpu_lane_id()) - 1);
  return __gpu_read_first_lane_u64(Lanes, Offset) +
         (Length * __builtin_popcountll(Below));
}

template <typename T> static bool nextChunk(Share<T> Own) {
  const bool IsFirst = IsStarting[hardwareThread()];
  IsStarting[hardwareThread()] = false;
  if (numThreads() == 1) {
    Own.HasLast = 1;
    return IsFirst;
  }
  if (Loop.Kind == Schedule::Static) {
    if (IsFirst)
      Own.splitEvenly(threadNumber(), numThreads());
    return IsFirst && Own.Lower <= Own.Upper;
  }

  uint64_t Length = Loop.Chunk;
  uint64_t Offset = 0;
  if (Loop.Kind == Schedule::Dynamic || Loop.Kind == Schedule::Guided)
    Offset = takeChunk(Length);
  else if (IsFirst)
    Offset = threadNumber() * Length;
  else
    Offset = Own.Lower - Loop.Start + (numThreads() * Length);
  if (Offset >= Loop.Count)
    return false;
  Length = least<uint64_t>(Length, Loop.Count - Offset);
  Own.Lower = Loop.Start + Offset;
  Own.Upper = Own.Lower + Length - 1;
  Own.HasLast = Offset + Length == Loop.Count;
  return true;
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define WARPHEAT_DYNAMIC_LOOP(Suffix, T)                                       \
  void __kmpc_dispatch_init_##Suffix(const Place *, int32_t, int32_t Kind,     \
                                     T Lower, T Upper, T, T Chunk) {           \
    startLoop(scheduleOf(Kind), Lower, Upper - Lower + 1, Chunk);              \
  }                                                                            \
  int32_t __kmpc_dispatch_next_##Suffix(const Place *, int32_t,                \
                                        int32_t &HasLast, T &Lower, T &Upper,  \
                                        T &Stride) {                           \
    return nextChunk<T>({HasLast, Lower, Upper, Stride});                      \
  }
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {

WARPHEAT_FOR_EACH_COUNTER(WARPHEAT_DYNAMIC_LOOP)

void __kmpc_dispatch_deinit(const Place *, int32_t) {}
}

} // namespace warpheat::openmp

// Loops whose shares follow from a thread's or a team's number.

#include "Shares.h"

namespace warpheat::openmp {

template <typename T>
static void takeShare(Share<T> Own, Schedule Kind, T Chunk, uint32_t Number,
                      uint32_t Takers) {
  if (Kind == Schedule::Static || Kind == Schedule::Teams)
    Own.splitEvenly(Number, Takers);
  else
    Own.dealChunks(Number, Takers, Chunk);
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define WARPHEAT_STATIC_LOOP(Suffix, T)                                        \
  void __kmpc_for_static_init_##Suffix(const Place *, int32_t, int32_t Kind,   \
                                       int32_t &HasLast, T &Lower, T &Upper,   \
                                       T &Stride, T, T Chunk) {                \
    takeShare<T>({HasLast, Lower, Upper, Stride}, scheduleOf(Kind), Chunk,     \
                 threadNumber(), numThreads());                                \
  }                                                                            \
  void __kmpc_distribute_static_init_##Suffix(                                 \
      const Place *, int32_t, int32_t Kind, int32_t &HasLast, T &Lower,        \
      T &Upper, T &Stride, T, T Chunk) {                                       \
    takeShare<T>({HasLast, Lower, Upper, Stride}, scheduleOf(Kind), Chunk,     \
                 __gpu_block_id_x(), __gpu_num_blocks_x());                    \
  }
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {

WARPHEAT_FOR_EACH_COUNTER(WARPHEAT_STATIC_LOOP)

void __kmpc_for_static_fini(const Place *, int32_t) {}

/// The regions had no barrier at their ends, and the team may now copy out what
/// a lastprivate clause had one thread write.
void __kmpc_distribute_static_fini(const Place *, int32_t) {
  if (KernelMode == Mode::Spmd && level() == 0)
    __gpu_sync_threads();
}
}

} // namespace warpheat::openmp

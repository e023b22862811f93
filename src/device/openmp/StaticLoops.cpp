// Loops with a static schedule, whose iterations are assigned by thread or team
// number.

#include "Shares.h"

namespace warpheat::openmp {

template <typename T>
static void assignShare(Share<T> Bounds, Schedule Kind, T Chunk, uint32_t Owner,
                        uint32_t NumOwners) {
  if (Kind == Schedule::Static || Kind == Schedule::Teams)
    Bounds.splitEvenly(Owner, NumOwners);
  else
    Bounds.splitRoundRobin(Owner, NumOwners, Chunk);
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define WARPHEAT_STATIC_LOOP(Suffix, T)                                        \
  void __kmpc_for_static_init_##Suffix(const Ident *, int32_t, int32_t Kind,   \
                                       int32_t &HasLast, T &Lower, T &Upper,   \
                                       T &Stride, T, T Chunk) {                \
    assignShare<T>({HasLast, Lower, Upper, Stride}, scheduleOf(Kind), Chunk,   \
                   threadNumber(), numThreads());                              \
  }                                                                            \
  void __kmpc_distribute_static_init_##Suffix(                                 \
      const Ident *, int32_t, int32_t Kind, int32_t &HasLast, T &Lower,        \
      T &Upper, T &Stride, T, T Chunk) {                                       \
    assignShare<T>({HasLast, Lower, Upper, Stride}, scheduleOf(Kind), Chunk,   \
                   __gpu_block_id_x(), __gpu_num_blocks_x());                  \
  }
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {

WARPHEAT_FOR_EACH_INDEX_TYPE(WARPHEAT_STATIC_LOOP)

void __kmpc_for_static_fini(const Ident *, int32_t) {}

/// The parallel regions ended without a barrier, so one is needed before the
/// team copies out a lastprivate value that one thread wrote.
void __kmpc_distribute_static_fini(const Ident *, int32_t) {
  if (KernelMode == Mode::Spmd && level() == 0)
    __gpu_sync_threads();
}
}

} // namespace warpheat::openmp

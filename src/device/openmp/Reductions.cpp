// Only Clang's code knows the types and the operators. Clang passes functions
// that move and combine a thread's *list* of variables, and this file decides
// when to call them. Each entry point returns 1 to the thread that holds the
// result.
//
// The order is fixed by the numbers of threads and teams, so a sum of floats is
// the same in each run.

#include "Team.h"

namespace warpheat::openmp {

/// Reads the list of the lane that is Distance above. Lanes below Distance
/// combine it with their own. The other lanes do so too, unless KeepsRest is
/// set, in which case they copy it.
using Shuffle = void(void *List, int16_t Lane, int16_t Distance,
                     int16_t KeepsRest);
/// Moves the list of each warp's first lane to the region's first threads.
using Gather = void(void *List, int32_t Warps);
/// Copies or combines values between a list and one of the launch's records.
using Move = void(void *Records, int32_t Index, void *List);

[[gnu::always_inline]] static void reduceLanes(void *List, Shuffle *ShuffleFn,
                                               uint32_t Lanes) {
  for (; Lanes > 1; Lanes = (Lanes + 1) / 2)
    ShuffleFn(List, static_cast<int16_t>(hardwareThread() % __gpu_num_lanes()),
              static_cast<int16_t>(Lanes / 2), 1);
}

[[gnu::always_inline]] static void reduceRegion(void *List, Shuffle *ShuffleFn,
                                                Gather *GatherFn) {
  const uint32_t Threads = numThreads();
  if (Threads == 1)
    return;
  if (!isWholeWarpAmong(Threads))
    reduceLanes(List, ShuffleFn, lanesAmong(Threads));
  else
    for (uint32_t Distance = __gpu_num_lanes() / 2; Distance; Distance /= 2)
      ShuffleFn(List, 0, static_cast<int16_t>(Distance), 0);
  if (Threads <= __gpu_num_lanes())
    return;
  GatherFn(List, static_cast<int32_t>(warpsOf(Threads)));
  if (hardwareThread() < __gpu_num_lanes())
    reduceLanes(List, ShuffleFn, warpsOf(Threads));
}

/// Adds the team's result to its record, and returns true for the last team to
/// finish. Teams that share a record take turns, in rounds. A GPU starts blocks
/// in order, so the teams that are waited for are already running.
[[gnu::always_inline]] static bool addToRecord(void *List, uint32_t NumRecords,
                                               Move *Store, Move *CombineInto) {
  const uint32_t Team = __gpu_block_id_x();
  const uint32_t Index = Team % NumRecords;
  uint32_t *Finished = &Launch->FinishedTeams;
  if (Team == Index) {
    Store(Launch->Records, static_cast<int32_t>(Index), List);
  } else {
    while (__scoped_atomic_load_n(Finished, __ATOMIC_RELAXED,
                                  __MEMORY_SCOPE_DEVICE) < Team - Index)
      pause();
    __scoped_atomic_thread_fence(__ATOMIC_ACQUIRE, __MEMORY_SCOPE_DEVICE);
    CombineInto(Launch->Records, static_cast<int32_t>(Index), List);
  }
  __scoped_atomic_thread_fence(__ATOMIC_RELEASE, __MEMORY_SCOPE_DEVICE);
  if (__scoped_atomic_fetch_add(Finished, 1, __ATOMIC_RELAXED,
                                __MEMORY_SCOPE_DEVICE) +
          1 !=
      __gpu_num_blocks_x())
    return false;
  __scoped_atomic_thread_fence(__ATOMIC_ACQUIRE, __MEMORY_SCOPE_DEVICE);
  return true;
}

WARPHEAT_SHARED static bool IsLastTeam;

extern "C" {

int32_t __kmpc_shuffle_int32(int32_t Value, int16_t Distance, int16_t) {
  // A shuffle does not wait for lanes that the block lacks, and a constant mask
  // is cheaper.
  return shuffleDown(RegionThreads == blockThreads()
                         ? ~uint64_t{0}
                         : firstLanes(lanesAmong(RegionThreads)),
                     Value, Distance);
}

int64_t __kmpc_shuffle_int64(int64_t Value, int16_t Distance, int16_t Width) {
  const uint32_t Low =
      __kmpc_shuffle_int32(static_cast<int32_t>(Value), Distance, Width);
  const int64_t High =
      __kmpc_shuffle_int32(static_cast<int32_t>(Value >> 32), Distance, Width);
  return (High << 32) | Low;
}

[[gnu::always_inline]] int32_t
__kmpc_nvptx_parallel_reduce_nowait_v2(const Ident *, uint64_t, void *List,
                                       Shuffle *ShuffleFn, Gather *GatherFn) {
  reduceRegion(List, ShuffleFn, GatherFn);
  return threadNumber() == 0;
}

/// The records come with the launch.
void *__kmpc_reduction_get_fixed_buffer() { return nullptr; }

[[gnu::always_inline]] int32_t __kmpc_nvptx_teams_reduce_nowait_v2(
    const Ident *, void *, uint32_t NumRecords, uint64_t, void *List,
    Shuffle *ShuffleFn, Gather *GatherFn, Move *Store, Move *CombineInto,
    Move *Load, Move *CombineFrom) {
  // Where the optimizer chose SPMD mode, the other threads may have exited, or
  // may share the first thread's variables.
  const bool UsesAllThreads = KernelMode == Mode::Spmd;
  const bool IsInitial = hardwareThread() == initialThread();
  if (__gpu_num_blocks_x() == 1 || (!UsesAllThreads && !IsInitial))
    return IsInitial;
  if (IsInitial)
    IsLastTeam = addToRecord(List, NumRecords, Store, CombineInto);
  if (UsesAllThreads)
    syncBlock();
  if (!IsLastTeam)
    return 0;

  const uint32_t Used = least(NumRecords, __gpu_num_blocks_x());
  const uint32_t Threads = UsesAllThreads ? least(Used, blockThreads()) : 1;
  void *Records = (void *)(__gpu_global void *)Launch->Records;
  if (!UsesAllThreads || enterSpmdRegion(Threads)) {
    Load(Records, static_cast<int32_t>(threadNumber()), List);
    for (uint32_t I = threadNumber() + Threads; I < Used; I += Threads)
      CombineFrom(Records, static_cast<int32_t>(I), List);
    reduceRegion(List, ShuffleFn, GatherFn);
  }
  if (UsesAllThreads)
    leaveSpmdRegion(Threads);
  return IsInitial;
}
}

} // namespace warpheat::openmp

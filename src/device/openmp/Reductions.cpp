// Only Clang's code knows the types and the operators. It gives functions that
// move and combine a thread's *list* of variables, and this file says when.
// Each entry returns 1 to the thread that holds the result.
//
// The order is fixed by the numbers of threads and teams, so a sum of floats is
// the same in each run.

#include "Team.h"

namespace warpheat::openmp {

/// Takes the list of the lane that is Distance above. Lanes below Distance
/// combine it with theirs. The others do so too, or else with KeepsRest copy
/// it.
using Shuffle = void(void *List, int16_t Lane, int16_t Distance,
                     int16_t KeepsRest);
/// Moves the list of each warp's first lane to the region's first threads.
using Gather = void(void *List, int32_t Warps);
/// Copies or combines, between a list and one of the launch's records.
using Move = void(void *Records, int32_t Index, void *List);

[[gnu::always_inline]] static void reduceLanes(void *List, Shuffle *Step,
                                               uint32_t Lanes) {
  for (; Lanes > 1; Lanes = (Lanes + 1) / 2)
    Step(List, static_cast<int16_t>(hardwareThread() % __gpu_num_lanes()),
         static_cast<int16_t>(Lanes / 2), 1);
}

[[gnu::always_inline]] static void reduceRegion(void *List, Shuffle *Step,
                                                Gather *Collect) {
  const uint32_t Threads = numThreads();
  if (Threads == 1)
    return;
  if (!isWholeWarpAmong(Threads))
    reduceLanes(List, Step, lanesAmong(Threads));
  else
    for (uint32_t Distance = __gpu_num_lanes() / 2; Distance; Distance /= 2)
      Step(List, 0, static_cast<int16_t>(Distance), 0);
  if (Threads <= __gpu_num_lanes())
    return;
  Collect(List, static_cast<int32_t>(warpsOf(Threads)));
  if (hardwareThread() < __gpu_num_lanes())
    reduceLanes(List, Step, warpsOf(Threads));
}

/// True for the last team to do so. Teams that share a record go in rounds. A
/// GPU starts blocks in order, so those that are waited for are running.
[[gnu::always_inline]] static bool leaveRecord(void *List, uint32_t NumRecords,
                                               Move *Store, Move *Combine) {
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
    Combine(Launch->Records, static_cast<int32_t>(Index), List);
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
  // No shuffle waits for lanes that the block lacks, and a constant is cheaper.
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
__kmpc_nvptx_parallel_reduce_nowait_v2(const Place *, uint64_t, void *List,
                                       Shuffle *Step, Gather *Collect) {
  reduceRegion(List, Step, Collect);
  return threadNumber() == 0;
}

/// The records come with the launch.
void *__kmpc_reduction_get_fixed_buffer() { return nullptr; }

[[gnu::always_inline]] int32_t
__kmpc_nvptx_teams_reduce_nowait_v2(const Place *, void *, uint32_t NumRecords,
                                    uint64_t, void *List, Shuffle *Step,
                                    Gather *Collect, Move *Store, Move *Combine,
                                    Move *Load, Move *Absorb) {
  // Where the optimizer chose SPMD mode, the other threads may have left, or
  // share the first one's variables.
  const bool HasHelp = KernelMode == Mode::Spmd;
  const bool IsInitial = hardwareThread() == initialThread();
  if (__gpu_num_blocks_x() == 1 || (!HasHelp && !IsInitial))
    return IsInitial;
  if (IsInitial)
    IsLastTeam = leaveRecord(List, NumRecords, Store, Combine);
  if (HasHelp)
    syncBlock();
  if (!IsLastTeam)
    return 0;

  const uint32_t Used = least(NumRecords, __gpu_num_blocks_x());
  const uint32_t Threads = HasHelp ? least(Used, blockThreads()) : 1;
  void *Records = (void *)(__gpu_global void *)Launch->Records;
  if (!HasHelp || enterSpmdRegion(Threads)) {
    Load(Records, static_cast<int32_t>(threadNumber()), List);
    for (uint32_t I = threadNumber() + Threads; I < Used; I += Threads)
      Absorb(Records, static_cast<int32_t>(I), List);
    reduceRegion(List, Step, Collect);
  }
  if (HasHelp)
    leaveSpmdRegion(Threads);
  return IsInitial;
}
}

} // namespace warpheat::openmp

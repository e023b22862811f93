// OpenMP's routines about threads and teams. A setting takes effect only if the
// team's sequential code makes it. Within a region it could only affect nested
// regions, which have one thread.
//
// LLVM merges a function's calls to some of these routines, as if the whole
// function were in one region. So those routines are always inlined.

#include "Team.h"

namespace warpheat::openmp {

static int asInt(uint32_t Value) { return static_cast<int>(Value); }
static bool isActive() { return level() != 0 && RegionThreads > 1; }
static bool isLevel(int Level) { return Level >= 0 && Level <= asInt(level()); }

extern "C" {

int omp_get_thread_num() { return asInt(threadNumber()); }
[[gnu::always_inline]] int omp_get_num_threads() { return asInt(numThreads()); }
[[gnu::always_inline]] int omp_get_thread_limit() {
  return asInt(threadLimit());
}
[[gnu::always_inline]] int omp_get_num_procs() { return asInt(blockThreads()); }
int omp_get_team_num() { return asInt(__gpu_block_id_x()); }
int omp_get_num_teams() { return asInt(__gpu_num_blocks_x()); }

[[gnu::always_inline]] int omp_in_parallel() { return isActive(); }
[[gnu::always_inline]] int omp_get_level() { return asInt(level()); }
[[gnu::always_inline]] int omp_get_active_level() { return isActive(); }

[[gnu::always_inline]] int omp_get_ancestor_thread_num(int Level) {
  if (!isLevel(Level))
    return -1;
  return Level == 1 ? asInt(outermostThread()) : 0;
}

[[gnu::always_inline]] int omp_get_team_size(int Level) {
  if (!isLevel(Level))
    return -1;
  return Level == 1 ? asInt(RegionThreads) : 1;
}

void omp_set_num_threads(int Threads) {
  if (level() == 0 && Threads > 0)
    RequestedThreads = Threads;
}

int omp_get_max_threads() {
  return asInt(RequestedThreads != 0 ? RequestedThreads : threadLimit());
}

void omp_set_schedule(uint32_t Kind, int Chunk) {
  if (level() != 0)
    return;
  RequestedSchedule = Kind;
  RequestedChunk = Chunk;
}

/// The default schedule is static, with chunks of one.
void omp_get_schedule(uint32_t *Kind, int *Chunk) {
  *Kind = RequestedSchedule != 0 ? RequestedSchedule : 1;
  *Chunk = RequestedSchedule != 0 ? RequestedChunk : 1;
}

// The standard lets a runtime ignore these settings.
void omp_set_dynamic(int) {}
void omp_set_nested(int) {}
int omp_get_dynamic() { return 0; }
int omp_get_nested() { return 0; }
int omp_get_cancellation() { return 0; }
int omp_get_max_active_levels() { return 1; }
int omp_get_supported_active_levels() { return 1; }

// There are no places, and no thread is bound to one.
int omp_get_proc_bind() { return 0; }
int omp_get_num_places() { return 0; }
int omp_get_place_num() { return -1; }
int omp_get_place_num_procs(int) { return 0; }
int omp_get_partition_num_places() { return 0; }
void omp_get_place_proc_ids(int, int *) {}
void omp_get_partition_place_nums(int *) {}
}

} // namespace warpheat::openmp

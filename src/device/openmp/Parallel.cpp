// In SPMD mode every thread calls a parallel region. In generic mode the
// initial thread leaves its captures in shared memory, where the region's
// *wrapper* finds them for the workers. A nested region is a plain call.

#include "Captures.h"

namespace warpheat::openmp {

[[clang::loader_uninitialized]] static void *__gpu_local Captures[MaxCaptures];

bool enterSpmdRegion(uint32_t Threads) {
  if (Threads != blockThreads()) {
    syncBlock();
    Arrivals = 0;
    syncBlock();
  }
  RegionThreads = Threads;
  Levels[hardwareThread()] = 1;
  return Threads == blockThreads() || hardwareThread() < Threads;
}

/// Where Clang chose SPMD mode, what follows the region is another part of the
/// same loop, or has a barrier of its own. So warps need not wait for others.
void leaveSpmdRegion(uint32_t Threads) {
  if (Threads != blockThreads())
    syncBlock();
  else if (KernelMode != Mode::Spmd)
    __gpu_sync_threads();
  Levels[hardwareThread()] = 0;
}

[[gnu::always_inline]] static void handToWorkers(void *Wrapper, void **Words,
                                                 size_t NumWords) {
  for (size_t I = 0; I < NumWords; ++I)
    Captures[I] = Words[I];
  Arrivals = 0;
  Work = Wrapper;
  syncBlock();
  syncBlock();
}

static uint32_t threadsFor(uint32_t OuterLevel, int32_t IfClause,
                           int32_t NumThreadsClause, int32_t IsStrict) {
  if (!IfClause)
    return 1;
  const uint32_t Requested =
      NumThreadsClause > 0 ? NumThreadsClause : RequestedThreads;
  const uint32_t Limit = OuterLevel == 0 ? threadLimit() : 1;
  if (IsStrict && Requested > Limit)
    fail("a parallel region cannot get the number of threads that "
         "num_threads(strict: ...) requires");
  return Requested == 0 ? Limit : least(Requested, Limit);
}

/// This calls the region in only one place, so that the region is inlined once.
[[gnu::always_inline]] static void
runRegion(uint32_t OuterLevel, int32_t IfClause, int32_t NumThreadsClause,
          int32_t IsStrict, void *Region, void *Wrapper, void **Words,
          size_t NumWords) {
  if (NumWords > MaxCaptures)
    fail("a parallel region uses more than 64 variables from outside it; put "
         "some in a structure");
  const uint32_t Threads =
      threadsFor(OuterLevel, IfClause, NumThreadsClause, IsStrict);
  const bool IsSpmdRegion = OuterLevel == 0 && isSpmd();
  bool IsInRegion = true;
  if (IsSpmdRegion) {
    IsInRegion = enterSpmdRegion(Threads);
  } else {
    if (OuterLevel == 0)
      RegionThreads = Threads;
    // Clang gives no wrapper to a region that only SPMD mode can reach.
    if (Threads > 1 && Wrapper)
      return handToWorkers(Wrapper, Words, NumWords);
    if (OuterLevel == UINT8_MAX)
      fail("parallel regions are nested more than 255 deep");
    Levels[hardwareThread()] = OuterLevel + 1;
  }
  if (IsInRegion && !tryCall<0>(Region, Words, NumWords, Below<FewCaptures>()))
    callWithMany(Region, Words, NumWords);
  if (IsSpmdRegion)
    leaveSpmdRegion(Threads);
  else
    Levels[hardwareThread()] = OuterLevel;
}

static void *opaque(void *Pointer) {
  volatile uintptr_t Zero = 0;
  return static_cast<char *>(Pointer) + Zero;
}

extern "C" {

// A compiler calls these two around a region that it has itself inlined into an
// SPMD kernel. The first returns how many threads are to run the region.
[[gnu::always_inline]] uint32_t
__warpheat_enter_region(int32_t IfClause, int32_t NumThreadsClause,
                        int32_t IsStrict) {
  const uint32_t Threads = threadsFor(0, IfClause, NumThreadsClause, IsStrict);
  enterSpmdRegion(Threads);
  return Threads;
}
[[gnu::always_inline]] void __warpheat_leave_region(uint32_t Threads) {
  leaveSpmdRegion(Threads);
}

[[gnu::always_inline]] void
__kmpc_parallel_60(const Ident *, int32_t, int32_t IfClause,
                   int32_t NumThreadsClause, int32_t /*Binding*/, void *Region,
                   void *Wrapper, void **Words, size_t NumWords,
                   int32_t IsStrict) {
  runRegion(MayNest ? level() : 0, IfClause, NumThreadsClause, IsStrict, Region,
            Wrapper, Words, NumWords);
}

/// A compiler calls this instead of __kmpc_parallel_60 from within a region.
/// The link inlines all regions into that entry point, and then the entry point
/// into each kernel, which takes minutes if there is recursion. Here the
/// region's pointer is opaque, so the link cannot inline through it.
[[gnu::noinline]] void
__warpheat_nested_parallel(const Ident *, int32_t, int32_t IfClause,
                           int32_t NumThreadsClause, int32_t /*Binding*/,
                           void *Region, void *Wrapper, void **Words,
                           size_t NumWords, int32_t IsStrict) {
  runRegion(level(), IfClause, NumThreadsClause, IsStrict, opaque(Region),
            Wrapper, Words, NumWords);
}

void __kmpc_get_shared_variables(void ***Words) { *Words = (void **)Captures; }
}

} // namespace warpheat::openmp

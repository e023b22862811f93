// A parallel region is a function that takes a word for each variable that it
// captures. In SPMD mode every thread calls it. In generic mode the initial
// thread leaves the words in shared memory, where the region's *wrapper* finds
// them for the workers. A nested region is a plain call.

#include "Team.h"

namespace warpheat::openmp {

static constexpr unsigned MaxCaptures = 64;
[[clang::loader_uninitialized]] static void *__gpu_local Captures[MaxCaptures];

template <unsigned> using Word = void *;
template <typename T, T...> struct Indices {};

template <unsigned... Index>
[[gnu::always_inline]] static void callWith(void *Region, void **Words,
                                            Indices<unsigned, Index...>) {
  uint32_t Thread = hardwareThread();
  uint32_t Zero = 0;
  reinterpret_cast<void (*)(uint32_t *, uint32_t *, Word<Index>...)>(Region)(
      &Thread, &Zero, Words[Index]...);
}

/// A GPU's call must have just the callee's parameters.
template <unsigned... Count>
[[gnu::always_inline]] static void
call(void *Region, void **Words, size_t NumWords, Indices<unsigned, Count...>) {
  (void)((NumWords == Count &&
          (callWith(Region, Words,
                    __make_integer_seq<Indices, unsigned, Count>()),
           true)) ||
         ...);
}

bool enterSpmdRegion(uint32_t Threads) {
  if (Threads != blockThreads()) {
    syncBlock();
    Arrivals = 0;
    syncBlock();
  }
  RegionThreads = Threads;
  Levels[hardwareThread()] = 1;
  return hardwareThread() < Threads;
}

/// Where Clang chose SPMD mode, what follows the region is another part of the
/// same loop, or has a barrier of its own. So warps need not wait for others.
void leaveSpmdRegion(uint32_t Threads) {
  if (Threads != blockThreads() || KernelMode != Mode::Spmd)
    syncBlock();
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

static uint32_t threadsFor(int32_t Clause) {
  const uint32_t Wanted = Clause > 0 ? Clause : WantedThreads;
  return Wanted == 0 ? threadLimit() : least(Wanted, threadLimit());
}

extern "C" {

/// It calls the region in one place, so that that is inlined once.
[[gnu::always_inline]] void
__kmpc_parallel_60(const Place *, int32_t, int32_t IfClause,
                   int32_t ThreadsClause, int32_t /*Binding*/, void *Region,
                   void *Wrapper, void **Words, size_t NumWords,
                   int32_t IsStrict) {
  if (NumWords > MaxCaptures)
    fail("a parallel region uses more than 64 variables from outside it; put "
         "some in a structure");
  const uint32_t Outer = level();
  const uint32_t Threads =
      IfClause && Outer == 0 ? threadsFor(ThreadsClause) : 1;
  if (IsStrict && IfClause && ThreadsClause != static_cast<int32_t>(Threads))
    fail("a parallel region cannot have the threads that it insists on");

  const bool IsForAll = Outer == 0 && isSpmd();
  bool Runs = true;
  if (IsForAll) {
    Runs = enterSpmdRegion(Threads);
  } else {
    if (Outer == 0)
      RegionThreads = Threads;
    // Clang gives no wrapper to a region that only SPMD mode can reach.
    if (Threads > 1 && Wrapper)
      return handToWorkers(Wrapper, Words, NumWords);
    if (Outer == UINT8_MAX)
      fail("parallel regions are nested more than 255 deep");
    Levels[hardwareThread()] = Outer + 1;
  }
  if (Runs)
    call(Region, Words, NumWords,
         __make_integer_seq<Indices, unsigned, MaxCaptures + 1>());
  if (IsForAll)
    leaveSpmdRegion(Threads);
  else
    Levels[hardwareThread()] = Outer;
}

void __kmpc_get_shared_variables(void ***Words) { *Words = (void **)Captures; }
}

} // namespace warpheat::openmp

// How a kernel starts and ends. In generic mode, the initial thread and the
// workers meet at the block's barrier before and after each parallel region.

#include "Team.h"

namespace warpheat::openmp {

WARPHEAT_SHARED Mode KernelMode;
WARPHEAT_SHARED bool MayNest;
[[clang::loader_uninitialized]] LaunchEnvironment *__gpu_local Launch;
WARPHEAT_SHARED uint32_t RegionThreads;
WARPHEAT_SHARED uint32_t Arrivals;
[[clang::loader_uninitialized]] void *__gpu_local Work;
WARPHEAT_SHARED uint32_t StackBytes;
WARPHEAT_SHARED uint32_t RequestedThreads;
WARPHEAT_SHARED uint32_t RequestedSchedule;
WARPHEAT_SHARED int32_t RequestedChunk;
WARPHEAT_SHARED uint8_t Levels[MaxThreads];
WARPHEAT_SHARED bool InFinalTask[MaxThreads];

static void runWorker() {
  for (;;) {
    syncBlock();
    void *Wrapper = nullptr;
    const bool IsInRegion = __kmpc_kernel_parallel(&Wrapper);
    if (!Wrapper)
      return;
    if (IsInRegion) {
      reinterpret_cast<void (*)(uint16_t, uint32_t)>(Wrapper)(0,
                                                              hardwareThread());
      __kmpc_kernel_end_parallel();
    }
    syncBlock();
  }
}

extern "C" {

/// Returns -1 to the threads that are to run the kernel's code.
[[gnu::always_inline]] int32_t
__kmpc_target_init(const KernelEnvironment *Kernel,
                   LaunchEnvironment *LaunchEnv) {
  const uint32_t Thread = hardwareThread();
  KernelMode = Kernel->ExecMode;
  MayNest = Kernel->MayNest;
  Levels[Thread] = 0;
  InFinalTask[Thread] = false;
  if (!isSpmd() && Thread != initialThread()) {
    if (Kernel->NeedsWorkerLoop && Thread + __gpu_num_lanes() < blockThreads())
      runWorker();
    return static_cast<int32_t>(Thread);
  }
  Launch = LaunchEnv;
  // If a region's own store were the only one, LLVM would forward it, and give
  // a nested region the wrong size.
  RegionThreads = blockThreads();
  RequestedThreads = 0;
  RequestedSchedule = 0;
  RequestedChunk = 0;
  if (Thread == initialThread())
    StackBytes = 0;
  return -1;
}

void __kmpc_target_deinit() {
  if (isSpmd())
    return;
  Work = nullptr;
  syncBlock();
}

bool __kmpc_kernel_parallel(void **Wrapper) {
  *Wrapper = Work;
  const bool IsInRegion = *Wrapper && hardwareThread() < RegionThreads;
  if (IsInRegion)
    Levels[hardwareThread()] = 1;
  return IsInRegion;
}

void __kmpc_kernel_end_parallel() { Levels[hardwareThread()] = 0; }

// The optimizer adds calls to these as it links, and counts on finding them
// beside __kmpc_target_init.
void __kmpc_barrier_simple_spmd(const Ident *, int32_t) {
  __gpu_sync_threads();
}
void __kmpc_barrier_simple_generic(const Ident *, int32_t) { syncBlock(); }
int8_t __kmpc_is_spmd_exec_mode() { return isSpmd() ? 1 : 0; }
uint32_t __kmpc_get_hardware_thread_id_in_block() { return hardwareThread(); }
uint32_t __kmpc_get_hardware_num_threads_in_block() { return blockThreads(); }
uint32_t __kmpc_get_warp_size() { return __gpu_num_lanes(); }
uint32_t __kmpc_global_thread_num(const Ident *) { return hardwareThread(); }
}

} // namespace warpheat::openmp

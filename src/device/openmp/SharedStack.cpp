// No thread of a GPU can reach another's stack, so Clang asks the runtime for
// each local variable whose address may be passed on. A team's sequential code
// has a small stack in shared memory; the rest comes from the heap.

#include "Team.h"

namespace warpheat::openmp {

static constexpr uint32_t StackLimit = 1024;
static constexpr uint32_t Alignment = 16;
alignas(Alignment) WARPHEAT_SHARED static char Stack[StackLimit];
[[clang::loader_uninitialized]] static void *__gpu_local Newest;

void *allocate(size_t Bytes) {
  void *Memory = malloc(greatest<size_t>(Bytes, 1));
  if (!Memory)
    fail("the device's heap is full; build with -O2, or raise "
         "LIBOMPTARGET_HEAP_SIZE");
  return Memory;
}

static void *push(size_t Bytes) {
  if (Bytes > StackLimit - StackBytes)
    return allocate(Bytes);
  void *Top = (char *)Stack + StackBytes;
  StackBytes += __builtin_align_up(Bytes, Alignment);
  return Top;
}

static void pop(void *Memory, size_t Bytes) {
  if (__gpu_is_ptr_local(Memory))
    StackBytes -= __builtin_align_up(Bytes, Alignment);
  else
    free(Memory);
}

extern "C" {

/// In SPMD mode, all threads run the sequential code, and must get the same
/// variable. Otherwise only one of them would see a lastprivate value. This
/// function is inlined with the regions, since LLVM would otherwise give each
/// thread its own variable.
[[gnu::always_inline]] void *__kmpc_alloc_shared(size_t Bytes) {
  if (level() != 0)
    return allocate(Bytes);
  if (!isSpmd())
    return push(Bytes);
  syncBlock();
  if (hardwareThread() == 0)
    Newest = push(Bytes);
  syncBlock();
  return Newest;
}

void __kmpc_free_shared(void *Memory, size_t Bytes) {
  if (level() != 0)
    return free(Memory);
  if (isSpmd())
    syncBlock();
  if (hardwareThread() == initialThread())
    pop(Memory, Bytes);
}
}

} // namespace warpheat::openmp

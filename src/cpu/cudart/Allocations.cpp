// A GPU hands memory out in large pieces, so many kernels run a little past
// their buffers unharmed. Allocations here get slack at both ends, and lie
// apart from the host's heap.

#include "cpu/cudart/Allocations.h"

#include "llvm/Support/Process.h"

#include <map>
#include <sys/mman.h>
#include <unistd.h>

using namespace llvm;

namespace warpheat::cpu {

static constexpr size_t Slack = 64 << 10;

/// The allocations, by start address in descending order.
static std::map<const void *, Allocation, std::greater<>> Allocations;
static uint64_t BytesInUse = 0;

uint64_t totalMemory() {
  static const uint64_t Bytes =
      sysconf(_SC_PHYS_PAGES) * sys::Process::getPageSizeEstimate();
  return Bytes;
}

uint64_t freeMemory() { return totalMemory() - BytesInUse; }

void *allocate(size_t Size, MemoryKind Kind, int Device) {
  if (Size > freeMemory())
    return nullptr;
  void *Mapped = mmap(nullptr, Size + (2 * Slack), PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (Mapped == MAP_FAILED)
    return nullptr;
  char *Start = static_cast<char *>(Mapped) + Slack;
  BytesInUse += Size;
  noteAllocation({.Bytes = {Start, Size}, .Kind = Kind, .Device = Device});
  return Start;
}

void noteAllocation(const Allocation &Alloc) {
  if (!Alloc.Bytes.empty())
    Allocations.insert_or_assign(Alloc.Bytes.data(), Alloc);
}

bool release(const void *Start, ArrayRef<MemoryKind> Kinds) {
  const auto Entry = Allocations.find(Start);
  if (Entry == Allocations.end() || !is_contained(Kinds, Entry->second.Kind))
    return false;
  const MutableArrayRef<char> Bytes = Entry->second.Bytes;
  if (Entry->second.Kind < MemoryKind::Registered) {
    munmap(Bytes.data() - Slack, Bytes.size() + (2 * Slack));
    BytesInUse -= Bytes.size();
  }
  if (Entry->second.SharedFile >= 0)
    close(Entry->second.SharedFile);
  if (Entry->second.Pool)
    Entry->second.Pool->Bytes -= Bytes.size();
  Allocations.erase(Entry);
  return true;
}

void releaseAllOf(int Device) {
  for (const auto &[Start, Alloc] : make_early_inc_range(Allocations))
    if (Alloc.Device == Device && !Alloc.BelongsToGraph)
      release(Start, {MemoryKind::Device, MemoryKind::Managed,
                      MemoryKind::Pinned, MemoryKind::Registered});
}

Allocation *findAllocation(const void *Address) {
  const auto Below = Allocations.lower_bound(Address);
  return Below != Allocations.end() && Address < Below->second.Bytes.end()
             ? &Below->second
             : nullptr;
}

void forEachAllocation(function_ref<void(const Allocation &)> Visit) {
  for_each(make_second_range(Allocations), Visit);
}

} // namespace warpheat::cpu

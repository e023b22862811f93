// Most kernels must leave the very same bits. A kernel whose threads claim
// output positions with atomics, as in `queue[atomicAdd(size, 1)] = item`, may
// leave the same values in a different order. If the generic kernel does not
// even agree with itself, the regions in which it does agree must still be
// equal.

#include "tune/timer/Compare.h"

#include <algorithm>

namespace warpheat {

/// Returns the unordered hash of all regions together, since a structure such
/// as a linked list has its values spread over several regions.
static uint64_t allValues(const MemoryState &Memory) {
  uint64_t Sum = 0;
  for (const Digest &Hashes : Memory)
    Sum += Hashes.Unordered;
  return Sum;
}

Agreement compare(const MemoryState &Variant,
                  std::span<const MemoryState> Generic, bool OrderMatters) {
  if (std::ranges::find(Generic, Variant) != Generic.end())
    return Agreement::Same;
  if (OrderMatters && std::ranges::find(Generic, allValues(Variant),
                                        allValues) != Generic.end())
    return Agreement::Reordered;
  const auto Key = OrderMatters ? &Digest::Unordered : &Digest::Exact;
  for (size_t I = 0; I < Variant.size(); ++I) {
    const uint64_t First = Generic.front()[I].*Key;
    if (Variant[I].*Key != First &&
        std::ranges::all_of(Generic, [&](const MemoryState &Other) {
          return Other[I].*Key == First;
        }))
      return Agreement::Differs;
  }
  return Agreement::Varies;
}

} // namespace warpheat

// Most kernels must leave the very same bits. One whose threads take places by
// atomics, as in `queue[atomicAdd(size, 1)] = item`, may leave the same values
// in other places. If the generic kernel does not even agree with itself, the
// regions in which it does agree must still be equal.

#include "tune/timer/Compare.h"

#include <algorithm>

namespace warpheat {

/// A linked list has its values spread over several regions.
static uint64_t allValues(const Result &Left) {
  uint64_t Sum = 0;
  for (const Digest &Each : Left)
    Sum += Each.Unordered;
  return Sum;
}

Likeness compare(const Result &Variant, std::span<const Result> Generic,
                 bool OrderMatters) {
  if (std::ranges::find(Generic, Variant) != Generic.end())
    return Likeness::Same;
  if (OrderMatters && std::ranges::find(Generic, allValues(Variant),
                                        allValues) != Generic.end())
    return Likeness::Reordered;
  const auto Key = OrderMatters ? &Digest::Unordered : &Digest::Exact;
  for (size_t I = 0; I < Variant.size(); ++I) {
    const uint64_t First = Generic.front()[I].*Key;
    if (Variant[I].*Key != First &&
        std::ranges::all_of(Generic, [&](const Result &Other) {
          return Other[I].*Key == First;
        }))
      return Likeness::Differs;
  }
  return Likeness::Varies;
}

} // namespace warpheat

#include "cpu/run/LaunchCounts.h"

#include <atomic>

using namespace llvm;

namespace warpheat::cpu {

uint64_t *LaunchCounts::prepare(ArrayRef<CounterTable> Tables) {
  size_t NumWords = 0;
  for (const CounterTable &Table : Tables)
    NumWords += Table.Words.size();
  if (NumWords > Words.size())
    Words.resize(NumWords);
  return Words.data();
}

void LaunchCounts::commit(ArrayRef<CounterTable> Tables, bool RanToEnd) {
  uint64_t *Counted = Words.data();
  for (const CounterTable &Table : Tables) {
    const bool AreValid = RanToEnd || Table.IsUpdatedDirectly;
    for (uint64_t &Total : Table.Words) {
      if (*Counted != 0 && AreValid)
        std::atomic_ref(Total).fetch_add(*Counted, std::memory_order_relaxed);
      *Counted++ = 0;
    }
  }
}

} // namespace warpheat::cpu

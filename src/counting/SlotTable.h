#ifndef WARPHEAT_COUNTING_SLOTTABLE_H
#define WARPHEAT_COUNTING_SLOTTABLE_H

#include "abi/Manifest.h"
#include "counting/CounterUpdate.h"
#include "counting/Event.h"
#include "profile/CounterLayout.h"

namespace warpheat {

/// The size and shape of a module's table; see abi/Manifest.h.
struct TableShape {
  uint64_t BitmapBytes = 0;
  uint64_t SlotsPerShard = 0;
  /// A power of two.
  uint32_t NumShards = 1;
};

/// A module's slots, and how its counters follow from them.
struct SlotTable {
  uint64_t NumSlots = 0;
  std::vector<abi::Term> Terms;
  TableShape Shape;

  void addTerms(uint64_t Slot, const Weights &Worth);
  /// Chooses the shape. Updates by plain atomics use one slot for each counter.
  void finish(CounterUpdate Update, const CounterLayout &Layout);

  /// Returns the manifest without its first member, the table's address. It is
  /// returned as words, which need an eighth as many PTX tokens as bytes would.
  llvm::Expected<std::vector<uint64_t>>
  manifest(llvm::StringRef Target, const CounterLayout &Layout) const;
};

} // namespace warpheat

#endif

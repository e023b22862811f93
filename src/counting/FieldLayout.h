// Packs a function's slots into the bit fields of 32-bit words.
//
// A field is as narrow as its largest value allows. To add it up across a warp
// it needs more room, so a word is summed in parts: each part masks out every
// field but those 8 or 16 bits apart, and one addition then yields four or two
// sums.
//
//   word   | 7 | 3 | 6 | 2 | 5 | 1 | 4 | 0 |     eight 4-bit fields
//   part 0 |     3 |     2 |     1 |     0 |     word & 0x0f0f0f0f
//   part 1 |     7 |     6 |     5 |     4 |     word >> 4 & 0x0f0f0f0f
//
// The sums' order is the slots' order in the table.

#ifndef WARPHEAT_COUNTING_FIELDLAYOUT_H
#define WARPHEAT_COUNTING_FIELDLAYOUT_H

#include "llvm/ADT/ArrayRef.h"

#include <vector>

namespace warpheat {

struct PackedField {
  unsigned Word = 0;
  unsigned Shift = 0;
  /// This is relative to the function's first slot in the table.
  unsigned TableSlot = 0;
};

struct WordPart {
  unsigned Word = 0;
  unsigned Shift = 0;
  uint32_t Mask = 0;
  /// The width of each sum, which is 8 or 16.
  unsigned SumBits = 0;
  unsigned FirstSlot = 0;
  unsigned NumSlots = 0;
};

/// Returns the longest prefix of \p Parts whose slots number at most one per
/// lane.
llvm::ArrayRef<WordPart> partsForOneWarp(llvm::ArrayRef<WordPart> Parts,
                                         unsigned WarpSize);

struct FieldLayout {
  static constexpr unsigned WideBits = 16;

  /// Returns the limit that a wide field stays below, so that its sum over a
  /// warp also fits in the field.
  static constexpr uint32_t wideLimit(unsigned WarpSize) {
    return (1U << WideBits) / WarpSize;
  }

  /// Lays out one field for each of \p Bounds, which gives the largest value
  /// that the field holds. Wide fields are paired in the order given.
  FieldLayout(llvm::ArrayRef<uint32_t> Bounds, unsigned WarpSize);

  std::vector<PackedField> Fields;
  /// Parts with 16-bit sums come first. A word of wide fields is one part.
  std::vector<WordPart> Parts;
  unsigned NumWords = 0;
  unsigned NumTableSlots = 0;

private:
  void pack(llvm::ArrayRef<unsigned> Members, unsigned Bits, unsigned SumBits);
};

} // namespace warpheat

#endif

#include "counting/FieldLayout.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"

using namespace llvm;

namespace warpheat {

static constexpr unsigned WordBits = 32;
static constexpr unsigned NarrowBits = 4;

ArrayRef<WordPart> partsForOneWarp(ArrayRef<WordPart> Parts,
                                   unsigned WarpSize) {
  const unsigned End = Parts.front().FirstSlot + WarpSize;
  return Parts.take_while([&](const WordPart &Part) {
    return Part.FirstSlot + Part.NumSlots <= End;
  });
}

FieldLayout::FieldLayout(ArrayRef<uint32_t> Bounds, unsigned WarpSize)
    : Fields(Bounds.size()) {
  SmallVector<unsigned> Wide;
  SmallVector<unsigned> Narrow;
  SmallVector<unsigned> Flags;
  for (auto [Index, Bound] : enumerate(Bounds)) {
    if (Bound * WarpSize > UINT8_MAX || Bound >= 1U << NarrowBits)
      Wide.push_back(Index);
    else
      (Bound > 1 ? Narrow : Flags).push_back(Index);
  }
  // A few flags are not worth a word of their own.
  if (Flags.size() <= WordBits / NarrowBits) {
    Narrow.append(Flags);
    Flags.clear();
  }
  pack(Wide, WideBits, WideBits);
  pack(Narrow, NarrowBits, 8);
  pack(Flags, 1, 8);
}

void FieldLayout::pack(ArrayRef<unsigned> Members, unsigned Bits,
                       unsigned SumBits) {
  const unsigned PerWord = WordBits / Bits;
  const unsigned PerPart = WordBits / SumBits;
  for (auto [Position, Member] : enumerate(Members)) {
    if (Position % PerWord == 0)
      ++NumWords;
    if (Position % PerPart == 0) {
      // Every part but the last occupies as many table slots as a full part.
      const unsigned FirstSlot =
          Parts.empty()
              ? 0
              : Parts.back().FirstSlot + (WordBits / Parts.back().SumBits);
      const unsigned Shift = Position % PerWord / PerPart * Bits;
      Parts.push_back({.Word = NumWords - 1,
                       .Shift = Shift,
                       .SumBits = SumBits,
                       .FirstSlot = FirstSlot});
    }
    WordPart &Part = Parts.back();
    const unsigned ShiftInPart = Part.NumSlots * SumBits;
    Fields[Member] = {Part.Word, Part.Shift + ShiftInPart,
                      Part.FirstSlot + Part.NumSlots};
    Part.Mask |= ((1U << Bits) - 1) << ShiftInPart;
    NumTableSlots = Part.FirstSlot + ++Part.NumSlots;
  }
}

} // namespace warpheat

#ifndef WARPHEAT_DEVICE_OPENMP_SHARES_H
#define WARPHEAT_DEVICE_OPENMP_SHARES_H

#include "Team.h"

/// Clang calls an entry for each type of a loop's counter.
#define WARPHEAT_FOR_EACH_COUNTER(Define)                                      \
  Define(4, int32_t) Define(4u, uint32_t) Define(8, int64_t)                   \
      Define(8u, uint64_t)

namespace warpheat::openmp {

/// Clang's variables for the part of a loop that a thread or a team is to run.
/// Every loop counts up by one, and includes its upper bound.
template <typename T> struct Share {
  using Size = __make_unsigned(T);

  int32_t &HasLast;
  T &Lower;
  T &Upper;
  T &Stride;

  /// Narrows the whole loop to the one piece that is \p Own's.
  void splitEvenly(uint32_t Own, uint32_t Takers) const {
    const Size Count = Upper - Lower + 1;
    const Size Each = Count / Takers;
    const Size Longer = Count % Takers;
    const Size Length = Each + (Own < Longer ? 1 : 0);
    const T End = Upper;
    Lower += (Own * Each) + least<Size>(Own, Longer);
    Upper = Lower + Length - 1;
    Stride = Count;
    HasLast = Length != 0 && Upper == End;
  }

  /// Narrows it to the first of \p Own's chunks. No sum passes the loop's end
  /// by more than the loop's length, however large the chunks are.
  void dealChunks(uint32_t Own, uint32_t Takers, T Wanted) const {
    const Size Count = Upper - Lower + 1;
    if (Wanted <= 1) {
      HasLast = (Count - 1) % Takers == Own;
      Upper = Lower += Own;
      Stride = Takers;
      return;
    }
    const Size Chunk = Wanted;
    auto UpTo = [&](uint32_t Chunks) {
      Size Length = 0;
      return __builtin_mul_overflow(Chunks, Chunk, &Length)
                 ? Count
                 : least(Length, Count);
    };
    HasLast = (Count - 1) / Chunk % Takers == Own;
    Lower += UpTo(Own);
    Upper = Lower + UpTo(1) - 1;
    Stride = UpTo(Takers);
  }
};

} // namespace warpheat::openmp

#endif

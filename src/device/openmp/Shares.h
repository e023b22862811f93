#ifndef WARPHEAT_DEVICE_OPENMP_SHARES_H
#define WARPHEAT_DEVICE_OPENMP_SHARES_H

#include "Team.h"

/// Clang calls a different entry point for each type of loop index.
#define WARPHEAT_FOR_EACH_INDEX_TYPE(Define)                                   \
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

  /// Splits the loop evenly among \p NumOwners threads or teams, and narrows
  /// the bounds to the piece of number \p Owner.
  void splitEvenly(uint32_t Owner, uint32_t NumOwners) const {
    const Size Count = Upper - Lower + 1;
    const Size PerOwner = Count / NumOwners;
    const Size Remainder = Count % NumOwners;
    const Size Length = PerOwner + (Owner < Remainder ? 1 : 0);
    const T End = Upper;
    Lower += (Owner * PerOwner) + least<Size>(Owner, Remainder);
    Upper = Lower + Length - 1;
    Stride = Count;
    HasLast = Length != 0 && Upper == End;
  }

  /// Assigns chunks round-robin, and narrows the bounds to \p Owner's first
  /// chunk. No sum passes the loop's end by more than the loop's length,
  /// however large the chunks are.
  void splitRoundRobin(uint32_t Owner, uint32_t NumOwners, T ChunkSize) const {
    const Size Count = Upper - Lower + 1;
    if (ChunkSize <= 1) {
      HasLast = (Count - 1) % NumOwners == Owner;
      Upper = Lower += Owner;
      Stride = NumOwners;
      return;
    }
    const Size Chunk = ChunkSize;
    auto UpTo = [&](uint32_t Chunks) {
      Size Length = 0;
      return __builtin_mul_overflow(Chunks, Chunk, &Length)
                 ? Count
                 : least(Length, Count);
    };
    HasLast = (Count - 1) / Chunk % NumOwners == Owner;
    Lower += UpTo(Owner);
    Upper = Lower + UpTo(1) - 1;
    Stride = UpTo(NumOwners);
  }
};

} // namespace warpheat::openmp

#endif

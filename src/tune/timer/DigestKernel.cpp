// Hashes memory on an NVIDIA GPU. The timer embeds this kernel as PTX.

#include "tune/timer/Digest.h"

using namespace warpheat;

using Words = uint32_t __attribute__((vector_size(16)));

/// Clears the bytes of the word at \p Address that lie outside the piece.
static uint32_t within(const DigestPiece &Piece, uint64_t Address,
                       uint32_t Word) {
  for (unsigned Byte = 0; Byte < sizeof(Word); ++Byte)
    if (Address + Byte < Piece.Start || Address + Byte >= Piece.End)
      Word &= ~(0xffU << (8 * Byte));
  return Word;
}

static void addFromWarp(uint64_t &Total, uint64_t Sum) {
  for (int Distance = 16; Distance != 0; Distance /= 2) {
    auto FromOtherLane = [&](uint64_t Half) -> uint64_t {
      return static_cast<uint32_t>(
          __nvvm_shfl_sync_bfly_i32(~0U, static_cast<int>(Half), Distance, 31));
    };
    Sum += FromOtherLane(Sum) | (FromOtherLane(Sum >> 32) << 32);
  }
  if (__nvvm_read_ptx_sreg_laneid() == 0)
    __scoped_atomic_fetch_add(&Total, Sum, __ATOMIC_RELAXED,
                              __MEMORY_SCOPE_DEVICE);
}

// NOLINTBEGIN(misc-use-internal-linkage,performance-no-int-to-ptr)
extern "C" [[clang::device_kernel]] void
warpheatDigest(const DigestPiece *Pieces) {
  const DigestPiece Piece = Pieces[__nvvm_read_ptx_sreg_ctaid_x()];
  Digest Partial;
  // An aligned load never leaves the page of a byte that it includes.
  for (uint64_t At = (Piece.Start & -sizeof(Words)) +
                     (__nvvm_read_ptx_sreg_tid_x() * sizeof(Words));
       At < Piece.End; At += DigestPiece::Threads * sizeof(Words)) {
    Words Loaded = *reinterpret_cast<const Words *>(At);
    if (At < Piece.Start || At + sizeof(Words) > Piece.End)
      for (uint64_t I = 0; I < 4; ++I)
        Loaded[I] = within(Piece, At + (4 * I), Loaded[I]);
    for (uint64_t I = 0; I < 4; ++I)
      Partial.add(Loaded[I], At + (4 * I));
  }
  auto &Total = *reinterpret_cast<Digest *>(Piece.Total);
  addFromWarp(Total.Exact, Partial.Exact);
  addFromWarp(Total.Unordered, Partial.Unordered);
}
// NOLINTEND(misc-use-internal-linkage,performance-no-int-to-ptr)

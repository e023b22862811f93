// libomptarget gives an AMD GPU no heap. This one has an arena for each of a
// few sizes, and a bit for each piece. It has no lock, on which lanes in
// lockstep would wait for ever.

#include "Team.h"

namespace warpheat::openmp {

static constexpr size_t PieceBytes[] = {64, 512, 8 << 10, 128 << 10};
static constexpr unsigned NumArenas = 4;
static constexpr size_t ArenaBytes = 8 << 20;
static constexpr size_t BitsPerWord = 64;

alignas(64) static char Arenas[NumArenas * ArenaBytes];
static uint64_t InUse[NumArenas][ArenaBytes / PieceBytes[0] / BitsPerWord];

static void *takeFrom(unsigned Arena) {
  const size_t Words = ArenaBytes / PieceBytes[Arena] / BitsPerWord;
  const size_t Start = (__gpu_block_id_x() * 131) + hardwareThread();
  for (size_t Tried = 0; Tried < Words; ++Tried) {
    const size_t Word = (Start + Tried) % Words;
    for (uint64_t Seen = 0; ~Seen != 0;) {
      const unsigned Bit = __builtin_ctzll(~Seen);
      Seen = __scoped_atomic_fetch_or(&InUse[Arena][Word], uint64_t{1} << Bit,
                                      __ATOMIC_ACQUIRE, __MEMORY_SCOPE_DEVICE);
      if ((Seen >> Bit & 1) == 0)
        return Arenas + (Arena * ArenaBytes) +
               (((Word * BitsPerWord) + Bit) * PieceBytes[Arena]);
    }
  }
  return nullptr;
}

extern "C" {

void *malloc(size_t Bytes) {
  for (unsigned Arena = 0; Arena < NumArenas; ++Arena)
    if (void *Piece = Bytes <= PieceBytes[Arena] ? takeFrom(Arena) : nullptr)
      return Piece;
  return nullptr;
}

void free(void *Memory) {
  if (!Memory)
    return;
  const size_t Offset = static_cast<char *>(Memory) - Arenas;
  const size_t Arena = Offset / ArenaBytes;
  const size_t Piece = Offset % ArenaBytes / PieceBytes[Arena];
  __scoped_atomic_fetch_and(&InUse[Arena][Piece / BitsPerWord],
                            ~(uint64_t{1} << Piece % BitsPerWord),
                            __ATOMIC_RELEASE, __MEMORY_SCOPE_DEVICE);
}
}

} // namespace warpheat::openmp

// libomptarget gives an AMD GPU no heap. This heap has an arena for each of a
// few sizes, and a bit for each chunk. It has no lock, since lanes in lockstep
// would deadlock on one.

#include "Team.h"

namespace warpheat::openmp {

static constexpr size_t ChunkBytes[] = {64, 512, 8 << 10, 128 << 10};
static constexpr unsigned NumArenas = 4;
static constexpr size_t ArenaBytes = 8 << 20;
static constexpr size_t BitsPerWord = 64;

alignas(64) static char Arenas[NumArenas * ArenaBytes];
static uint64_t InUse[NumArenas][ArenaBytes / ChunkBytes[0] / BitsPerWord];

static void *allocateFrom(unsigned Arena) {
  const size_t Words = ArenaBytes / ChunkBytes[Arena] / BitsPerWord;
  const size_t Start = (__gpu_block_id_x() * 131) + hardwareThread();
  for (size_t Tried = 0; Tried < Words; ++Tried) {
    const size_t Word = (Start + Tried) % Words;
    for (uint64_t Seen = 0; ~Seen != 0;) {
      const unsigned Bit = __builtin_ctzll(~Seen);
      Seen = __scoped_atomic_fetch_or(&InUse[Arena][Word], uint64_t{1} << Bit,
                                      __ATOMIC_ACQUIRE, __MEMORY_SCOPE_DEVICE);
      if ((Seen >> Bit & 1) == 0)
        return Arenas + (Arena * ArenaBytes) +
               (((Word * BitsPerWord) + Bit) * ChunkBytes[Arena]);
    }
  }
  return nullptr;
}

extern "C" {

void *malloc(size_t Bytes) {
  for (unsigned Arena = 0; Arena < NumArenas; ++Arena)
    if (void *Chunk =
            Bytes <= ChunkBytes[Arena] ? allocateFrom(Arena) : nullptr)
      return Chunk;
  return nullptr;
}

void free(void *Memory) {
  if (!Memory)
    return;
  const size_t Offset = static_cast<char *>(Memory) - Arenas;
  const size_t Arena = Offset / ArenaBytes;
  const size_t Chunk = Offset % ArenaBytes / ChunkBytes[Arena];
  __scoped_atomic_fetch_and(&InUse[Arena][Chunk / BitsPerWord],
                            ~(uint64_t{1} << Chunk % BitsPerWord),
                            __ATOMIC_RELEASE, __MEMORY_SCOPE_DEVICE);
}
}

} // namespace warpheat::openmp

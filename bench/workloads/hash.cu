// Hashes packed keys of varying length, mostly short, a word at a time; each
// round is seeded with the last one's hash. SIZE is the number of keys.

#include "Workload.h"

constexpr int BlockSize = 256;
constexpr int Rounds = 48;
constexpr uint32_t Multiplier = 0x9e3779b1;

__device__ uint32_t mix(uint32_t Hash, uint32_t Word) {
  Hash = (Hash ^ Word) * Multiplier;
  return Hash ^ Hash >> 15;
}

__global__ void hashKeys(const uint8_t *Bytes, const int *KeyStart, int Count,
                         uint32_t *Hashes) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I >= Count)
    return;
  const uint8_t *Key = Bytes + KeyStart[I];
  int Left = KeyStart[I + 1] - KeyStart[I];
  uint32_t Hash = mix(Hashes[I], Left);
  // Keys are not aligned, so words are put together from bytes.
  for (; Left >= 4; Left -= 4, Key += 4)
    Hash = mix(Hash, Key[0] | Key[1] << 8 | Key[2] << 16 |
                         static_cast<uint32_t>(Key[3]) << 24);

  uint32_t Tail = 0;
  switch (Left) {
  case 3:
    Tail |= Key[2] << 16;
    [[fallthrough]];
  case 2:
    Tail |= Key[1] << 8;
    [[fallthrough]];
  case 1:
    Hash = mix(Hash, Tail | Key[0]);
    break;
  default:
    break;
  }
  Hashes[I] = Hash;
}

/// Hashes the length, and then the key padded to little-endian words.
static uint32_t hostHash(const uint8_t *Key, int Length) {
  std::vector<uint32_t> Words(1 + divideUp(Length, 4));
  Words[0] = Length;
  for (int I = 0; I < Length; ++I)
    Words[1 + I / 4] |= static_cast<uint32_t>(Key[I]) << I % 4 * 8;
  uint32_t Hash = 0;
  for (int Round = 0; Round < Rounds; ++Round) {
    for (uint32_t Word : Words) {
      uint32_t Product = (Hash ^ Word) * Multiplier;
      Hash = Product ^ Product >> 15;
    }
  }
  return Hash;
}

int main(int Argc, char **Argv) {
  int Count = parseSize(Argc, Argv, 1 << 21, 1 << 25);
  Random Rng(12);
  std::vector<int> KeyStart(Count + 1);
  for (int I = 0; I < Count; ++I) {
    bool IsLong = Rng.below(20) == 0;
    KeyStart[I + 1] = KeyStart[I] + 1 + Rng.below(IsLong ? 200 : 24);
  }
  std::vector<uint8_t> Bytes(KeyStart[Count]);
  uint32_t Bits = 0;
  for (size_t I = 0; I < Bytes.size(); ++I) {
    Bits = I % 4 ? Bits >> 8 : Rng.next();
    Bytes[I] = static_cast<uint8_t>(Bits);
  }

  DeviceBuffer<uint8_t> DevBytes(Bytes);
  DeviceBuffer<int> DevKeyStart(KeyStart);
  DeviceBuffer<uint32_t> DevHashes(Count);
  for (int Round = 0; Round < Rounds; ++Round) {
    hashKeys<<<divideUp(Count, BlockSize), BlockSize>>>(
        DevBytes.data(), DevKeyStart.data(), Count, DevHashes.data());
    CUDA_CHECK(cudaGetLastError());
  }

  std::vector<uint32_t> Hashes = DevHashes.download();
  Verdict Check;
  for (int I : sampleIndices(Count, 20000))
    Check.expectEqual(
        "Hashes", I, Hashes[I],
        hostHash(&Bytes[KeyStart[I]], KeyStart[I + 1] - KeyStart[I]));
  return Check.finish();
}

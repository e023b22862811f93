#include "runtime/ModuleCounts.h"

#include "runtime/Backend.h"

namespace warpheat::runtime {

/// This is large enough to hide a copy's overhead, and small enough to stay in
/// the cache.
static constexpr uint64_t BytesPerCopy = 1 << 20;

const char *ModuleCounts::sumShards(uint64_t *Slots, void *Stream) const {
  const uint64_t ShardBytes = Header.SlotsPerShard * sizeof(uint64_t);
  uint64_t ShardsPerCopy = Header.NumShards;
  while (ShardsPerCopy > 1 && ShardsPerCopy * ShardBytes > BytesPerCopy)
    ShardsPerCopy /= 2;
  Buffer Copy;
  if (!Copy.grow(ShardsPerCopy * ShardBytes))
    return OutOfMemory;

  const char *Shards = static_cast<char *>(Header.Table) + Header.BitmapBytes;
  for (uint64_t First = 0; First < Header.NumShards; First += ShardsPerCopy) {
    if (const char *Failure = backend::read(
            Copy.at(), Shards + (First * ShardBytes), Copy.size(), Stream))
      return Failure;
    for (uint64_t Shard = 0; Shard < ShardsPerCopy; ++Shard) {
      const auto *Counted = Copy.at<uint64_t>(Shard * ShardBytes);
      for (uint64_t Slot = 0; Slot < Header.SlotsPerShard; ++Slot)
        Slots[Slot] += Counted[Slot];
    }
  }
  return nullptr;
}

const char *ModuleCounts::take(const void *Symbol, void *Stream, bool ByAddress,
                               bool Zeroes) {
  const char *Manifest = nullptr;
  if (const char *Failure =
          ByAddress ? backend::read(static_cast<void *>(&Manifest), Symbol,
                                    sizeof(Manifest), Stream)
                    : backend::readPointer(Symbol, Manifest, Stream))
    return Failure;
  if (!Manifest)
    return nullptr;
  if (const char *Failure =
          backend::read(&Header, Manifest, sizeof(Header), Stream))
    return Failure;
  if (Header.Magic != abi::ManifestMagic ||
      Header.Version != abi::ManifestVersion)
    return "another version of Warpheat built some of the program, so rebuild "
           "all of it";

  Buffer Slots;
  if (!TermsAndImage.grow((Header.NumTerms * sizeof(abi::Term)) +
                          Header.ImageSize) ||
      !Counters.grow(Header.NumCounters * sizeof(uint64_t)) ||
      !Bitmap.grow(Header.BitmapBytes) ||
      !Slots.grow(Header.SlotsPerShard * sizeof(uint64_t)))
    return OutOfMemory;
  const char *Failure =
      backend::read(TermsAndImage.at(), Manifest + sizeof(Header),
                    TermsAndImage.size(), Stream);
  if (!Failure)
    Failure = backend::read(Bitmap.at(), Header.Table, Bitmap.size(), Stream);
  if (!Failure)
    Failure = sumShards(Slots.at<uint64_t>(), Stream);
  if (Failure)
    return Failure;

  for (uint64_t I = 0; I < Header.NumTerms; ++I) {
    const abi::Term &Term = TermsAndImage.at<abi::Term>()[I];
    Counters.at<uint64_t>()[Term.Counter] +=
        static_cast<uint64_t>(Term.Weight) * Slots.at<uint64_t>()[Term.Slot];
  }
  if (!Zeroes)
    return nullptr;
  return backend::zero(
      Header.Table, Bitmap.size() + (Header.NumShards * Slots.size()), Stream);
}

const abi::RawImageStart &ModuleCounts::blankImage() const {
  return *TermsAndImage.at<abi::RawImageStart>(Header.NumTerms *
                                               sizeof(abi::Term));
}

void ModuleCounts::addTo(char *Image) const {
  auto *Totals =
      reinterpret_cast<uint64_t *>(Image + Header.ImageCountersOffset);
  for (uint64_t I = 0; I < Header.NumCounters; ++I)
    if (__builtin_add_overflow(Totals[I], Counters.at<uint64_t>()[I],
                               &Totals[I]))
      Totals[I] = UINT64_MAX;
  auto *Bits = reinterpret_cast<uint8_t *>(Image + Header.ImageBitmapOffset);
  for (uint64_t I = 0; I < Header.BitmapBytes; ++I)
    Bits[I] |= Bitmap.at<uint8_t>()[I];
}

} // namespace warpheat::runtime

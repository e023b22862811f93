#include "counting/SlotTable.h"

using namespace llvm;

namespace warpheat {

/// This allows about one shard for each multiprocessor of a large GPU.
static constexpr uint32_t MaxShards = 128;
/// A table's shards may use BytesPerFunction for each source function, or
/// MinTableBudget if that is more. So 10,000 functions and their code fit in 64
/// MiB, whether in one file or in hundreds.
static constexpr uint64_t BytesPerFunction = 2 << 10;
static constexpr uint64_t MinTableBudget = 48 << 10;
/// Atomics to one cache line are serialized, so shards do not share a line.
static constexpr uint64_t SlotsPerCacheLine = 16;

void SlotTable::addTerms(uint64_t Slot, const Weights &Worth) {
  for (auto [Counter, Weight] : Worth)
    Terms.push_back({Counter, static_cast<uint32_t>(Slot), Weight});
}

void SlotTable::finish(CounterUpdate Update, const CounterLayout &Layout) {
  Shape.BitmapBytes = Layout.paddedBitmapBytes();
  if (Update != CounterUpdate::Registers) {
    Shape.SlotsPerShard = Layout.NumCounters;
    for (unsigned Counter = 0; Counter < Layout.NumCounters; ++Counter)
      Terms.push_back({Counter, Counter, 1});
    return;
  }
  Shape.SlotsPerShard =
      alignTo(std::max<uint64_t>(NumSlots, 1), SlotsPerCacheLine);
  const uint64_t Budget =
      std::max(MinTableBudget, BytesPerFunction * Layout.Functions.size());
  Shape.NumShards = bit_floor(std::clamp<uint64_t>(
      Budget / (Shape.SlotsPerShard * sizeof(uint64_t)), 1, MaxShards));
}

template <typename T>
static void appendWords(std::vector<uint64_t> &Words, ArrayRef<T> Values) {
  const size_t Start = Words.size();
  Words.resize(Start + (Values.size() * sizeof(T) / sizeof(uint64_t)));
  std::copy_n(reinterpret_cast<const char *>(Values.data()),
              Values.size() * sizeof(T),
              reinterpret_cast<char *>(Words.data() + Start));
}

Expected<std::vector<uint64_t>>
SlotTable::manifest(StringRef Target, const CounterLayout &Layout) const {
  Expected<RawImage> Image = makeBlankImage(Layout);
  if (!Image)
    return Image.takeError();

  abi::Manifest Header = {.Table = nullptr,
                          .Magic = abi::ManifestMagic,
                          .Version = abi::ManifestVersion,
                          .NumShards = Shape.NumShards,
                          .SlotsPerShard = Shape.SlotsPerShard,
                          .BitmapBytes = Shape.BitmapBytes,
                          .NumTerms = Terms.size(),
                          .NumCounters = Layout.NumCounters,
                          .ImageSize = Image->Bytes.size(),
                          .ImageCountersOffset = Image->CountersOffset,
                          .ImageBitmapOffset = Image->BitmapOffset,
                          .Target = {}};
  copy(Target.take_front(sizeof(Header.Target) - 1), Header.Target);

  std::vector<uint64_t> Words;
  appendWords(Words, ArrayRef(Header));
  Words.erase(Words.begin());
  appendWords(Words, ArrayRef(Terms));
  appendWords(Words, ArrayRef(Image->Bytes.data(), Image->Bytes.size()));
  return Words;
}

} // namespace warpheat

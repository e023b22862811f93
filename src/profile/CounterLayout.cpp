#include "profile/CounterLayout.h"

#include "abi/RawImage.h"

#include "llvm/Support/Compression.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace warpheat {

using Record = RawInstrProf::ProfileData<uint64_t>;

static constexpr size_t StampOffset = offsetof(abi::RawImageStart, StampSize);
static constexpr size_t StampBytes = sizeof(abi::RawImageStart) - StampOffset;
static_assert(StampOffset == sizeof(RawInstrProf::Header));
static_assert(RawInstrProf::Version == 10, "check the layout written here");

/// Fills a record in place, since a copy need not keep its padding zero.
static void writeRecord(char *To, const FunctionCounters &Function,
                        uint64_t Index) {
  auto Write = [To](size_t Offset, const auto &Value) {
    memcpy(To + Offset, &Value, sizeof(Value));
  };
  // A record's pointers are relative to the record.
  const uint64_t Position = Index * sizeof(Record);
  Write(offsetof(Record, NameRef),
        IndexedInstrProf::ComputeHash(Function.Name));
  Write(offsetof(Record, FuncHash), Function.Hash);
  Write(offsetof(Record, CounterPtr),
        (Function.FirstCounter * sizeof(uint64_t)) - Position);
  Write(offsetof(Record, BitmapPtr), Function.FirstBitmapByte - Position);
  Write(offsetof(Record, NumCounters), Function.NumCounters);
  Write(offsetof(Record, NumValueSites), Function.NumValueSites);
  Write(offsetof(Record, NumBitmapBytes), Function.NumBitmapBytes);
}

static void appendEmptyValueSites(std::string &Bytes,
                                  const FunctionCounters &Function) {
  InstrProfRecord Sites;
  for (auto [Kind, Count] : enumerate(Function.NumValueSites))
    for (uint32_t Site = 0; Site < Count; ++Site)
      Sites.addValueData(Kind, Site, {}, nullptr);
  if (Sites.getNumValueKinds() == 0)
    return;
  const std::unique_ptr<ValueProfData> Data =
      ValueProfData::serializeFrom(Sites);
  Bytes.append(reinterpret_cast<const char *>(Data.get()), Data->getSize());
}

Expected<std::string> packNames(const CounterLayout &Layout) {
  std::vector<std::string> Names = Layout.UnusedNames;
  for (const FunctionCounters &Function : Layout.Functions)
    Names.push_back(Function.Name);
  std::string PackedNames;
  if (Error Failure = collectGlobalObjectNameStrings(
          Names, compression::zlib::isAvailable(), PackedNames))
    return Failure;

  return PackedNames;
}

Expected<RawImage> makeBlankImage(const CounterLayout &Layout) {
  std::string PackedNames;
  if (Error Failure = packNames(Layout).moveInto(PackedNames))
    return Failure;

  RawImage Image;
  std::string &Bytes = Image.Bytes;
  Image.CountersOffset =
      sizeof(abi::RawImageStart) + (Layout.Functions.size() * sizeof(Record));
  Image.BitmapOffset =
      Image.CountersOffset + (Layout.NumCounters * sizeof(uint64_t));
  Bytes.resize(Image.BitmapOffset + Layout.paddedBitmapBytes());
  Bytes += PackedNames;
  Bytes.resize(alignTo(Bytes.size(), 8));
  for (auto [Index, Function] : enumerate(Layout.Functions)) {
    writeRecord(&Bytes[sizeof(abi::RawImageStart) + (Index * sizeof(Record))],
                Function, Index);
    appendEmptyValueSites(Bytes, Function);
  }

  const RawInstrProf::Header Header = {
      .Magic = RawInstrProf::getMagic<uint64_t>(),
      .Version = Layout.Version,
      .BinaryIdsSize = StampBytes,
      .NumData = Layout.Functions.size(),
      .PaddingBytesBeforeCounters = 0,
      .NumCounters = Layout.NumCounters,
      .PaddingBytesAfterCounters = 0,
      .NumBitmapBytes = Layout.paddedBitmapBytes(),
      .PaddingBytesAfterBitmapBytes = 0,
      .NamesSize = PackedNames.size(),
      .CountersDelta = 0,
      .BitmapDelta = 0,
      .NamesDelta = 0,
      .NumVTables = 0,
      .VNamesSize = 0,
      .ValueKindLast = IPVK_Last};
  abi::RawImageStart Start = {};
  memcpy(&Start, &Header, sizeof(Header));
  Start.StampSize = StampBytes - sizeof(Start.StampSize);
  Start.ImageSize = Bytes.size();
  Start.LayoutHash = xxh3_64bits(Bytes);
  memcpy(Bytes.data(), &Start, sizeof(Start));
  return Image;
}

} // namespace warpheat

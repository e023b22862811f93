#include "profile/RawShape.h"

#include "abi/RawImage.h"

#include "llvm/ProfileData/InstrProf.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace warpheat {

using RawInstrProf::Header;
using Record = RawInstrProf::ProfileData<uint64_t>;

static constexpr size_t StampBytes =
    sizeof(abi::RawImageStart) - sizeof(Header);

static bool isPlain(const Header &Start, uint64_t ImageSize) {
  return Start.Magic == RawInstrProf::getMagic<uint64_t>() &&
         (Start.Version & ~VARIANT_MASK_IR_PROF) == RawInstrProf::Version &&
         std::max({Start.BinaryIdsSize, Start.NumData, Start.NumCounters,
                   Start.PaddingBytesBeforeCounters}) <= ImageSize;
}

size_t RawShape::extractImage(size_t At) {
  abi::RawImageStart Stamped = {};
  Header Start = {};
  if (Blank.size() - At < sizeof(Stamped))
    return 0;
  memcpy(&Stamped, &Blank[At], sizeof(Stamped));
  memcpy(&Start, &Blank[At], sizeof(Start));
  // The host's image has no stamp, and so does not record its size.
  const bool HasStamp = Start.BinaryIdsSize == StampBytes &&
                        Stamped.StampSize == StampBytes - sizeof(uint64_t);
  const uint64_t ImageSize = HasStamp ? Stamped.ImageSize : Blank.size() - At;
  if (ImageSize > Blank.size() - At || !isPlain(Start, ImageSize))
    return 0;
  const size_t Records = sizeof(Header) + Start.BinaryIdsSize;
  const size_t Offset = Records + (Start.NumData * sizeof(Record)) +
                        Start.PaddingBytesBeforeCounters;
  const size_t Size = Start.NumCounters * sizeof(uint64_t);
  if (Offset + Size > ImageSize)
    return 0;

  Counters.resize(Counters.size() + Start.NumCounters);
  std::copy_n(&Blank[At + Offset], Size,
              reinterpret_cast<char *>(Counters.data() + Counters.size()) -
                  Size);
  Ranges.emplace_back(At + Offset, Size);
  std::fill_n(&Blank[At + Offset], Size, 0);

  // Clear the words that differ from one process to the next.
  auto Clear = [&](size_t Word) {
    std::fill_n(&Blank[At + Word], sizeof(uint64_t), 0);
  };
  if (HasStamp)
    Clear(offsetof(abi::RawImageStart, Process));
  Clear(offsetof(Header, NamesDelta));
  if (Start.NumBitmapBytes == 0)
    Clear(offsetof(Header, BitmapDelta));
  for (size_t I = 0; I < Start.NumData; ++I) {
    Clear(Records + (I * sizeof(Record)) + offsetof(Record, FunctionPointer));
    Clear(Records + (I * sizeof(Record)) + offsetof(Record, Values));
  }
  return ImageSize;
}

std::optional<RawShape> RawShape::of(std::string Bytes) {
  RawShape Shape;
  Shape.Blank = std::move(Bytes);
  size_t At = 0;
  while (const size_t Size = Shape.extractImage(At))
    At += Size;
  if (At == 0 || At != Shape.Blank.size())
    return std::nullopt;
  Shape.Hash = xxh3_64bits(Shape.Blank);
  return Shape;
}

void RawShape::add(const RawShape &Other) {
  for (const auto [Sum, Added] : zip_equal(Counters, Other.Counters))
    Sum = SaturatingAdd(Sum, Added);
}

std::string RawShape::bytes() const {
  std::string Bytes = Blank;
  const auto *Next = reinterpret_cast<const char *>(Counters.data());
  for (const auto &[Offset, Size] : Ranges) {
    std::copy_n(Next, Size, &Bytes[Offset]);
    Next += Size;
  }
  return Bytes;
}

} // namespace warpheat

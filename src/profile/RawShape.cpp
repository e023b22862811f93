#include "profile/RawShape.h"

#include "abi/RawImage.h"

#include "llvm/ProfileData/InstrProf.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace warpheat {

namespace {

struct ImageStart {
  RawInstrProf::Header Header;
  uint64_t Stamp[4];
};
static_assert(sizeof(ImageStart) == sizeof(abi::RawImageStart));

} // namespace

/// The offset and the size, if they lie within the image.
static std::optional<std::pair<size_t, size_t>>
countersOf(const RawInstrProf::Header &Header, uint64_t ImageSize) {
  if (Header.Magic != RawInstrProf::getMagic<uint64_t>() ||
      GET_VERSION(Header.Version) != RawInstrProf::Version ||
      (Header.Version & VARIANT_MASKS_ALL & ~VARIANT_MASK_IR_PROF) != 0 ||
      Header.BinaryIdsSize != sizeof(ImageStart::Stamp) ||
      std::max({Header.NumData, Header.NumCounters,
                Header.PaddingBytesBeforeCounters}) > ImageSize)
    return std::nullopt;
  const size_t Offset =
      sizeof(ImageStart) + Header.PaddingBytesBeforeCounters +
      (Header.NumData * sizeof(RawInstrProf::ProfileData<uint64_t>));
  const size_t Size = Header.NumCounters * sizeof(uint64_t);
  return Offset + Size <= ImageSize ? std::optional(std::pair(Offset, Size))
                                    : std::nullopt;
}

std::optional<RawShape> RawShape::of(std::string Bytes) {
  RawShape Shape;
  for (size_t At = 0; At < Bytes.size();) {
    abi::RawImageStart Start = {};
    if (Bytes.size() - At < sizeof(Start))
      return std::nullopt;
    memcpy(&Start, &Bytes[At], sizeof(Start));
    const auto Range = Start.ImageSize <= Bytes.size() - At
                           ? countersOf(std::bit_cast<ImageStart>(Start).Header,
                                        Start.ImageSize)
                           : std::nullopt;
    if (!Range)
      return std::nullopt;
    const auto [Offset, Size] = *Range;
    const size_t Known = Shape.Counters.size();
    Shape.Counters.resize(Known + (Size / sizeof(uint64_t)));
    std::copy_n(&Bytes[At + Offset], Size,
                reinterpret_cast<char *>(Shape.Counters.data() + Known));
    std::fill_n(&Bytes[At + Offset], Size, 0);
    std::fill_n(&Bytes[At + offsetof(abi::RawImageStart, Process)],
                sizeof(Start.Process), 0);
    Shape.Ranges.emplace_back(At + Offset, Size);
    At += Start.ImageSize;
  }
  Shape.Hash = xxh3_64bits(Bytes);
  Shape.Blank = std::move(Bytes);
  return Shape.Ranges.empty() ? std::nullopt : std::optional(std::move(Shape));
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

#ifndef WARPHEAT_PROFILE_COUNTERLAYOUT_H
#define WARPHEAT_PROFILE_COUNTERLAYOUT_H

#include "llvm/ProfileData/InstrProf.h"
#include "llvm/Support/Error.h"

#include <array>
#include <string>
#include <vector>

namespace warpheat {

/// Where one source function's counters lie among those of its module.
struct FunctionCounters {
  std::string Name;
  uint64_t Hash = 0;
  uint32_t FirstCounter = 0;
  uint32_t NumCounters = 0;
  uint32_t FirstBitmapByte = 0;
  uint32_t NumBitmapBytes = 0;
  /// No values are recorded, but Clang checks these numbers on profile use.
  std::array<uint16_t, llvm::IPVK_Last + 1> NumValueSites = {};
};

/// The counters that Clang chose for one device module.
struct CounterLayout {
  /// The raw format version, with the flags for the kind of counters.
  uint64_t Version = llvm::RawInstrProf::Version;
  std::vector<FunctionCounters> Functions;
  /// Functions that have a coverage mapping but no code.
  std::vector<std::string> UnusedNames;
  uint32_t NumCounters = 0;
  uint32_t NumBitmapBytes = 0;

  uint64_t paddedBitmapBytes() const {
    return llvm::alignTo(NumBitmapBytes, 8);
  }
};

/// Returns the functions' names, encoded as in raw files and coverage mappings.
llvm::Expected<std::string> packNames(const CounterLayout &Layout);

/// An LLVM raw profile with all counts zero; see abi/RawImage.h.
struct RawImage {
  std::string Bytes;
  uint64_t CountersOffset = 0;
  uint64_t BitmapOffset = 0;
};

llvm::Expected<RawImage> makeBlankImage(const CounterLayout &Layout);

} // namespace warpheat

#endif

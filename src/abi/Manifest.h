// The manifest: everything that the host runtime must know about one device
// module, stored in that module so that neither compile needs the other.
//
//   __warpheat_module -> Manifest | Term[NumTerms] | raw image[ImageSize]
//                          `-> table: bitmap bytes | shard 0 | shard 1 | ...
//
// For HIP, all of that lies within the first variable.
//
// Device code adds to the *slots* of the shard that belongs to its
// multiprocessor. A slot is not one of Clang's counters: each counter is a
// weighted sum of slots, given by the terms. The raw image is a whole LLVM raw
// profile of the module with every counter zero, so the runtime only fills in
// numbers.

#ifndef WARPHEAT_ABI_MANIFEST_H
#define WARPHEAT_ABI_MANIFEST_H

#include <stdint.h>

namespace warpheat::abi {

/// Starts the name of the device variable that points to the manifest. In
/// relocatable code and OpenMP, an underscore and ModuleSymbolDigits
/// hexadecimal digits follow.
constexpr char ModuleSymbolPrefix[] = "__warpheat_module";
constexpr unsigned ModuleSymbolDigits = 16;

/// The section of a host object that holds its device coverage mappings.
constexpr char MappingSection[] = "warpheat_coverage";

constexpr uint64_t ManifestMagic = 0x7461656870726177; // "warpheat"
constexpr uint32_t ManifestVersion = 1;

struct Manifest {
  /// This comes first, so that the plugin can treat the rest as plain bytes.
  void *Table;
  uint64_t Magic;
  uint32_t Version;
  uint32_t NumShards;
  uint64_t SlotsPerShard;
  /// The size of the MC/DC bitmaps, which are not sharded. It is a multiple of
  /// 8.
  uint64_t BitmapBytes;
  uint64_t NumTerms;
  uint64_t NumCounters;
  uint64_t ImageSize;
  uint64_t ImageCountersOffset;
  uint64_t ImageBitmapOffset;
  /// A null-terminated name such as "sm_90".
  char Target[48];
};

/// counters[Counter] += Weight * slots[Slot], modulo 2^64.
struct Term {
  uint32_t Counter;
  uint32_t Slot;
  int64_t Weight;
};

} // namespace warpheat::abi

#endif

// A program gives CUDA's driver only the address of an image: a fat binary, a
// cubin or PTX. These functions find its bytes. They read headers through
// Copy(To, From, Size), which returns false for memory that cannot be read.

#ifndef WARPHEAT_ABI_CUDAIMAGE_H
#define WARPHEAT_ABI_CUDAIMAGE_H

#include "abi/CpuImage.h"

#include <algorithm>
#include <cstring>
#include <elf.h>

namespace warpheat::abi {

constexpr char WrapperMagic[] = "\xb1\x43\x62\x46";
constexpr char FatBinaryMagic[] = "\x50\xed\x55\xba";

/// Returns true if \p Start begins with \p Magic. It does not read past the end
/// of a shorter string.
inline bool hasMagic(const char *Start, const char *Magic) {
  return std::strncmp(Start, Magic, std::strlen(Magic)) == 0;
}

/// Returns the image inside \p Code if that is one of cudart's fat binary
/// wrappers, and else \p Code itself. Returns null if there is no image.
const char *unwrapImage(const void *Code, const auto &Copy) {
  const auto *Start = static_cast<const char *>(Code);
  if (!Start || !hasMagic(Start, WrapperMagic))
    return Start;
  FatbinWrapper Wrapper = {};
  return Copy(&Wrapper, Start, sizeof(Wrapper))
             ? reinterpret_cast<const char *>(Wrapper.Image)
             : nullptr;
}

/// Returns the image's size in bytes, or zero if it cannot be determined.
size_t sizeOfImage(const char *Start, const auto &Copy) {
  if (!Start)
    return 0;
  if (hasMagic(Start, FatBinaryMagic)) {
    struct {
      uint32_t Magic;
      uint16_t Version;
      uint16_t HeaderBytes;
      uint64_t EntryBytes;
    } Header = {};
    return Copy(&Header, Start, sizeof(Header))
               ? Header.HeaderBytes + Header.EntryBytes
               : 0;
  }
  if (!hasMagic(Start, ELFMAG))
    return std::strlen(Start);
  // A cubin ends with its table of sections or its table of segments.
  Elf64_Ehdr Header = {};
  if (!Copy(&Header, Start, sizeof(Header)))
    return 0;
  return std::max<size_t>(
      {sizeof(Header),
       Header.e_shoff + (size_t{Header.e_shnum} * Header.e_shentsize),
       Header.e_phoff + (size_t{Header.e_phnum} * Header.e_phentsize)});
}

} // namespace warpheat::abi

#endif

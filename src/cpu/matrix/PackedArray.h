// Arrays whose elements take from 1 to 64 bits, with no gaps.

#ifndef WARPHEAT_CPU_MATRIX_PACKEDARRAY_H
#define WARPHEAT_CPU_MATRIX_PACKEDARRAY_H

#include <cstdint>
#include <cstring>

namespace warpheat::cpu::matrix {

/// The width is a constant so that loops over elements are fast.
template <unsigned Width> struct PackedArray {
  static uint64_t get(const void *Array, uint64_t Index) {
    uint64_t Bits = 0;
    std::memcpy(&Bits, static_cast<const char *>(Array) + (Index * Width / 8),
                (Width + 7) / 8);
    return Bits >> (Index * Width % 8) & Mask;
  }

  static void set(void *Array, uint64_t Index, uint64_t Bits) {
    char *At = static_cast<char *>(Array) + (Index * Width / 8);
    if constexpr (Width < 8) {
      const unsigned Shift = Index * Width % 8;
      Bits = (*At & ~(Mask << Shift)) | Bits << Shift;
    }
    std::memcpy(At, &Bits, (Width + 7) / 8);
  }

private:
  static constexpr uint64_t Mask = UINT64_MAX >> (64 - Width);
};

/// Calls \p Callback with the PackedArray of this width.
template <typename Action> void withWidth(unsigned Width, Action Callback) {
  switch (Width) {
  case 1:
    return Callback(PackedArray<1>());
  case 4:
    return Callback(PackedArray<4>());
  case 8:
    return Callback(PackedArray<8>());
  case 16:
    return Callback(PackedArray<16>());
  case 32:
    return Callback(PackedArray<32>());
  default:
    return Callback(PackedArray<64>());
  }
}

} // namespace warpheat::cpu::matrix

#endif

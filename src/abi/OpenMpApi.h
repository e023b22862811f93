// What Clang's host code passes to libomptarget.

#ifndef WARPHEAT_ABI_OPENMPAPI_H
#define WARPHEAT_ABI_OPENMPAPI_H

#include <stddef.h>
#include <stdint.h>

namespace warpheat::abi::openmp {

struct KernelArguments {
  /// The next five are bits of Types. This one marks an item that is passed to
  /// the kernel, and not only mapped.
  static constexpr int64_t IsParameter = 0x20;
  /// From copies the item back to the host. With Always, that happens even if
  /// the item stays on the device.
  static constexpr int64_t From = 0x2, Always = 0x4;
  /// The item is the region's private copy, or a number passed by value.
  static constexpr int64_t IsPrivate = 0x80, IsLiteral = 0x100;
  /// A bit of Flags.
  static constexpr uint64_t NoWait = 1;

  uint32_t Version;
  uint32_t Count;
  /// For a number that is passed by value, the entry holds the number itself.
  void **Bases;
  void **Starts;
  int64_t *Sizes;
  int64_t *Types;
  void **Names;
  void **Mappers;
  /// The trip count of the loop that the teams share, or zero.
  uint64_t TripCount;
  uint64_t Flags;
};

struct Launch {
  /// The region's source location.
  void *Place;
  int64_t Device;
  const KernelArguments *Given;
};

struct Entry {
  /// A bit of Flags, which means that Data holds the file's `requires` clauses.
  static constexpr uint32_t Requires = 0x10;
  static constexpr uint64_t UnifiedSharedMemory = 0x8;

  uint64_t Reserved;
  uint16_t Version;
  uint16_t Kind;
  uint32_t Flags;
  /// The host's handle.
  void *Address;
  const char *Name;
  /// Zero for a kernel.
  uint64_t Size;
  uint64_t Data;
  void *Other;
};

struct Image {
  const char *Start;
  const char *End;
  const Entry *FirstEntry;
  const Entry *EndOfEntries;
};

/// Lists the images and entries of an executable or shared library.
struct Descriptor {
  int32_t NumImages;
  const Image *Images;
  const Entry *FirstEntry;
  const Entry *EndOfEntries;
};

constexpr int64_t DefaultDevice = -1;

} // namespace warpheat::abi::openmp

// NOLINTBEGIN(readability-identifier-naming,bugprone-reserved-identifier)
extern "C" {
void __tgt_register_lib(const warpheat::abi::openmp::Descriptor *Library);
/// If this returns nonzero, the program runs the region on the host.
int __tgt_target_kernel(void *Location, int64_t Device, int32_t Teams,
                        int32_t Threads, const void *Handle,
                        warpheat::abi::openmp::KernelArguments *Arguments);

int omp_get_default_device();
int omp_get_initial_device();
void *omp_get_mapped_ptr(const void *OnHost, int Device);
int omp_target_memcpy(void *To, const void *From, size_t Bytes, size_t ToOffset,
                      size_t FromOffset, int ToDevice, int FromDevice);
}
// NOLINTEND(readability-identifier-naming,bugprone-reserved-identifier)

#endif

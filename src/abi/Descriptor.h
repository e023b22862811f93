// A kernel's descriptor tells the runtime of its fields, variants and guards.
// It is the same bytes whether the plugin puts it into Clang's object, the
// launcher into nvcc's stub, or `warpheat` into a table for the driver library:
//
//   Kernel | each Variant | the arrays and strings that those point to
//
// Each pointer is stored as an offset from the start. profile/Descriptor.cpp
// writes the bytes.
//
// The descriptor is in host memory, and not in the device image, because a
// guard is checked before each launch. Reading device memory then would load
// the module early, wait for running kernels, and fail during stream capture.

#ifndef WARPHEAT_ABI_DESCRIPTOR_H
#define WARPHEAT_ABI_DESCRIPTOR_H

#include "abi/Launches.h"

namespace warpheat::abi {

/// Returns where the record of a kernel's variant lies in its descriptor.
constexpr uint64_t variantOffset(uint64_t Index) {
  return sizeof(Kernel) + (Index * sizeof(Variant));
}

/// A kernel of a host object, as its constructor registers it.
struct RegisteredKernel {
  /// The host's handle for the generic kernel; null if it has none.
  const void *Stub;
  char *Descriptor;
};

/// Turns the descriptor's offsets into pointers, and returns its record. The
/// descriptor must be writable, and aligned to 8 bytes.
inline Kernel &openDescriptor(const RegisteredKernel &Registered) {
  auto Relocate = [&]<typename... T>(T *&...Pointers) {
    ((Pointers = reinterpret_cast<T *>(Registered.Descriptor +
                                       reinterpret_cast<uintptr_t>(Pointers))),
     ...);
  };
  Kernel &Record = *reinterpret_cast<Kernel *>(Registered.Descriptor);
  // An object may be registered once for each device link that it is in.
  if (Record.Stub)
    return Record;
  Record.Stub = Registered.Stub;
  Relocate(Record.Symbol, Record.Name, Record.Fields, Record.Variants);
  for (Variant *Next = Record.Variants;
       Next != Record.Variants + Record.NumVariants; ++Next)
    Relocate(Next->Name, Next->Id, Next->Symbol, Next->Conditions,
             Next->Buffers, Next->Bounds);
  return Record;
}

} // namespace warpheat::abi

#endif

// The runtime may not use a C++ library. This file has the little that it needs
// of one.

#ifndef WARPHEAT_RUNTIME_SUPPORT_H
#define WARPHEAT_RUNTIME_SUPPORT_H

#include "runtime/System.h"

namespace warpheat::runtime {

constexpr char OutOfMemory[] = "out of host memory";

/// Bytes on the heap, aligned for any type.
class Buffer {
public:
  Buffer() = default;
  Buffer(const Buffer &) = delete;
  Buffer &operator=(const Buffer &) = delete;
  ~Buffer() { free(Data); }

  /// Appends \p Bytes zero bytes and returns their address, or null if memory
  /// runs out.
  char *grow(size_t Bytes) {
    if (Size + Bytes >= Capacity) {
      const size_t NewCapacity = (2 * Size) + Bytes + 1;
      auto *Moved = static_cast<char *>(realloc(Data, NewCapacity));
      if (!Moved)
        return nullptr;
      Data = Moved;
      Capacity = NewCapacity;
    }
    char *Added = Data + Size;
    memset(Added, 0, Bytes);
    Size += Bytes;
    return Added;
  }

  void clear() { Size = 0; }
  size_t size() const { return Size; }
  template <typename T = char> T *at(size_t Offset = 0) const {
    return reinterpret_cast<T *>(Data + Offset);
  }

private:
  char *Data = nullptr;
  size_t Size = 0;
  size_t Capacity = 0;
};

} // namespace warpheat::runtime

#endif

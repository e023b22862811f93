#ifndef WARPHEAT_RUNTIME_LAUNCH_H
#define WARPHEAT_RUNTIME_LAUNCH_H

#include "abi/Launches.h"
#include "runtime/System.h"

namespace warpheat::runtime {

/// The grid, block and arguments of one launch.
struct Launch {
  abi::Shape Shape;
  void **Arguments;

  /// Returns the field's bytes as a signed integer.
  int64_t valueOf(abi::Field Field) const {
    const void *Argument = Field.Argument == abi::ShapeArgument
                               ? &Shape
                               : Arguments[Field.Argument];
    const char *Bytes = static_cast<const char *>(Argument) + Field.Offset;
    switch (Field.Size) {
    case 1:
      return load<int8_t>(Bytes);
    case 2:
      return load<int16_t>(Bytes);
    case 4:
      return load<int32_t>(Bytes);
    default:
      return load<int64_t>(Bytes);
    }
  }

  uint64_t threadsPerBlock() const {
    return uint64_t{Shape.Block[0]} * Shape.Block[1] * Shape.Block[2];
  }

private:
  template <typename T> static T load(const char *Bytes) {
    T Value;
    memcpy(&Value, Bytes, sizeof(T));
    return Value;
  }
};

} // namespace warpheat::runtime

#endif

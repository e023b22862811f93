// What the runtime knows of a kernel: where its launch facts lie, and its
// variants with their guards. These records reach it in a descriptor
// (abi/Descriptor.h).

#ifndef WARPHEAT_ABI_LAUNCHES_H
#define WARPHEAT_ABI_LAUNCHES_H

#include <stdint.h>

namespace warpheat::abi {

constexpr unsigned LaunchesVersion = 1;
/// Takes the place of ".profraw" in the name of the file of launch facts.
constexpr char LaunchesSuffix[] = ".launches";

/// Follows the kernel's name in a variant's symbol.
constexpr char VariantInfix[] = "__warpheat_";

struct Dim3 {
  uint32_t X, Y, Z;
};

struct Shape {
  uint32_t Grid[3];
  uint32_t Block[3];
};

enum class FieldKind : uint8_t { Integer, Float, Pointer };

/// Stands for the launch's Shape, as if it were an argument.
constexpr uint16_t ShapeArgument = UINT16_MAX;
constexpr unsigned NumShapeFields = 6;
/// A set of one kernel's fields fits a word.
constexpr unsigned MaxFields = 64;
/// Of a kernel with variants, which take one more: the launch's own grid width.
constexpr unsigned MaxArguments = 255;

/// A number in a launch: an argument, a member of one, or a size.
struct Field {
  uint16_t Argument;
  uint16_t Offset;
  uint8_t Size;
  FieldKind Kind;
};

constexpr Field shapeField(unsigned Index) {
  return {ShapeArgument, static_cast<uint16_t>(Index * sizeof(uint32_t)),
          sizeof(uint32_t), FieldKind::Integer};
}

/// A field's name in files: "grid.x", "arg2:i32" or "arg0+16:ptr".
struct FieldName {
  char Text[24];

  explicit FieldName(Field Of) {
    const unsigned Index = Of.Offset / sizeof(uint32_t);
    if (Of.Argument == ShapeArgument) {
      (void)__builtin_snprintf(Text, sizeof(Text), "%s.%c",
                               Index < 3 ? "grid" : "block", "xyz"[Index % 3]);
      return;
    }
    int Used = __builtin_snprintf(Text, sizeof(Text), "arg%u", Of.Argument);
    if (Of.Offset != 0)
      Used += __builtin_snprintf(Text + Used, sizeof(Text) - Used, "+%u",
                                 Of.Offset);
    if (Of.Kind == FieldKind::Pointer)
      (void)__builtin_snprintf(Text + Used, sizeof(Text) - Used, ":ptr");
    else
      (void)__builtin_snprintf(Text + Used, sizeof(Text) - Used, ":%c%d",
                               Of.Kind == FieldKind::Float ? 'f' : 'i',
                               Of.Size * 8);
  }
};

/// Holds if the field's bytes, read as a signed integer, are from Min to Max
/// and have none of LowBits. So -0.0 is not 0.0, and a NaN is itself.
struct Condition {
  Field Of;
  uint16_t LowBits;
  int64_t Min;
  int64_t Max;
};

/// A field that the kernel adds to a pointer, Bytes for each unit. One such
/// step must be no longer than the pointer's allocation, nor end in another
/// buffer.
struct Distance {
  Field Of;
  /// Not zero if something is subtracted too, as in `data[count - 1 - i]`. The
  /// step may then end in a neighbouring buffer.
  uint16_t CountsBack;
  int32_t Bytes;
  /// A second field that it is multiplied by, unless its size is zero.
  Field Times;
  /// If not zero, it is also multiplied by the block's index along this axis,
  /// counted from 1. A grid that is one block long there takes no such step.
  uint16_t BlockAxis;
};

constexpr unsigned MaxDistances = 8;

/// A pointer that must be apart from those of other groups, unless neither
/// group is written. It must be the start of an allocation, unless it has a
/// range. Either all of a variant's buffers have one, or none has.
struct Buffer {
  Field Of;
  uint16_t Group;
  bool Written;
  /// Nothing below it is accessed, so it cannot be another buffer's end.
  bool Forward;
  uint16_t NumDistances = 0;
  Distance Distances[MaxDistances] = {};
  /// The variant reads that far, even where the generic kernel would not.
  uint32_t LeastBytes = 0;
  /// If not zero, the variant's step with this number, counted from 1, gives
  /// the offsets of all the bytes that are touched through the pointer.
  uint32_t RangeStep = 0;
};

/// See abi/Bounds.h.
struct BoundStep;

/// Each of the blocks in one has its dynamic shared memory at a multiple of
/// this.
constexpr unsigned MergedSharedAlignment = 128;

/// With HIP and OpenMP, its address is also the variant's handle.
struct Variant {
  const char *Name;
  const char *Id;
  const char *Symbol;
  const Condition *Conditions;
  const Buffer *Buffers;
  const BoundStep *Bounds;

  uint32_t NumConditions;
  uint32_t NumBuffers;
  /// From 1, among its kernel's variants for one target.
  uint32_t Number;
  /// If not zero, each block of the launch becomes Lanes threads, and those are
  /// spread along the grid's width into blocks of Threads.
  uint32_t Lanes;
  uint32_t Threads;
  /// If above one, each block does the work of that many along the grid's
  /// width. Those that are left over follow, one by one.
  uint32_t Blocks;
  uint64_t Enabled;
  /// A bit for each device: where it has been looked for, and where found.
  uint64_t Prepared;
  uint64_t Usable;
};

struct Kernel {
  /// The host's handle for the generic kernel.
  const void *Stub;
  const char *Symbol;
  /// For people.
  const char *Name;
  /// Those to record, the shape's first; none in a build that does not train.
  const Field *Fields;
  /// The first whose guard holds is launched.
  Variant *Variants;

  uint32_t NumFields;
  uint32_t NumVariants;
  uint32_t NumArguments;
  /// It uses variables, of which each file that defines it may have its own.
  uint32_t NamesVariables;
  /// Its blocks may wait for each other, so a variant must keep as many of them
  /// on the GPU at once.
  uint64_t MayWait;

  // The runtime's own.
  Kernel *Next;
  void *Facts;
  /// With CUDA: a list of its functions and its variants', for each context.
  mutable void *Functions;
  int32_t CachePreference;
  uint32_t GenericOnly;
};

} // namespace warpheat::abi

#endif

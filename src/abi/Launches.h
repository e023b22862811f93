// What the runtime knows of a kernel: where its launch facts lie, and its
// variants with their guards. These records reach it in a descriptor
// (abi/Descriptor.h).

#ifndef WARPHEAT_ABI_LAUNCHES_H
#define WARPHEAT_ABI_LAUNCHES_H

#include <stdint.h>

namespace warpheat::abi {

constexpr unsigned LaunchesVersion = 1;
/// Replaces ".profraw" in the name of the file of launch facts.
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
/// With this limit, a set of one kernel's fields fits in 64 bits.
constexpr unsigned MaxFields = 64;
/// The limit for a kernel with variants. A variant has one more argument: the
/// original grid width.
constexpr unsigned MaxArguments = 255;

/// A number in a launch: an argument, a member of one, or a grid or block
/// dimension.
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
/// and have none of LowBits set. So -0.0 differs from 0.0, and a NaN equals
/// itself.
struct Condition {
  Field Of;
  uint16_t LowBits;
  int64_t Min;
  int64_t Max;
};

/// A field that the kernel multiplies by Bytes and adds to a pointer. That
/// offset must not exceed the size of the pointer's allocation, nor lead into
/// another buffer.
struct Distance {
  Field Of;
  /// Nonzero if something is subtracted too, as in `data[count - 1 - i]`. The
  /// offset alone may then lead into a neighbouring buffer.
  uint16_t CountsBack;
  int32_t Bytes;
  /// A second field by which the offset is multiplied, unless its Size is zero.
  Field Times;
  /// If this is nonzero, the offset is also multiplied by the block index along
  /// this axis, where 1 means x. So it is zero if the grid has one block there.
  uint16_t BlockAxis;
};

constexpr unsigned MaxDistances = 8;

/// A pointer that must not alias those of other groups, unless neither group is
/// written. It must be the start of an allocation, unless it has a range.
/// Either all of a variant's buffers have a range, or none has.
struct Buffer {
  Field Of;
  uint16_t Group;
  bool Written;
  /// True if nothing below the pointer is accessed, so that it cannot be used
  /// as another buffer's end.
  bool Forward;
  uint16_t NumDistances = 0;
  Distance Distances[MaxDistances] = {};
  /// The variant reads this many bytes, even where the generic kernel would
  /// not.
  uint32_t LeastBytes = 0;
  /// If this is nonzero, it numbers the BoundStep, from 1, that gives the
  /// offsets of all bytes that are accessed through the pointer.
  uint32_t RangeStep = 0;
};

/// See abi/Bounds.h.
struct BoundStep;

/// When blocks are merged, each original block's dynamic shared memory starts
/// at a multiple of this.
constexpr unsigned MergedSharedAlignment = 128;

/// With HIP and OpenMP, this record's address is also the variant's handle.
struct Variant {
  const char *Name;
  const char *Id;
  const char *Symbol;
  const Condition *Conditions;
  const Buffer *Buffers;
  const BoundStep *Bounds;

  uint32_t NumConditions;
  uint32_t NumBuffers;
  /// The position, from 1, among the kernel's variants for one target.
  uint32_t Number;
  /// If these are nonzero, each block of the launch becomes ThreadsPerOldBlock
  /// threads, which are distributed along the grid's width into blocks of
  /// Threads.
  uint32_t ThreadsPerOldBlock;
  uint32_t Threads;
  /// If this is above one, each block does the work of that many blocks along
  /// the grid's width. The remaining blocks follow unmerged.
  uint32_t Blocks;
  uint64_t Enabled;
  /// These have a bit for each device. Prepared marks where the variant has
  /// been looked for, and Usable where it can run.
  uint64_t Prepared;
  uint64_t Usable;
};

struct Kernel {
  /// The host's handle for the generic kernel.
  const void *Stub;
  const char *Symbol;
  /// The name to print in messages.
  const char *Name;
  /// The fields to record, those of the shape first. A build that does not
  /// train has none.
  const Field *Fields;
  /// The first variant whose guard holds is launched.
  Variant *Variants;

  uint32_t NumFields;
  uint32_t NumVariants;
  uint32_t NumArguments;
  /// Nonzero if the kernel uses device variables, of which each file that
  /// defines the kernel may have its own copies.
  uint32_t NamesVariables;
  /// Nonzero if the kernel's blocks may wait for each other, so that a variant
  /// must keep as many of them resident.
  uint64_t MayWait;

  // Only the runtime uses the remaining members.
  Kernel *Next;
  void *Facts;
  /// With CUDA, this lists the function handles of the kernel and its variants
  /// for each context.
  mutable void *Functions;
  int32_t CachePreference;
  uint32_t GenericOnly;
};

} // namespace warpheat::abi

#endif

#include "profile/Descriptor.h"

#include "abi/Descriptor.h"
#include "support/Messages.h"

using namespace llvm;

namespace warpheat {

namespace {

/// Appends to a descriptor. Each call returns an offset in place of a pointer.
class DescriptorWriter {
public:
  explicit DescriptorWriter(size_t NumVariants)
      : Bytes(abi::variantOffset(NumVariants), '\0') {}

  template <typename T> const T *add(const std::vector<T> &Items) {
    static_assert(std::has_unique_object_representations_v<T>, "has padding");
    Bytes.resize(alignTo(Bytes.size(), alignof(T)));
    const T *Offset = asPointer<T>(Bytes.size());
    Bytes += StringRef(reinterpret_cast<const char *>(Items.data()),
                       Items.size() * sizeof(T));
    return Offset;
  }
  const char *add(StringRef Text) {
    const char *Offset = asPointer<char>(Bytes.size());
    Bytes += Text.str() + '\0';
    return Offset;
  }
  template <typename T> void put(size_t Offset, const T &Record) {
    static_assert(std::has_unique_object_representations_v<T>, "has padding");
    memcpy(&Bytes[Offset], &Record, sizeof(T));
  }
  template <typename T> static T *asPointer(uintptr_t Offset) {
    return bit_cast<T *>(Offset);
  }

  std::string Bytes;
};

} // namespace

static abi::Buffer recordOf(const Buffer &Assumed) {
  abi::Buffer Record = {Assumed.Of, static_cast<uint16_t>(Assumed.Group),
                        Assumed.Written, Assumed.Forward};
  for (const auto &[Slot, Added] : zip(Record.Distances, Assumed.Distances)) {
    Slot = {Added.Of, Added.CountsBack, static_cast<int32_t>(Added.Bytes),
            Added.Times, static_cast<uint16_t>(Added.BlockAxis)};
    ++Record.NumDistances;
  }
  Record.LeastBytes = Assumed.LeastBytes;
  Record.RangeStep = Assumed.RangeStep;
  return Record;
}

static abi::Variant addVariant(StringRef Kernel, const BuiltVariant &Built,
                               DescriptorWriter &Writer) {
  const Guard &Assumed = Built.Assumed;
  std::vector<abi::Condition> Conditions;
  Conditions.reserve(Assumed.Conditions.size());
  for (const Condition &Check : Assumed.Conditions)
    Conditions.push_back({Check.Of, static_cast<uint16_t>(Check.Multiple - 1),
                          Check.Min, Check.Max});
  std::vector<abi::Buffer> Buffers;
  append_range(Buffers, map_range(Assumed.Buffers, recordOf));
  const std::vector<abi::BoundStep> Bounds(Assumed.Bounds.begin(),
                                           Assumed.Bounds.end());
  return {.Name = Writer.add(Built.Name),
          .Id = Writer.add(variantId(Kernel, Built.Name)),
          .Symbol = Writer.add(Built.Symbol),
          .Conditions = Writer.add(Conditions),
          .Buffers = Writer.add(Buffers),
          .Bounds = Writer.add(Bounds),
          .NumConditions = static_cast<uint32_t>(Conditions.size()),
          .NumBuffers = static_cast<uint32_t>(Buffers.size()),
          .Number = Built.Number,
          .ThreadsPerOldBlock = Built.ThreadsPerOldBlock,
          .Threads = Built.Threads,
          .Blocks = Built.Blocks,
          .Enabled = Built.Chosen};
}

std::vector<const BuiltVariant *> variantsBuiltOf(const BuiltKernel &Kernel) {
  std::vector<const BuiltVariant *> Variants;
  for (const BuiltVariant &Variant : Kernel.Variants)
    if (Variant.Declined.empty())
      Variants.push_back(&Variant);
  return Variants;
}

std::string descriptorOf(StringRef Name, const BuiltKernel &Kernel,
                         bool GenericOnly) {
  const std::vector<const BuiltVariant *> Variants = variantsBuiltOf(Kernel);
  DescriptorWriter Writer(Variants.size());
  for (const auto [Index, Variant] : enumerate(Variants))
    Writer.put(abi::variantOffset(Index), addVariant(Name, *Variant, Writer));
  const std::vector<abi::Field> Fields(Kernel.Fields.begin(),
                                       Kernel.Fields.end());
  Writer.put(0,
             abi::Kernel{.Symbol = Writer.add(Name),
                         .Name = Writer.add(readableName(Name)),
                         .Fields = Writer.add(Fields),
                         .Variants = DescriptorWriter::asPointer<abi::Variant>(
                             abi::variantOffset(0)),
                         .NumFields = static_cast<uint32_t>(Fields.size()),
                         .NumVariants = static_cast<uint32_t>(Variants.size()),
                         .NumArguments = Kernel.NumArguments,
                         .NamesVariables = Kernel.NamesVariables,
                         .MayWait = Kernel.Effects.MayWait,
                         .GenericOnly = GenericOnly});
  return std::move(Writer.Bytes);
}

} // namespace warpheat

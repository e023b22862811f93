#include "launcher/Registration.h"

#include "abi/HostHooks.h"
#include "profile/Mappings.h"
#include "support/Messages.h"
#include "support/Text.h"

using namespace llvm;

namespace warpheat {

static std::string byteList(StringRef Bytes) {
  std::string List;
  for (const unsigned char Byte : Bytes)
    List += utostr(Byte) + ",";
  return List;
}

/// \p Record, with \p Pointers in place of its first members.
template <typename T>
static std::string wordsOf(const T &Record, ArrayRef<std::string> Pointers) {
  const auto Words =
      std::bit_cast<std::array<uint64_t, sizeof(T) / sizeof(void *)>>(Record);
  std::string List;
  for (const auto [Index, Word] : enumerate(Words))
    List += "(const void *)" +
            (Index < Pointers.size() ? Pointers[Index] : utostr(Word) + "UL") +
            ",";
  return List + "\n";
}

static std::string inSection(StringRef Section, StringRef Name,
                             StringRef Bytes) {
  if (Bytes.empty())
    return "";
  // An attribute could not keep it from --gc-sections with every compiler.
  return formatv("static const unsigned char {0}[] __attribute__((section({1}),"
                 " aligned(1))) = {{{2}};\n"
                 "__asm__ __volatile__(\"\" : : \"r\"({0}));\n",
                 Name, cLiteral(Section), byteList(Bytes));
}

std::string Registration::define(StringRef Type, StringRef Items) {
  if (Items.empty())
    return "0";
  const std::string Name = "__warpheat_table" + utostr(NumTables++);
  Body += formatv("static {0} {1}[] __attribute__((aligned(8))) = {{{2}};\n",
                  Type, Name, Items);
  return Name;
}

template <typename T> std::string Registration::array(ArrayRef<T> Items) {
  return define("const unsigned char",
                byteList({reinterpret_cast<const char *>(Items.data()),
                          Items.size() * sizeof(T)}));
}

std::string Registration::variants(StringRef Name, const BuiltKernel &Kernel,
                                   uint32_t &Count) {
  std::string Records;
  for (const BuiltVariant &Built : Kernel.Variants) {
    if (!Built.Declined.empty())
      continue;
    const VariantRecord Own(Built);
    Records +=
        wordsOf(Own.Record,
                {cLiteral(Built.Name), cLiteral(variantId(Name, Built.Name)),
                 cLiteral(Built.Symbol), array(ArrayRef(Own.Conditions)),
                 array(ArrayRef(Own.Buffers)), array(ArrayRef(Own.Bounds))});
    VariantSymbols += Built.Symbol + '\0';
    ++Count;
  }
  return define("const void *", Records);
}

void Registration::addKernel(StringRef Name, StringRef Stub,
                             const BuiltKernel &Kernel) {
  const SmallVector<abi::Field> Fields(Kernel.Fields.begin(),
                                       Kernel.Fields.end());
  abi::Kernel Record = {.NumFields = static_cast<uint32_t>(Fields.size()),
                        .NumArguments = Kernel.NumArguments,
                        .NamesVariables = Kernel.NamesVariables,
                        .MayWait = Kernel.Effects.MayWait};
  const std::string Variants = variants(Name, Kernel, Record.NumVariants);
  Kernels +=
      wordsOf(Record, {Stub.str(), cLiteral(Name), cLiteral(readableName(Name)),
                       array(ArrayRef(Fields)), Variants});
  ++NumKernels;
}

std::string Registration::finish(const HostTables &Added, StringRef Hook) {
  std::string Module = "0";
  if (!Added.ModuleSymbol.empty()) {
    Body +=
        formatv("static void *__symbol;\n"
                "__cudaRegisterVar(__handle, (char *)&__symbol, (char *){0},"
                " {0}, 0, sizeof(__symbol), 0, 0);\n",
                cLiteral(Added.ModuleSymbol));
    Module =
        define("const void *", wordsOf(abi::HostModule(), {"0", "&__symbol"}));
  }
  const std::string Table = define("const void *", Kernels);
  Body += formatv("{0}({1}, {2}, {3}, {4});\n", Hook, Module, Table, NumKernels,
                  Added.RawPattern.empty() ? "0" : cLiteral(Added.RawPattern));
  Body += inSection(MappingSection, "__mappings", Added.Mappings);
  // The device link drops what these sections do not name.
  if (Added.Relocatable)
    Body +=
        inSection(".nvHRKE", "__kernels", VariantSymbols) +
        inSection(".nvHRDE", "__variables",
                  Added.ModuleSymbol.empty() ? "" : Added.ModuleSymbol + '\0');
  return Body;
}

} // namespace warpheat

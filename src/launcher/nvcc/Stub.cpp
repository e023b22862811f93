#include "launcher/nvcc/Stub.h"

#include "abi/HostHooks.h"
#include "profile/Mappings.h"
#include "profile/NvccNames.h"
#include "support/Messages.h"
#include "support/Text.h"

using namespace llvm;

namespace warpheat {

static constexpr StringLiteral Callback = "__nv_cudaEntityRegisterCallback";
static constexpr StringLiteral OwnCallback = "__warpheat_register_entities";

namespace {

/// Writes the body of a function that has the file's handle as Handle. A record
/// is an array of words, so the stub needs no header and no C++ standard.
class Registration {
public:
  void addKernel(StringRef Name, StringRef Stub, const BuiltKernel &Kernel);
  std::string finish(const StubAdditions &Added);

private:
  std::string define(StringRef Type, StringRef Items);
  template <typename T> std::string array(ArrayRef<T> Items);
  std::string variants(StringRef Name, const BuiltKernel &Kernel,
                       uint32_t &Count);

  std::string Body;
  std::string Kernels;
  unsigned NumKernels = 0;
  unsigned NumTables = 0;
  /// Each ends with a null.
  std::string VariantSymbols;
};

} // namespace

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

std::string Registration::finish(const StubAdditions &Added) {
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
  Body += formatv("__warpheat_register_v2({0}, {1}, {2}, {3});\n", Module,
                  Table, NumKernels,
                  Added.RawPattern.empty() ? "0" : cLiteral(Added.RawPattern));
  Body += inSection(MappingSection, "__mappings", Added.Mappings);
  // The device link drops what these sections do not name.
  if (Added.Relocatable)
    Body +=
        inSection(".nvHRKE", "__kernels", VariantSymbols) +
        inSection(".nvHRDE", "__variables",
                  Added.ModuleSymbol.empty() ? "" : Added.ModuleSymbol + '\0');
  return formatv(R"(
#pragma GCC system_header
extern "C" void __warpheat_register_v2(void *, void *, unsigned, const char *);
static void {0}(void **__handle) {{
{1}(__handle);
{2}}
)",
                 OwnCallback, Callback, Body);
}

/// Each is "__cudaRegisterEntry(handle, stub, symbol, (-1));".
static void addKernels(StringRef Stub, const BuiltKernels &Kernels,
                       Registration &Into) {
  for (const StringRef Call : drop_begin(split(Stub, "__cudaRegisterEntry("))) {
    const StringRef Operands =
        Call.split(");").first.split(',').second.rsplit(',').first;
    const auto [Expression, Symbol] = Operands.rsplit(',');
    if (const auto Found = Kernels.find(stableName(Symbol.trim()));
        Found != Kernels.end())
      Into.addKernel(Found->first, Expression.trim(), Found->second);
  }
}

/// At the last such place; false if there is none.
static bool insertAt(std::string &Text, StringRef Place, size_t Replaced,
                     StringRef New) {
  const size_t At = Text.rfind(Place);
  if (At != std::string::npos)
    Text.replace(At, Replaced, New);
  return At != std::string::npos;
}

Expected<std::string> extendStub(StringRef Stub, const StubAdditions &Added) {
  Registration Own;
  addKernels(Stub, Added.Kernels, Own);
  std::string Text = Stub.str();
  const StringRef Header = "#include \"crt/host_runtime.h\"\n";
  // The stub comes after the preprocessor has chosen between the two.
  const StringRef Launch =
      Added.PerThreadStreams
          ? "#ifndef cudaLaunchKernel\n#define "
            "cudaLaunchKernel cudaLaunchKernel_ptsz\n#endif\n"
          : "";
  if (!insertAt(Text, Callback, Callback.size(), OwnCallback) ||
      !insertAt(Text, "static void __sti____cudaRegisterAll(", 0,
                Own.finish(Added)) ||
      !insertAt(Text, Header, Header.size(), (Header + Launch).str()))
    return failure("this nvcc registers kernels in a way that is not known; "
                   "CUDA 12 and 13 are supported");
  return Text;
}

} // namespace warpheat

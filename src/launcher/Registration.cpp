#include "launcher/Registration.h"

#include "profile/Descriptor.h"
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

static std::string inSection(StringRef Section, StringRef Name,
                             StringRef Bytes) {
  if (Bytes.empty())
    return "";
  // The asm statement keeps --gc-sections from removing the array. No attribute
  // does that with every compiler.
  return formatv("static const unsigned char {0}[] __attribute__((section({1}),"
                 " aligned(1))) = {{{2}};\n"
                 "__asm__ __volatile__(\"\" : : \"r\"({0}));\n",
                 Name, cLiteral(Section), byteList(Bytes));
}

std::string registrationSource(StringRef Function, const HostTables &Tables,
                               ArrayRef<KernelStub> Stubs) {
  std::string Body;
  std::string Kernels;
  std::string VariantSymbols;
  for (const auto &[Index, Stub] : enumerate(Stubs)) {
    const BuiltKernel &Kernel = Tables.Kernels.at(Stub.Name.str());
    Body += formatv("static char __descriptor{0}[] __attribute__((aligned(8)))"
                    " = {1};\n",
                    Index, cLiteral(descriptorOf(Stub.Name, Kernel)));
    Kernels += formatv("(const void *){0}, __descriptor{1},\n", Stub.Expression,
                       Index);
    for (const BuiltVariant *Variant : variantsBuiltOf(Kernel))
      VariantSymbols += Variant->Symbol + '\0';
  }
  // These arrays are laid out as abi::RegisteredKernel and abi::HostModule.
  Body += formatv("static const void *__kernels[] = {{{0}0};\n", Kernels);
  if (Tables.ModuleSymbol)
    Body +=
        formatv("static void *__symbol, *__module[] = {{0, &__symbol};\n"
                "__cudaRegisterVar(__handle, (char *)&__symbol, (char *){0},"
                " {0}, 0, sizeof(__symbol), 0, 0);\n",
                cLiteral(*Tables.ModuleSymbol));
  Body += formatv("__warpheat_register_v3({0}, __kernels, {1}, {2});\n",
                  Tables.ModuleSymbol ? "__module" : "0", Stubs.size(),
                  Tables.RawPattern ? cLiteral(*Tables.RawPattern) : "0");
  Body += inSection(abi::MappingSection, "__mappings", Tables.Mappings);
  // The device link drops what these sections do not name.
  if (Tables.Relocatable)
    Body += inSection(".nvHRKE", "__kept_kernels", VariantSymbols) +
            inSection(".nvHRDE", "__kept_variables",
                      Tables.ModuleSymbol ? *Tables.ModuleSymbol + '\0' : "");
  return formatv("extern \"C\" void __warpheat_register_v3(void *, void *, "
                 "unsigned, const char *);\n"
                 "static void {0}(void **__handle) {{\n{1}}\n",
                 Function, Body);
}

} // namespace warpheat

#include "launcher/nvcc/Stub.h"

#include "profile/NvccNames.h"
#include "support/Messages.h"

using namespace llvm;

namespace warpheat {

static constexpr StringLiteral Callback = "__nv_cudaEntityRegisterCallback";
static constexpr StringLiteral WrapperCallback = "__warpheat_register_entities";
static constexpr StringLiteral TablesFunction = "__warpheat_register_tables";

/// Returns the host stubs of \p Kernels, from calls of the form
/// "__cudaRegisterEntry(handle, stub, symbol, (-1));".
static std::vector<KernelStub> findStubs(StringRef Stub,
                                         const BuiltKernels &Kernels) {
  std::vector<KernelStub> Stubs;
  for (const StringRef Call : drop_begin(split(Stub, "__cudaRegisterEntry("))) {
    const StringRef Operands =
        Call.split(");").first.split(',').second.rsplit(',').first;
    const auto [Expression, Symbol] = Operands.rsplit(',');
    if (const auto Match = Kernels.find(stableName(Symbol.trim()));
        Match != Kernels.end())
      Stubs.push_back({Match->first, Expression.trim().str()});
  }
  return Stubs;
}

/// Replaces \p Length characters at the last occurrence of \p Anchor with
/// \p New. Returns false if there is no occurrence.
static bool replaceAtLast(std::string &Text, StringRef Anchor, size_t Length,
                          StringRef New) {
  const size_t At = Text.rfind(Anchor);
  if (At != std::string::npos)
    Text.replace(At, Length, New);
  return At != std::string::npos;
}

Expected<std::string> extendStub(StringRef Stub, const HostTables &Added,
                                 bool PerThreadStreams) {
  std::string Text = Stub.str();
  const StringRef Header = "#include \"crt/host_runtime.h\"\n";
  // The stub is included after preprocessing, so it must repeat the choice
  // between cudaLaunchKernel and its per-thread form.
  const StringRef Launch =
      PerThreadStreams ? "#ifndef cudaLaunchKernel\n#define "
                         "cudaLaunchKernel cudaLaunchKernel_ptsz\n#endif\n"
                       : "";
  const std::string Definition = formatv(
      "\n#pragma GCC system_header\n{0}static void {1}(void **__handle)"
      " {{\n{2}(__handle);\n{3}(__handle);\n}\n",
      registrationSource(TablesFunction, Added, findStubs(Stub, Added.Kernels)),
      WrapperCallback, Callback, TablesFunction);
  if (!replaceAtLast(Text, Callback, Callback.size(), WrapperCallback) ||
      !replaceAtLast(Text, "static void __sti____cudaRegisterAll(", 0,
                     Definition) ||
      !replaceAtLast(Text, Header, Header.size(), (Header + Launch).str()))
    return failure("this nvcc is not supported: its stub file has an unknown "
                   "form; use CUDA 12 or 13");
  return Text;
}

} // namespace warpheat

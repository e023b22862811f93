// The host compiler is usually GCC, which cannot load the plugin. So pragmas
// rename the code's CUDA calls, and the object is joined with another that
// defines the new names; see runtime/cuda/Forwarders.cpp. The runtime is then
// part of the object, as it is with Clang, and any link works unchanged.

#include "launcher/nvcc/HostCode.h"

#include "launcher/ObjectFiles.h"
#include "support/Messages.h"

#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace warpheat {

static Error joinIfUsed(const std::string &Object, HostAdditions Added,
                        const ScratchFolder &Scratch) {
  const StringSet<> Called =
      expectedToOptional(undefinedSymbols(Object)).value_or(StringSet<>());
  if (!Added.HasCpuStubs && none_of(Called.keys(), [](StringRef Name) {
        return Name.starts_with("__warpheat_");
      }))
    return Error::success();
  return joinAdditions(Object, Added, {}, Scratch);
}

Expected<int> compileHostCode(const NvccStep &HostCompile, HostAdditions Added,
                              HostCompiler Compile,
                              const ScratchFolder &Scratch) {
  std::string Pragmas;
  for (const auto &[Call, Forwarder] : forwardersOf(Added.Runtime))
    Pragmas += formatv("#pragma redefine_extname {0} {1}\n", Call, Forwarder);
  const std::string Header = Scratch.file("renames.h");
  if (Error Failure = writeFile(Header, Pragmas))
    return Failure;
  // From CUDA 13 on, <<<>>> launches through a kernel handle unless
  // __NV_LEGACY_LAUNCH is defined.
  Expected<int> Status =
      Compile(HostCompile.with({"-include", Header, "-D__NV_LEGACY_LAUNCH",
                                "-fno-lto", "-Wno-pragmas"}));
  if (!Status || *Status != 0)
    return Status;
  const std::string Object = HostCompile.output().str();
  if (!sys::fs::is_regular_file(Object))
    return 0;
  if (Error Failure = joinIfUsed(Object, Added, Scratch)) {
    // A build tool would otherwise treat the object as up to date.
    std::ignore = sys::fs::remove(Object);
    return Failure;
  }
  return 0;
}

} // namespace warpheat

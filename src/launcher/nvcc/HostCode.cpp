// The host's compiler is most often GCC, which loads no plugin of ours. So a
// pragma renames its calls of CUDA, and the object is joined with one that
// defines the new names; see runtime/cuda/Forwarders.cpp. The runtime then
// travels in the object, as it does with Clang, and any link works unchanged.

#include "launcher/nvcc/HostCode.h"

#include "abi/ForwardedCalls.h"
#include "support/Messages.h"

#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace warpheat {

#define NAME_OF(Name, Parameters, Arguments) #Name,
static constexpr const char *ForwardedCalls[] = {
    WARPHEAT_FORWARDED_CALLS(NAME_OF)};

/// Names the runtime's object, and the functions in it.
static StringRef purposeOf(HostRuntime Runtime) {
  return Runtime == HostRuntime::Trains ? "trains" : "dispatch";
}

static Error joinAdditions(const std::string &Object, HostAdditions Added,
                           const ScratchFolder &Scratch) {
  Expected<std::string> Bytes = readFile(Object);
  if (!Bytes || !StringRef(*Bytes).contains("__warpheat_"))
    return Bytes.takeError();
  const std::string Joined = Scratch.file("joined.o");
  Command Link = {"ld", "-r", "-o", Joined, Object};
  if (Added.Runtime != HostRuntime::None)
    Link.push_back(
        libraryPath(formatv("nvcc-{0}.o", purposeOf(Added.Runtime)).str()));
  if (Added.CpuStubs)
    Link.push_back(libraryPath("nvcc-cpu.o"));
  Expected<int> Status = run(Link);
  if (!Status)
    return Status.takeError();
  if (*Status != 0)
    return failure("ld could not add the runtime to {0}", Object);
  return copyFile(Joined, Object);
}

Expected<int> compileHostCode(const NvccStep &HostCompile, HostAdditions Added,
                              HostCompiler Compile,
                              const ScratchFolder &Scratch) {
  std::string Pragmas;
  if (Added.Runtime != HostRuntime::None)
    for (const char *Name : ForwardedCalls)
      Pragmas += formatv("#pragma redefine_extname {0} __warpheat_{1}_{0}\n",
                         Name, purposeOf(Added.Runtime));
  const std::string Header = Scratch.file("renames.h");
  if (Error Failure = writeFile(Header, Pragmas))
    return Failure;
  // Since CUDA 13, <<<>>> otherwise launches by a handle of its own.
  Expected<int> Status =
      Compile(HostCompile.with({"-include", Header, "-D__NV_LEGACY_LAUNCH",
                                "-fno-lto", "-Wno-pragmas"}));
  if (!Status || *Status != 0)
    return Status;
  const std::string Object = HostCompile.output().str();
  if (!sys::fs::is_regular_file(Object))
    return 0;
  if (Error Failure = joinAdditions(Object, Added, Scratch)) {
    // A build tool would take it for done.
    std::ignore = sys::fs::remove(Object);
    return Failure;
  }
  return 0;
}

} // namespace warpheat

#include "launcher/Plugin.h"

#include "abi/Manifest.h"
#include "profile/BuiltKernels.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace warpheat {

void addPlugin(Job &Compile, ArrayRef<std::string> Options) {
  const std::string Load = "-fpass-plugin=" + libraryPath("plugin.so");
  // Loaded twice, it would run its passes twice.
  if (!is_contained(Compile.Added, Load))
    Compile.Added.push_back(Load);
  for (const std::string &Option : Options)
    Compile.Added.insert(Compile.Added.end(), {"-mllvm", Option});
}

void trackLocations(Job &Compile) {
  // A filter for remarks does that, though there is no file for them.
  if (!Compile.has("-opt-record-file"))
    append_range(Compile.Added, Command{"-opt-record-passes", "warpheat"});
}

void addToHost(MutableArrayRef<Job> Jobs, Job &Device,
               const std::string &Option) {
  Job *Host = std::find_if(&Device, Jobs.end(), [&](const Job &Later) {
    return Later.runsPasses() && !Later.isDeviceCompile() &&
           Later.hasSameSource(Device);
  });
  if (Host != Jobs.end())
    addPlugin(*Host, {Option});
}

std::string fileFor(const Job &Compile, StringRef Suffix,
                    const ScratchFolder &Scratch) {
  return Scratch.file(utohexstr(xxh3_64bits(join(Compile.Words, " "))) +
                      Suffix);
}

void passKernelsToHost(MutableArrayRef<Job> Jobs, Job &Device,
                       const ScratchFolder &Scratch) {
  std::string Path = fileFor(Device, BuiltKernelsSuffix, Scratch);
  if (const auto Folder = sys::Process::GetEnv(KernelsFolderVariable))
    Path = joinPath(*Folder, utohexstr(xxh3_64bits(Path)) + BuiltKernelsSuffix);
  addPlugin(Device, {"-warpheat-save-kernels=" + Path});
  addToHost(Jobs, Device, "-warpheat-kernels=" + Path);
}

std::string fileSuffix(const Job &Compile) {
  const StringRef Id = Compile.joinedValueOf("-cuid=");
  if (Id.empty() || !Compile.has("-fgpu-rdc"))
    return "";
  return "_" + utohexstr(xxh3_64bits(Id), /*LowerCase=*/false,
                         abi::ModuleSymbolDigits);
}

} // namespace warpheat

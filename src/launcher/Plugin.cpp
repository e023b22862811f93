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

static Job *hostOf(MutableArrayRef<Job> Jobs, Job &Device) {
  Job *Host = std::find_if(&Device, Jobs.end(), [&](const Job &Later) {
    return Later.runsPasses() && !Later.isDeviceCompile() &&
           Later.hasSameSource(Device);
  });
  return Host != Jobs.end() ? Host : nullptr;
}

void addToHost(MutableArrayRef<Job> Jobs, Job &Device,
               const std::string &Option) {
  if (Job *Host = hostOf(Jobs, Device))
    addPlugin(*Host, {Option});
}

std::string fileFor(const Job &Compile, StringRef Suffix,
                    const ScratchFolder &Scratch) {
  return Scratch.file(utohexstr(xxh3_64bits(join(Compile.Words, " "))) +
                      Suffix);
}

std::string placeForKernels(const std::string &Usual) {
  const auto Folder = sys::Process::GetEnv(KernelsFolderVariable);
  return Folder ? joinPath(*Folder,
                           utohexstr(xxh3_64bits(Usual)) + BuiltKernelsSuffix)
                : Usual;
}

void passKernelsToHost(MutableArrayRef<Job> Jobs, Job &Device,
                       const ScratchFolder &Scratch) {
  const std::string Path =
      placeForKernels(fileFor(Device, BuiltKernelsSuffix, Scratch));
  addPlugin(Device, {"-warpheat-save-kernels=" + Path});
  addToHost(Jobs, Device, "-warpheat-kernels=" + Path);
}

std::string suffixFor(StringRef Id) {
  return "_" + utohexstr(xxh3_64bits(Id), /*LowerCase=*/false,
                         abi::ModuleSymbolDigits);
}

std::string fileSuffix(const Job &Compile) {
  const StringRef Id = Compile.joinedValueOf("-cuid=");
  return Id.empty() || !Compile.has("-fgpu-rdc") ? "" : suffixFor(Id);
}

/// One source may be compiled to several objects of a program.
std::string openMpFileSuffix(MutableArrayRef<Job> Jobs, Job &Device,
                             const ScratchFolder &Scratch) {
  const Job *Host = hostOf(Jobs, Device);
  const StringRef Object = Host ? Host->valueOf("-o") : "";
  return suffixFor(
      Device.sourcePath() + " " +
      (Object.starts_with(Scratch.path()) ? "" : absolutePath(Object)));
}

} // namespace warpheat

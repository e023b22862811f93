#include "launcher/clang/Plugin.h"

#include "launcher/FileNames.h"
#include "profile/BuiltKernels.h"
#include "support/JobFiles.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace warpheat {

Command pluginFlags() { return {"-fpass-plugin=" + libraryPath("plugin.so")}; }

Error loadPlugin(MutableArrayRef<Job> Jobs, const ScratchFolder &Scratch) {
  for (Job &Compile : Jobs) {
    if (!Compile.Plugin)
      continue;
    Expected<std::string> Path = writeJobFile(Scratch.path(), *Compile.Plugin);
    if (!Path)
      return Path.takeError();
    append_range(Compile.Added, pluginFlags());
    append_values(Compile.Added, "-mllvm", "-warpheat-job=" + *Path);
  }
  return Error::success();
}

void trackLocations(Job &Compile) {
  // A filter for remarks makes Clang track locations, even without a file to
  // record the remarks in.
  if (!Compile.has("-opt-record-file"))
    append_range(Compile.Added, Command{"-opt-record-passes", "warpheat"});
}

Job *hostOf(MutableArrayRef<Job> Jobs, Job &Device) {
  Job *Host = std::find_if(&Device, Jobs.end(), [&](const Job &Later) {
    return Later.runsPasses() && !Later.isDeviceCompile() &&
           Later.hasSameSource(Device);
  });
  return Host != Jobs.end() ? Host : nullptr;
}

std::string fileFor(const Job &Compile, StringRef Suffix,
                    const ScratchFolder &Scratch) {
  return Scratch.file(utohexstr(xxh3_64bits(join(Compile.Words, " "))) +
                      Suffix);
}

void passKernelsToHost(MutableArrayRef<Job> Jobs, Job &Device, KernelWork Work,
                       const LaunchOptions &Options,
                       const ScratchFolder &Scratch) {
  const std::string Path =
      kernelsFileFor(fileFor(Device, BuiltKernelsSuffix, Scratch), Options);
  Device.plugin().Kernels = Work;
  Device.plugin().KernelsFile = Path;
  if (Job *Host = hostOf(Jobs, Device))
    Host->plugin().DeviceKernelsFiles.push_back(Path);
}

std::string fileSuffix(const Job &Compile) {
  const StringRef Id = Compile.joinedValueOf("-cuid=");
  return Id.empty() || !Compile.has("-fgpu-rdc") ? "" : suffixFor(Id);
}

/// The suffix includes the object's path, since one source may be compiled to
/// several objects of a program.
std::string openMpFileSuffix(MutableArrayRef<Job> Jobs, Job &Device,
                             const ScratchFolder &Scratch) {
  const Job *Host = hostOf(Jobs, Device);
  const StringRef Object = Host ? Host->valueOf("-o") : "";
  return suffixFor(
      Device.sourcePath() + " " +
      (Object.starts_with(Scratch.path()) ? "" : absolutePath(Object)));
}

} // namespace warpheat

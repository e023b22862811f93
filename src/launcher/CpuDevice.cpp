#include "launcher/CpuDevice.h"

#include "launcher/Plugin.h"
#include "support/Files.h"
#include "support/Messages.h"

using namespace llvm;

namespace warpheat {

static constexpr StringLiteral FatbinFlag = "-fcuda-include-gpubinary";

Command commandForCpu(Command Words) {
  for (std::string &Word : Words)
    if (Word == "--offload-arch=native" || Word == "--cuda-gpu-arch=native")
      Word = "--offload-arch=sm_90";
  if (is_contained(Words, "-E"))
    return Words;
  // The older driver finishes each file's device code before its host code,
  // and leaves nothing for the link. The host has one size of pointer.
  Words.insert(find(Words, "--"),
               {"--start-no-unused-arguments", "--no-offload-new-driver",
                "-fno-offload-lto", "-fno-cuda-short-ptr",
                "--end-no-unused-arguments"});
  return Words;
}

/// For the source lines in the CPU device's messages.
static void addLineTables(Job &Compile) {
  if (none_of(Compile.Words, [](StringRef Word) {
        return Word.starts_with("-debug-info-kind=");
      }))
    append_range(Compile.Added, std::array{"-debug-info-kind=line-tables-only",
                                           "-dwarf-version=4"});
}

/// The device compile for the newest architecture in a fatbinary job.
static Job *newestInput(const Job &Fatbinary, MutableArrayRef<Job> Jobs) {
  Job *Newest = nullptr;
  for (const Job &Ptxas : Jobs) {
    const std::string Cubin = "file=" + Ptxas.valueOf("--output-file").str();
    if (!Ptxas.isPtxas() || none_of(Fatbinary.Words, [&](StringRef Word) {
          return Word.ends_with(Cubin);
        }))
      continue;
    for (Job &Compile : Jobs)
      if (Compile.isCompile() && Ptxas.has(Compile.valueOf("-o")) &&
          (!Newest ||
           Compile.valueOf("-target-cpu")
                   .compare_numeric(Newest->valueOf("-target-cpu")) > 0))
        Newest = &Compile;
  }
  return Newest;
}

Error retargetToCpu(std::vector<Job> &Jobs) {
  for (const Job &Step : Jobs)
    if (Step.isDeviceCompile() && !Step.isCudaDeviceCompile())
      return failure("{0}: the CPU device runs only CUDA, and this is for {1}",
                     Step.valueOf("-main-file-name"), Step.valueOf("-triple"));

  bool Retargeted = false;
  for (Job &Host : Jobs) {
    const auto Fatbinary = find_if(Jobs, [&](const Job &Step) {
      return Step.isFatbinary() &&
             Step.valueOf("--create") == Host.valueOf(FatbinFlag);
    });
    Job *Device =
        Fatbinary == Jobs.end() ? nullptr : newestInput(*Fatbinary, Jobs);
    if (!Device)
      continue;
    Retargeted = true;
    replace(Device->Words, std::string("-S"), std::string("-emit-llvm-bc"));
    find(Host.Words, FatbinFlag)[1] = Device->valueOf("-o");
    // With -save-temps, later jobs run the passes.
    for (Job &Later : make_range(&Host, Jobs.data() + Jobs.size()))
      if (Later.isCompile() && !Later.isDeviceCompile() &&
          (&Later == &Host || Later.has(Host.valueOf("-o"))))
        addPlugin(
            Later,
            {"-warpheat-cpu-library=" + libraryPath("cpu.so"),
             ("-warpheat-cpu-target=" + Device->valueOf("-target-cpu")).str()});
  }
  if (!Retargeted)
    return Error::success();

  erase_if(Jobs, [](const Job &Step) {
    return Step.isPtxas() || Step.isFatbinary() ||
           (Step.isDeviceCompile() && Step.has("-S"));
  });
  for (Job &Compile : make_filter_range(Jobs, std::mem_fn(&Job::isCompile))) {
    addLineTables(Compile);
    append_range(Compile.Added,
                 Command{"-include", libraryPath("CpuToolkit.cuh")});
  }
  return Error::success();
}

} // namespace warpheat

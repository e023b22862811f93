#include "launcher/clang/OnCpu.h"

#include "launcher/CpuLink.h"
#include "support/CudaVersions.h"
#include "support/Files.h"
#include "support/Messages.h"

using namespace llvm;

namespace warpheat {

static constexpr StringLiteral FatbinFlag = "-fcuda-include-gpubinary";

Command commandForCpu(Command Words) {
  const bool IsHip = any_of(Words, namesHip);
  for (std::string &Word : Words)
    if (Word == "--offload-arch=native" || Word == "--cuda-gpu-arch=native")
      Word = IsHip ? "--offload-arch=gfx90a" : "--offload-arch=sm_90";
  if (is_contained(Words, "-E"))
    return Words;
  for (auto Word = Words.begin(); Word != Words.end(); ++Word)
    if (namesNvml(*Word))
      Word = Words.insert(Words.insert(Word, BeforeNvml) + 2, AfterNvml);
  // The older driver finishes each file's device code before its host code, and
  // leaves nothing for the link. Short pointers are off because the host has
  // only one pointer size.
  Words.insert(find(Words, "--"),
               {"--start-no-unused-arguments", "--no-offload-new-driver",
                "-fno-offload-lto", "-fno-cuda-short-ptr",
                "--end-no-unused-arguments"});
  return Words;
}

/// Adds line tables, so that the CPU device's messages can name source lines.
static void addLineTables(Job &Compile) {
  if (none_of(Compile.Words, [](StringRef Word) {
        return Word.starts_with("-debug-info-kind=");
      }))
    append_range(Compile.Added, std::array{"-debug-info-kind=line-tables-only",
                                           "-dwarf-version=4"});
}

static void supportOlderHip(Job &Compile) {
  if (!Compile.valueOf("-x").starts_with("hip"))
    return;
  // hip5.h cannot see the target feature, so it gets a macro.
  if (Compile.has("+wavefrontsize64"))
    Compile.Added.emplace_back("-D__AMDGCN_WAVEFRONT_SIZE=64");
  append_range(Compile.Added, Command{"-DWARPHEAT_HIP5_HAS_FENCE", "-include",
                                      libraryPath("hip5.h")});
}

bool deferDeviceLink(Command &Driver, ArrayRef<Job> Jobs) {
  if (none_of(Jobs, [](const Job &Compile) {
        return Compile.isHipDeviceCompile() && Compile.has("-fgpu-rdc");
      }))
    return false;
  Driver.insert(find(Driver, "--"), {"-fno-gpu-rdc", "-Xclang", "-fgpu-rdc"});
  return true;
}

/// Returns the fat binary that \p Task writes, or "" if it writes none.
static StringRef fatBinaryOf(const Job &Task) {
  if (Task.isFatbinary())
    return Task.valueOf("--create");
  return Task.joinedValueOf("-targets=").contains("hipv4-") &&
                 !Task.has("-unbundle")
             ? Task.joinedValueOf("-output=")
             : "";
}

static StringRef outputOf(const Job &Task) {
  return Task.valueOf(Task.isPtxas() ? "--output-file" : "-o");
}

/// Follows the inputs of \p Last back to the device compiles, which it adds to
/// \p Compiles. The jobs on the way are added to \p Between.
static void traceInputs(const Job &Last, MutableArrayRef<Job> Jobs,
                        SmallVectorImpl<Job *> &Between,
                        SmallVectorImpl<Job *> &Compiles) {
  for (Job &Earlier : Jobs.take_front(&Last - Jobs.data())) {
    const StringRef Output = outputOf(Earlier);
    if (Output.empty() || none_of(Last.Words, [&](StringRef Word) {
          return Word == Output || Word.ends_with(("=" + Output).str());
        }))
      continue;
    if (is_contained(Between, &Earlier) || is_contained(Compiles, &Earlier))
      continue;
    (Earlier.isCompile() ? Compiles : Between).push_back(&Earlier);
    if (!Earlier.isCompile())
      traceInputs(Earlier, Jobs, Between, Compiles);
  }
}

static void emitBitcode(Job &Device) {
  std::ranges::replace_if(
      Device.Words,
      [](StringRef Word) { return Word == "-S" || Word == "-emit-obj"; },
      "-emit-llvm-bc");
  if (!Device.has("-fgpu-rdc"))
    return;
  // The driver added this option because it did not see -fgpu-rdc, which
  // deferDeviceLink passes with -Xclang.
  if (const auto Internalize =
          find(Device.Words, "-amdgpu-internalize-symbols");
      Internalize != Device.Words.end())
    Device.Words.erase(Internalize - 1, Internalize + 1);
}

/// Returns the major version of the cuda.h that these jobs include. Clang's own
/// flag for that is of no use for a toolkit that is newer than Clang.
static std::optional<unsigned> cudaVersionOf(ArrayRef<Job> Jobs) {
  for (const Job &Compile :
       make_filter_range(Jobs, std::mem_fn(&Job::isCudaDeviceCompile)))
    for (const auto &[Flag, Folder] :
         zip(Compile.Words, drop_begin(Compile.Words))) {
      if (Flag != "-I" && !StringRef(Flag).ends_with("-isystem"))
        continue;
      const std::string Header =
          expectedToOptional(readFile(joinPath(Folder, "cuda.h"))).value_or("");
      StringRef VersionText =
          StringRef(Header).split("#define CUDA_VERSION ").second;
      if (unsigned Version = 0; !VersionText.consumeInteger(10, Version))
        return Version / 1000;
    }
  return std::nullopt;
}

Expected<std::string> cpuLibraryOfJobs(ArrayRef<Job> Jobs) {
  return cpuLibraryFor(cudaVersionOf(Jobs));
}

static void addStubs(Job &Host, StringRef Target, const std::string &Library) {
  CompileJob &Plugin = Host.plugin();
  Plugin.Stubs = CpuStubs::Clang;
  Plugin.CpuLibrary = Library;
  Plugin.Target = Target;
}

/// Replaces the fat binary that \p Packer writes with the bitcode of its newest
/// architecture. Adds the jobs that are no longer needed to \p Dropped.
static void retarget(Job &Packer, MutableArrayRef<Job> Jobs,
                     const std::string &Library,
                     SmallVectorImpl<Job *> &Dropped) {
  const StringRef FatBinary = fatBinaryOf(Packer);
  Job *Host = find_if(Jobs, [&](const Job &Compile) {
    return Compile.valueOf(FatbinFlag) == FatBinary;
  });
  if (Host == Jobs.end() && Packer.isFatbinary())
    return;
  SmallVector<Job *> Between;
  SmallVector<Job *> Compiles;
  traceInputs(Packer, Jobs, Between, Compiles);
  if (Compiles.empty())
    return;
  Job &Device = **max_element(Compiles, [](const Job *A, const Job *B) {
    return A->valueOf("-target-cpu")
               .compare_numeric(B->valueOf("-target-cpu")) < 0;
  });
  erase(Compiles, &Device);
  Dropped.append(Between);
  Dropped.append(Compiles);
  Dropped.push_back(&Packer);
  emitBitcode(Device);

  if (Host == Jobs.end()) {
    find(Device.Words, "-o")[1] = FatBinary;
    return;
  }
  find(Host->Words, FatbinFlag)[1] = Device.valueOf("-o");
  // With -save-temps, later jobs run the passes.
  for (Job &Later : make_range(Host, Jobs.end()))
    if (Later.isCompile() && !Later.isDeviceCompile() &&
        (&Later == Host || Later.has(Host->valueOf("-o"))))
      addStubs(Later, Device.valueOf("-target-cpu"), Library);
}

Error retargetToCpu(std::vector<Job> &Jobs) {
  Expected<std::string> Library = cpuLibraryOfJobs(Jobs);
  if (!Library)
    return Library.takeError();
  SmallVector<Job *> Dropped;
  for (Job &Task : Jobs) {
    if (Task.isOtherDeviceCompile())
      return failure(
          "{0}: the CPU device runs only CUDA, HIP and OpenMP, and this is "
          "for {1}",
          Task.valueOf("-main-file-name"), Task.valueOf("-triple"));
    if (!fatBinaryOf(Task).empty())
      retarget(Task, Jobs, *Library, Dropped);
  }
  if (Dropped.empty())
    return Error::success();

  for (Job *Task : Dropped)
    Task->Words.clear();
  erase_if(Jobs, [](const Job &Task) { return Task.Words.empty(); });
  for (Job &Compile : make_filter_range(Jobs, std::mem_fn(&Job::isCompile))) {
    addLineTables(Compile);
    supportOlderHip(Compile);
  }
  return Error::success();
}

} // namespace warpheat

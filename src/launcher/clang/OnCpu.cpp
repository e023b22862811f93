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

static void supportOlderHip(Job &Compile) {
  if (!Compile.valueOf("-x").starts_with("hip"))
    return;
  // The header cannot see that flag.
  if (Compile.has("+wavefrontsize64"))
    Compile.Added.emplace_back("-D__AMDGCN_WAVEFRONT_SIZE=64");
  append_range(Compile.Added, Command{"-DWARPHEAT_HIP5_HAS_FENCE", "-include",
                                      libraryPath("hip5.h")});
}

bool deferDeviceLink(Command &Driver, ArrayRef<Job> Jobs) {
  if (none_of(Jobs, [](const Job &Step) {
        return Step.isHipDeviceCompile() && Step.has("-fgpu-rdc");
      }))
    return false;
  Driver.insert(find(Driver, "--"), {"-fno-gpu-rdc", "-Xclang", "-fgpu-rdc"});
  return true;
}

/// What \p Step packs device code into; empty if it is no such job.
static StringRef fatBinaryOf(const Job &Step) {
  if (Step.isFatbinary())
    return Step.valueOf("--create");
  return Step.joinedValueOf("-targets=").contains("hipv4-") &&
                 !Step.has("-unbundle")
             ? Step.joinedValueOf("-output=")
             : "";
}

static StringRef outputOf(const Job &Step) {
  return Step.valueOf(Step.isPtxas() ? "--output-file" : "-o");
}

/// Adds the jobs between \p Last and the device compiles that feed it, which go
/// to \p Compiles.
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
  // The driver added it, not knowing of that flag.
  if (const auto Hides = find(Device.Words, "-amdgpu-internalize-symbols");
      Hides != Device.Words.end())
    Device.Words.erase(Hides - 1, Hides + 1);
}

/// Returns the major version of the cuda.h that these jobs include. Clang's own
/// flag for that is of no use for a toolkit that is newer than Clang.
static std::optional<unsigned> cudaVersionOf(ArrayRef<Job> Jobs) {
  for (const Job &Step :
       make_filter_range(Jobs, std::mem_fn(&Job::isCudaDeviceCompile)))
    for (const auto &[Flag, Folder] : zip(Step.Words, drop_begin(Step.Words))) {
      if (Flag != "-I" && !StringRef(Flag).ends_with("-isystem"))
        continue;
      const std::string Header =
          expectedToOptional(readFile(joinPath(Folder, "cuda.h"))).value_or("");
      StringRef Defined =
          StringRef(Header).split("#define CUDA_VERSION ").second;
      if (unsigned Version = 0; !Defined.consumeInteger(10, Version))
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

/// Adds the jobs that are no longer needed to \p Dropped.
static void retarget(Job &Packer, MutableArrayRef<Job> Jobs,
                     const std::string &Library,
                     SmallVectorImpl<Job *> &Dropped) {
  const StringRef FatBinary = fatBinaryOf(Packer);
  Job *Host = find_if(Jobs, [&](const Job &Step) {
    return Step.valueOf(FatbinFlag) == FatBinary;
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
  for (Job &Step : Jobs) {
    if (Step.isOtherDeviceCompile())
      return failure(
          "{0}: the CPU device runs only CUDA, HIP and OpenMP, and this is "
          "for {1}",
          Step.valueOf("-main-file-name"), Step.valueOf("-triple"));
    if (!fatBinaryOf(Step).empty())
      retarget(Step, Jobs, *Library, Dropped);
  }
  if (Dropped.empty())
    return Error::success();

  for (Job *Step : Dropped)
    Step->Words.clear();
  erase_if(Jobs, [](const Job &Step) { return Step.Words.empty(); });
  for (Job &Compile : make_filter_range(Jobs, std::mem_fn(&Job::isCompile))) {
    addLineTables(Compile);
    supportOlderHip(Compile);
  }
  return Error::success();
}

} // namespace warpheat

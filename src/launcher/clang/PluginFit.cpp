#include "launcher/clang/PluginFit.h"

#include "launcher/clang/OpenMp.h"
#include "launcher/clang/Plugin.h"
#include "support/Messages.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;

namespace warpheat {

static bool isRocmClang(const JobListing &Listing) {
  return StringRef(Listing.Banner).contains("AMD clang");
}

/// Returns true if the Clang has the plugin's LLVM version. ROCm's Clang never
/// does, since it may carry that number from before the release.
static bool hasPluginsVersion(const JobListing &Listing) {
  return Listing.ClangVersion.getMajor() == LLVM_VERSION_MAJOR &&
         Listing.ClangVersion.getMinor() == LLVM_VERSION_MINOR &&
         !isRocmClang(Listing);
}

/// Returns true if a trial compile with the plugin succeeds. A Clang that links
/// LLVM statically, or uses another build of the library, fails or crashes as
/// it loads the plugin, and only a trial shows that.
static bool compilesWithPlugin(const std::string &Clang) {
  Command Trial = {Clang, "-cc1", "-emit-llvm-only", "-x", "c", "/dev/null"};
  append_range(Trial, pluginFlags());
  // Clang accepts the plugin's option only if the two share one copy of LLVM.
  append_values(Trial, "-mllvm", "-warpheat-job=/dev/null");
  return expectedToOptional(run(Trial, {.Output = "", .Errors = ""})) == 0;
}

bool loadsPlugin(const JobListing &Listing) {
  if (!hasPluginsVersion(Listing) || !sys::fs::exists(libraryPath("plugin.so")))
    return false;
  // The Clang that built Warpheat need not spend time on the trial.
  if (StringRef(Listing.Banner)
          .contains("clang version " __clang_version__ "\n"))
    return true;
  const auto Compile = find_if(Listing.Jobs, std::mem_fn(&Job::isCompile));
  return Compile == Listing.Jobs.end() ||
         compilesWithPlugin(Compile->Words.front());
}

/// Returns true if the host code is for Warpheat's own system, which is the
/// only one that the runtime's objects are built for.
static bool isForThisMachine(const JobListing &Listing) {
  const Triple Host(Triple::normalize(
      StringRef(Listing.Banner).split("Target: ").second.split('\n').first));
  return Host.isOSLinux() &&
         Host.getArch() == Triple(sys::getProcessTriple()).getArch();
}

static bool hasOnlyCuda(const Command &Driver, const JobListing &Listing) {
  return none_of(Driver, namesHip) && !offloadsOpenMp(Driver) &&
         all_of(Listing.Jobs, [](const Job &Compile) {
           return !Compile.isDeviceCompile() || Compile.isCudaDeviceCompile();
         });
}

bool goesThroughPtx(const Command &Driver, const JobListing &Listing) {
  return Listing.ClangVersion.getMajor() >= OldestClang &&
         hasOnlyCuda(Driver, Listing) && isForThisMachine(Listing);
}

Error wrongCompiler(const Command &Driver, const JobListing &Listing,
                    StringRef WhatNeedsIt) {
  const StringRef Compiler = Driver.front();
  const unsigned Major = Listing.ClangVersion.getMajor();
  const bool IsHipcc = sys::path::filename(Compiler).starts_with("hipcc");
  const std::string Description =
      Listing.ClangVersion.empty()
          ? "is not Clang"
          : formatv("{0} {1}Clang {2}", IsHipcc ? "runs" : "is",
                    isRocmClang(Listing) ? "ROCm's " : "", Major)
                .str();
  if (hasOnlyCuda(Driver, Listing) && Major < OldestClang)
    return failure("{0} {1}, and {2} nvcc, or Clang {3} or later", Compiler,
                   Description, WhatNeedsIt, OldestClang);
  if (hasPluginsVersion(Listing))
    return failure("{0} cannot load {1}, and {2} that plugin; build the plugin "
                   "against that Clang's LLVM (only native CUDA builds work "
                   "without it)",
                   Compiler, libraryPath("plugin.so"), WhatNeedsIt);
  const std::string Fix =
      IsHipcc ? formatv("set HIP_CLANG_PATH to the folder of its clang++, or "
                        "build with clang++-{0} -x hip",
                        LLVM_VERSION_MAJOR)
                    .str()
              : formatv("build with clang++-{0}{1}", LLVM_VERSION_MAJOR,
                        isRocmClang(Listing) ? " --rocm-path=ROCM" : "")
                    .str();
  return failure("{0} {1}, and {2} {3}Clang {4}; {5} (other versions "
                 "support only native CUDA builds)",
                 Compiler, Description, WhatNeedsIt,
                 isRocmClang(Listing) ? "LLVM's own " : "", LLVM_VERSION_MAJOR,
                 Fix);
}

} // namespace warpheat

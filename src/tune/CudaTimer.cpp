// The timer's RUNPATH starts with its own folder. So a link to it, beside a
// link to CUPTI, finds that CUPTI. Adding to LD_LIBRARY_PATH instead would
// change which other libraries the program gets, and a command may set that
// variable itself.

#include "tune/CudaTimer.h"

#include "support/CudaVersions.h"
#include "support/Messages.h"
#include "support/Toolkits.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace warpheat {

/// Returns the newest major version of CUPTI that works with \p Device.
static unsigned newestCuptiFor(const Gpu &Device) {
  // CUDA 13 dropped the GPUs before Turing.
  const bool IsDropped = StringRef(Device.Target).compare_numeric("sm_75") < 0;
  return IsDropped ? std::min(Device.DriverCuda, 12U) : Device.DriverCuda;
}

static void replaceLink(const Twine &Target, const Twine &Link) {
  // If this fails, the loader later reports that the link is missing.
  std::ignore = sys::fs::remove(Link);
  std::ignore = sys::fs::create_link(Target, Link);
}

/// Returns true if the library loads. It is tried in a new process, which has
/// the timed program's environment and none of this process's libraries.
static bool loads(const std::string &Library, const ScratchFolder &Scratch) {
  RunOptions Options = {.Errors = Scratch.file("loader.log")};
  addPreload(Options.Variables, Library);
  const std::optional<Logged> Result =
      expectedToOptional(runLogged({"/bin/sh", "-c", ":"}, Options));
  // For some faults the loader only warns, and goes on without the library.
  return Result && Result->Status == 0 &&
         !StringRef(Result->Printed).contains(Library);
}

static Expected<CudaTimer> prepareTimer(unsigned Major,
                                        const ScratchFolder &Scratch) {
  Expected<std::string> Timer = libraryForCuda("timer", Major);
  if (!Timer)
    return Timer.takeError();
  const std::string Folder = Scratch.file("cuda" + Twine(Major));
  std::ignore = sys::fs::remove_directories(Folder);
  if (Error Failure = makeFolder(Folder))
    return Failure;
  const std::string Link = joinPath(Folder, "timer.so");
  replaceLink(*Timer, Link);
  const std::string Name =
      "libcupti.so." + (Major == 11 ? "11.8" : utostr(Major));
  if (loads(Link, Scratch))
    return CudaTimer{*Timer, Name};

  std::string Broken;
  const std::string Cupti =
      findToolkitLibrary(Name, [&](const std::string &Path) {
        // CUPTI may open the other two libraries from its own folder.
        for (const StringRef File :
             {StringRef(Name), StringRef("libnvperf_host.so"),
              StringRef("libnvperf_target.so")})
          replaceLink(joinPath(sys::path::parent_path(Path), File),
                      joinPath(Folder, File));
        Broken = Path;
        return loads(Link, Scratch);
      });
  if (!Cupti.empty())
    return CudaTimer{Link, Cupti};
  return failure("{0}; install CUPTI for CUDA {1} (cuda-cupti from NVIDIA or "
                 "conda, or `pip install nvidia-cuda-cupti{2}`), or put its "
                 "folder in LD_LIBRARY_PATH",
                 Broken.empty()
                     ? "no CUDA toolkit or Python wheel here has " + Name
                     : *Timer + " does not load with " + Broken,
                 Major, Major < 13 ? "-cu" + utostr(Major) : "");
}

Expected<CudaTimer> chooseCudaTimer(ArrayRef<Gpu> Gpus,
                                    const ScratchFolder &Scratch) {
  const std::vector<unsigned> Supported = supportedCudaVersions();
  unsigned Newest = Gpus.empty() ? Supported.front() : 0;
  for (const Gpu &Device : Gpus)
    Newest = std::max(Newest, newestCuptiFor(Device));

  std::string FirstCause;
  for (const unsigned Major : Supported) {
    if (Major > Newest)
      continue;
    Expected<CudaTimer> Timer = prepareTimer(Major, Scratch);
    if (Timer)
      return Timer;
    const std::string Cause = toString(Timer.takeError());
    if (FirstCause.empty())
      FirstCause = Cause;
  }
  if (!FirstCause.empty())
    return failure("cannot time kernels: {0}", FirstCause);
  return failure("cannot time kernels: the GPU and its driver support no CUPTI "
                 "newer than CUDA {0}'s, and {1}",
                 Newest, toString(libraryForCuda("timer", Newest).takeError()));
}

} // namespace warpheat

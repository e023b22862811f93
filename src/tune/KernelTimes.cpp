#include "tune/KernelTimes.h"

#include "abi/Launches.h"
#include "support/Files.h"
#include "support/Messages.h"
#include "tune/TimerProtocol.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/DynamicLibrary.h"

using namespace llvm;

namespace warpheat {

static std::string timerPath() { return libraryPath("timer.so"); }

Error checkTimer() {
  std::string Cause;
  if (sys::DynamicLibrary::getPermanentLibrary(timerPath().c_str(), &Cause)
          .isValid())
    return Error::success();
  return failure(
      "cannot time kernels: {0}; put the CUDA toolkit's CUPTI folder "
      "in LD_LIBRARY_PATH",
      Cause);
}

static Error addTimes(StringRef Path, KernelTimes &Times) {
  Expected<std::string> Text = readFile(Path);
  if (!Text)
    return Text.takeError();
  for (StringRef Rest = *Text; !Rest.empty();) {
    auto Take = [&](auto &Number) {
      return !Rest.consumeInteger(10, Number) && Rest.consume_front(" ");
    };
    uint64_t Nanoseconds = 0;
    uint64_t Launches = 0;
    std::array<int64_t, 6> Shape = {};
    if (!Take(Nanoseconds) || !Take(Launches) || !all_of(Shape, Take) ||
        !Rest.contains('\n'))
      return failure("{0} was cut short; free some space in TMPDIR", Path);
    StringRef Name;
    std::tie(Name, Rest) = Rest.split('\n');
    const auto [Kernel, Variant] = Name.split(abi::VariantInfix);
    KernelTime &Sum = Times[Kernel.str()];
    Sum.Nanoseconds += Nanoseconds;
    Sum.Launches += Launches;
    Sum.VariantLaunches += Variant.empty() ? 0 : Launches;
    Sum.ByShape[Shape] += Nanoseconds;
  }
  return Error::success();
}

Expected<KernelTimes>
timeKernels(function_ref<Error(const Environment &)> Run) {
  Expected<ScratchFolder> Folder = ScratchFolder::create();
  if (!Folder)
    return Folder.takeError();
  if (Error Failure = Run({{"CUDA_INJECTION64_PATH", timerPath()},
                           {TimesFolderVariable, Folder->path()}}))
    return Failure;

  Expected<std::vector<std::string>> Files =
      findFiles(Folder->path(), TimesSuffix);
  if (!Files)
    return Files.takeError();
  KernelTimes Times;
  for (const std::string &Path : *Files)
    if (Error Failure = addTimes(Path, Times))
      return Failure;
  if (Times.empty())
    return failure("the run timed no kernel; check that it launches one, and "
                   "that `warpheat doctor` passes");
  return Times;
}

} // namespace warpheat

#include "tune/KernelTimes.h"

#include "abi/Rehearsal.h"
#include "profile/NvccNames.h"
#include "support/Files.h"
#include "support/Messages.h"
#include "tune/TimerProtocol.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/DynamicLibrary.h"

#include <ctime>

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

/// Passes the words of each line that a process wrote to a file with \p Suffix.
/// \p Take returns false if they make no sense.
static Error runAndRead(RunWith Run, Environment Variables, StringRef Suffix,
                        function_ref<bool(ArrayRef<StringRef>)> Take) {
  Expected<ScratchFolder> Folder = ScratchFolder::create();
  if (!Folder)
    return Folder.takeError();
  Variables[abi::InjectionVariable] = timerPath();
  Variables[TimesFolderVariable] = Folder->path();
  if (Error Failure = Run(Variables))
    return Failure;
  Expected<std::vector<std::string>> Files = findFiles(Folder->path(), Suffix);
  if (!Files)
    return Files.takeError();
  for (const std::string &Path : *Files) {
    Expected<std::string> Text = readFile(Path);
    if (!Text)
      return Text.takeError();
    for (StringRef Rest = *Text; !Rest.empty(); Rest = Rest.split('\n').second)
      if (!Rest.contains('\n') ||
          !Take(to_vector(split(Rest.split('\n').first, ' '))))
        return failure("{0} was cut short; free some space in TMPDIR", Path);
  }
  return Error::success();
}

static bool addTimes(ArrayRef<StringRef> Words, KernelTimes &Times) {
  uint64_t Nanoseconds = 0;
  uint64_t Launches = 0;
  std::array<int64_t, 6> Shape = {};
  auto Take = [&](auto &Number) {
    return to_integer(Words.consume_front(), Number, 10);
  };
  if (Words.size() < Shape.size() + 3 || !Take(Nanoseconds) ||
      !Take(Launches) || !all_of(Shape, Take))
    return false;
  const std::string Name = join(Words, " ");
  const auto [Kernel, Variant] = StringRef(Name).split(abi::VariantInfix);
  KernelTime &Sum = Times[stableName(Kernel)];
  Sum.Nanoseconds += Nanoseconds;
  Sum.Launches += Launches;
  Sum.VariantLaunches += Variant.empty() ? 0 : Launches;
  Sum.ByShape[Shape] += Nanoseconds;
  return true;
}

Expected<KernelTimes> timeKernels(RunWith Run) {
  KernelTimes Times;
  if (Error Failure =
          runAndRead(Run, {}, TimesSuffix, [&](ArrayRef<StringRef> Words) {
            return addTimes(Words, Times);
          }))
    return Failure;
  if (Times.empty())
    return failure("the run timed no kernel; check that it launches one, and "
                   "that `warpheat doctor` passes");
  return Times;
}

static bool addRehearsed(ArrayRef<StringRef> Words, Rehearsals &All) {
  if (Words.size() < 3 || Words.size() % 2 == 0)
    return false;
  RehearsedLaunches &Kind = All[Words[1].str()].emplace_back();
  bool Whole = to_integer(Words[0], Kind.Launches, 10) &&
               to_integer(Words[2], Kind.GenericNs, 10);
  for (size_t I = 3; I < Words.size(); I += 2)
    Whole &= to_integer(Words[I + 1], Kind.ByVariant[Words[I].str()], 10);
  return Whole;
}

Expected<Rehearsals> rehearseKernels(RunWith Run, double Seconds) {
  const auto Deadline = static_cast<double>(std::time(nullptr)) + Seconds;
  Rehearsals All;
  if (Error Failure =
          runAndRead(Run, {{abi::RehearseVariable, std::to_string(Deadline)}},
                     RehearsedSuffix, [&](ArrayRef<StringRef> Words) {
                       return addRehearsed(Words, All);
                     }))
    return Failure;
  return All;
}

} // namespace warpheat

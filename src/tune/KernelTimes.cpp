#include "tune/KernelTimes.h"

#include "abi/Rehearsal.h"
#include "profile/NvccNames.h"
#include "profile/Propose.h"
#include "support/Messages.h"
#include "tune/TimerProtocol.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace warpheat {

std::vector<std::string> hotKernelsIn(const KernelTimes &Times) {
  double Total = 0;
  for (const KernelTime &Time : make_second_range(Times))
    Total += static_cast<double>(Time.Nanoseconds);
  std::vector<std::string> Hot;
  // The threshold is lowered, since a kernel's share may be a little larger in
  // another run.
  for (const auto &[Kernel, Time] : Times)
    if (static_cast<double>(Time.Nanoseconds) >= 0.9 * MinKernelShare * Total)
      Hot.push_back(Kernel);
  return Hot;
}

Error readLines(const ScratchFolder &Folder, StringRef Suffix,
                function_ref<bool(StringRef, unsigned)> Parse) {
  Expected<std::vector<std::string>> Files = findFiles(Folder.path(), Suffix);
  if (!Files)
    return Files.takeError();
  for (const auto &[Process, Path] : enumerate(*Files)) {
    Expected<std::string> Text = readFile(Path);
    if (!Text)
      return Text.takeError();
    for (StringRef Rest = *Text; !Rest.empty(); Rest = Rest.split('\n').second)
      if (!Rest.contains('\n') || !Parse(Rest.split('\n').first, Process))
        return failure("{0} was cut short; free some space in TMPDIR", Path);
  }
  return Error::success();
}

static bool addTimes(ArrayRef<StringRef> Words, KernelTimes &Times) {
  uint64_t Nanoseconds = 0;
  uint64_t Launches = 0;
  std::array<int64_t, 6> Shape = {};
  auto ParseNext = [&](auto &Number) {
    return to_integer(Words.consume_front(), Number, 10);
  };
  if (Words.size() < Shape.size() + 3 || !ParseNext(Nanoseconds) ||
      !ParseNext(Launches) || !all_of(Shape, ParseNext))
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
  Expected<ScratchFolder> Folder = ScratchFolder::create();
  if (!Folder)
    return Folder.takeError();
  if (Error Failure = Run({.Job = {.TimesFolder = Folder->path()}}))
    return Failure;
  KernelTimes Times;
  if (Error Failure = readLines(
          *Folder, TimesSuffix, [&](StringRef Line, unsigned /*Process*/) {
            return addTimes(to_vector(split(Line, ' ')), Times);
          }))
    return Failure;
  if (Times.empty())
    return failure("the run timed no kernel; check that it launches one, and "
                   "that `warpheat doctor` passes");
  return Times;
}

} // namespace warpheat

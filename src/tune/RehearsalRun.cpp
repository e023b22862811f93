#include "tune/RehearsalRun.h"

#include "abi/Rehearsal.h"
#include "support/Messages.h"

#include "llvm/ADT/StringExtras.h"

#include <ctime>

using namespace llvm;

namespace warpheat {

static void printKernel(raw_ostream &Plan, const BuiltKernel &Kernel) {
  const KernelEffects &Does = Kernel.Effects;
  for (const auto &[Holds, Fact] :
       {std::pair(!Does.Unrepeatable.empty(), "unrepeatable"),
        {Does.UsesHeap, "heap"},
        {Does.Prints, "prints"},
        {Does.WritesVariables, "writes-variables"},
        {Does.WritesIndirectly, "writes-indirectly"},
        {Does.OrderMatters, "order-matters"}})
    if (Holds)
      Plan << Fact << '\n';
  for (const Field &Next : Kernel.Pointers)
    Plan << formatv("pointer {0} {1}\n", Next.Argument, Next.Offset);
  for (const Field &Next : Kernel.Outputs)
    Plan << formatv("output {0} {1}\n", Next.Argument, Next.Offset);
}

static std::string printPlan(const RehearsalOrder &Order) {
  const auto Now = static_cast<double>(std::time(nullptr) + 1);
  std::string Text;
  raw_string_ostream Plan(Text);
  Plan << formatv("times {0:F3} {1:F3} {2:F3}\n", Now + Order.SecondsToRepeat,
                  Now + Order.SecondsToStop, Order.Backlog);
  for (const auto &[Name, Kernel] : Order.Kernels) {
    Plan << "kernel " << Name << '\n';
    printKernel(Plan, Kernel);
    if (Order.ReadsSettings)
      for (const MemoryField &Next : Kernel.MemoryFields)
        Plan << formatv("setting {0} {1} {2} {3} {4} {5}\n", Next.name(),
                        Next.Variable.empty() ? NoVariable : Next.Variable,
                        Next.Pointer.Argument, Next.Pointer.Offset, Next.Offset,
                        Next.Size);
    if (Order.LeftOut.contains(Name))
      for (const std::string &Variant : Order.LeftOut.at(Name))
        Plan << "leave-out " << Variant << '\n';
    if (Order.Doubtful.contains(Name))
      for (const uint64_t Launch : Order.Doubtful.at(Name))
        Plan << "doubtful " << Launch << '\n';
  }
  return Text;
}

static bool addTimes(StringRef Line, unsigned Process, Timings &All) {
  const SmallVector<StringRef> Words(split(Line, ' '));
  if (Words.size() < 3 || Words.size() % 2 == 0)
    return false;
  LaunchKind &Kind = All[Words[1].str()].emplace_back();
  Kind.Process = Process;
  bool Whole = to_integer(Words[0], Kind.Launches, 10) &&
               to_integer(Words[2], Kind.GenericNs, 10);
  for (size_t I = 3; I < Words.size(); I += 2)
    Whole &= to_integer(Words[I + 1], Kind.ByVariant[Words[I].str()], 10);
  return Whole;
}

static bool addSetting(StringRef Text, std::map<std::string, FieldFacts> &All) {
  const auto [Name, Digits] = Text.rsplit(' ');
  int64_t Value = 0;
  if (!to_integer(Digits, Value, 10))
    return false;
  Range &Seen =
      All.try_emplace(Name.str(), FieldFacts{{Value, Value}, {}, {}, {}})
          .first->second;
  Seen.Min = std::min(Seen.Min, Value);
  Seen.Max = std::max(Seen.Max, Value);
  return true;
}

static bool addCounts(StringRef Text, std::vector<uint64_t> &Sums) {
  const SmallVector<StringRef> Numbers(split(Text, ' '));
  Sums.resize(Numbers.size());
  for (auto [Number, Sum] : zip_equal(Numbers, Sums)) {
    uint64_t Count = 0;
    if (!to_integer(Number, Count, 10))
      return false;
    Sum += Count;
  }
  return true;
}

static bool addComparison(StringRef Line, const RehearsalOrder &Order,
                          RehearsalRun &Found) {
  const SmallVector<std::string> Words(split(Line, '\t'));
  uint64_t Launch = 0;
  if (Words.size() != 4 || !to_integer(Words[2], Launch, 10))
    return false;
  const auto &[Word, Kernel, Rest] = std::tie(Words[0], Words[1], Words[3]);
  if (Word == CountsWord)
    return addCounts(Rest, Found.Counts[Kernel]);
  if (Word == SettingWord)
    return addSetting(Rest, Found.Settings[Kernel]);
  if (const auto [Variant, Count] = StringRef(Rest).rsplit(' ');
      Word == RegistersWord)
    return to_integer(Count, Found.Registers[Kernel][Variant.str()], 10);
  if (Word == SkippedWord) {
    Found.Skipped.emplace(Kernel, Rest);
    if (Order.Doubtful.contains(Kernel) &&
        Order.Doubtful.at(Kernel).contains(Launch))
      Found.Unsettled.insert(Kernel);
    return true;
  }
  // A variant counts as crashed until its process says how it did.
  std::vector<std::string> &Running = Found.Crashed[Kernel];
  if (Word == TryingWord) {
    Running.push_back(Rest);
    return true;
  }
  if (!Running.empty() && Running.back() == Rest)
    Running.pop_back();
  const auto *Known = find(LikenessWords, Word);
  if (Known == std::end(LikenessWords))
    return Word == UnlaunchedWord;
  const auto Result = static_cast<Likeness>(Known - LikenessWords);
  Likeness &Worst = Found.Compared[Kernel][Rest];
  Worst = std::max(Worst, Result);
  if (Result > Likeness::Reordered)
    Found.Doubtful[Kernel].insert(Launch);
  return true;
}

Expected<RehearsalRun> rehearseKernels(RunWith Run,
                                       const RehearsalOrder &Order) {
  Expected<ScratchFolder> Folder = ScratchFolder::create();
  if (!Folder)
    return Folder.takeError();
  if (Error Failure = writeFile(Folder->file(PlanFile), printPlan(Order)))
    return Failure;
  const RunJob Job = {.TimesFolder = Folder->path(), .Rehearses = true};
  RehearsalRun Found = {.Failure = toString(Run({Job}))};
  if (Error Failure =
          joinErrors(readLines(*Folder, RehearsedSuffix,
                               [&](StringRef Line, unsigned Process) {
                                 return addTimes(Line, Process, Found.Times);
                               }),
                     readLines(*Folder, ComparedSuffix,
                               [&](StringRef Line, unsigned /*Process*/) {
                                 return addComparison(Line, Order, Found);
                               })))
    return Failure;
  std::erase_if(Found.Crashed,
                [](const auto &Kernel) { return Kernel.second.empty(); });
  return Found;
}

} // namespace warpheat

#include "tune/RehearsalRun.h"

#include "abi/Rehearsal.h"
#include "support/Messages.h"

#include "llvm/ADT/StringExtras.h"

#include <ctime>

using namespace llvm;

namespace warpheat {

static void printKernel(raw_ostream &Plan, const BuiltKernel &Kernel) {
  const KernelEffects &Effects = Kernel.Effects;
  for (const auto &[Holds, Fact] :
       {std::pair(!Effects.Unrepeatable.empty(), "unrepeatable"),
        {Effects.UsesHeap, "heap"},
        {Effects.Prints, "prints"},
        {Effects.WritesVariables, "writes-variables"},
        {Effects.WritesIndirectly, "writes-indirectly"},
        {Effects.OrderMatters, "order-matters"}})
    if (Holds)
      Plan << Fact << '\n';
  for (const Field &Pointer : Kernel.Pointers)
    Plan << formatv("pointer {0} {1}\n", Pointer.Argument, Pointer.Offset);
  for (const Field &Pointer : Kernel.Outputs)
    Plan << formatv("output {0} {1}\n", Pointer.Argument, Pointer.Offset);
}

static std::string printPlan(const RehearsalRequest &Request) {
  const auto Now = static_cast<double>(std::time(nullptr) + 1);
  std::string Text;
  raw_string_ostream Plan(Text);
  Plan << formatv("times {0:F3} {1:F3} {2:F3}\n", Now + Request.SecondsToRepeat,
                  Now + Request.SecondsToStop, Request.Backlog);
  for (const auto &[Name, Kernel] : Request.Kernels) {
    Plan << "kernel " << Name << '\n';
    printKernel(Plan, Kernel);
    if (Request.ReadsSettings)
      for (const MemoryField &Setting : Kernel.MemoryFields)
        Plan << formatv("setting {0} {1} {2} {3} {4} {5}\n", Setting.name(),
                        Setting.Variable.empty() ? NoVariable
                                                 : Setting.Variable,
                        Setting.Pointer.Argument, Setting.Pointer.Offset,
                        Setting.Offset, Setting.Size);
    if (Request.LeftOut.contains(Name))
      for (const std::string &Variant : Request.LeftOut.at(Name))
        Plan << "leave-out " << Variant << '\n';
    if (Request.Differed.contains(Name))
      for (const uint64_t Launch : Request.Differed.at(Name))
        Plan << "differed " << Launch << '\n';
  }
  return Text;
}

static bool addTimes(StringRef Line, unsigned Process, Timings &Times) {
  const SmallVector<StringRef> Words(split(Line, ' '));
  if (Words.size() < 3 || Words.size() % 2 == 0)
    return false;
  LaunchKind &Kind = Times[Words[1].str()].emplace_back();
  Kind.Process = Process;
  bool IsValid = to_integer(Words[0], Kind.Launches, 10) &&
                 to_integer(Words[2], Kind.GenericNs, 10);
  for (size_t I = 3; I < Words.size(); I += 2)
    IsValid &= to_integer(Words[I + 1], Kind.ByVariant[Words[I].str()], 10);
  return IsValid;
}

static bool addSetting(StringRef Text,
                       std::map<std::string, FieldFacts> &Settings) {
  const auto [Name, Digits] = Text.rsplit(' ');
  int64_t Value = 0;
  if (!to_integer(Digits, Value, 10))
    return false;
  Range &Seen =
      Settings.try_emplace(Name.str(), FieldFacts{{Value, Value}, {}, {}, {}})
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

static bool addComparison(StringRef Line, const RehearsalRequest &Request,
                          RehearsalRun &Results) {
  const SmallVector<std::string> Words(split(Line, '\t'));
  uint64_t Launch = 0;
  if (Words.size() != 4 || !to_integer(Words[2], Launch, 10))
    return false;
  const auto &[Word, Kernel, Rest] = std::tie(Words[0], Words[1], Words[3]);
  if (Word == CountsWord)
    return addCounts(Rest, Results.Counts[Kernel]);
  if (Word == SettingWord)
    return addSetting(Rest, Results.Settings[Kernel]);
  if (const auto [Variant, Count] = StringRef(Rest).rsplit(' ');
      Word == RegistersWord)
    return to_integer(Count, Results.Registers[Kernel][Variant.str()], 10);
  if (Word == SkippedWord) {
    Results.Skipped.emplace(Kernel, Rest);
    if (Request.Differed.contains(Kernel) &&
        Request.Differed.at(Kernel).contains(Launch))
      Results.Unsettled.insert(Kernel);
    return true;
  }
  // A variant counts as crashed until its process reports its result.
  std::vector<std::string> &InProgress = Results.Crashed[Kernel];
  if (Word == TryingWord) {
    InProgress.push_back(Rest);
    return true;
  }
  if (!InProgress.empty() && InProgress.back() == Rest)
    InProgress.pop_back();
  const auto *Match = find(AgreementWords, Word);
  if (Match == std::end(AgreementWords))
    return Word == UnlaunchedWord;
  const auto Result = static_cast<Agreement>(Match - AgreementWords);
  Agreement &Worst = Results.Compared[Kernel][Rest];
  Worst = std::max(Worst, Result);
  if (Result > Agreement::Reordered)
    Results.Differed[Kernel].insert(Launch);
  return true;
}

Expected<RehearsalRun> rehearseKernels(RunWith Run,
                                       const RehearsalRequest &Request) {
  Expected<ScratchFolder> Folder = ScratchFolder::create();
  if (!Folder)
    return Folder.takeError();
  if (Error Failure = writeFile(Folder->file(PlanFile), printPlan(Request)))
    return Failure;
  const RunJob Job = {.TimesFolder = Folder->path(), .Rehearses = true};
  RehearsalRun Results = {.Failure = toString(Run({Job}))};
  if (Error Failure =
          joinErrors(readLines(*Folder, RehearsedSuffix,
                               [&](StringRef Line, unsigned Process) {
                                 return addTimes(Line, Process, Results.Times);
                               }),
                     readLines(*Folder, ComparedSuffix,
                               [&](StringRef Line, unsigned /*Process*/) {
                                 return addComparison(Line, Request, Results);
                               })))
    return Failure;
  std::erase_if(Results.Crashed,
                [](const auto &Kernel) { return Kernel.second.empty(); });
  return Results;
}

} // namespace warpheat

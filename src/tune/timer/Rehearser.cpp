// A run for each candidate would be dozens of runs, and a wrong candidate would
// leave its results in the user's files. A *rehearsal* needs one run, whose
// results are the generic kernels'. It stops before a launch, saves the GPU's
// memory, and makes that launch with each candidate in turn, restoring
// memory after each. All see the same input, so their times and results can
// be compared, and the program goes on as if nothing had happened.
//
// Only some launches are sampled, ever more rarely, and each sample stands for
// the launches up to the next.

#include "tune/timer/Rehearser.h"

#include "tune/timer/Settings.h"
#include "tune/timer/Totals.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>

namespace warpheat {

/// A short kernel is replayed several times, since its first run is slowed by
/// fetching its code.
static constexpr unsigned MaxReplays = 3;
static constexpr uint64_t LongEnoughNs = 1000000;
/// A data race or an atomic may need several runs to give a different result.
static constexpr size_t RunsToSeeVariation = 4;
/// The gaps between the samples of a kind of launch double until they have cost
/// this much time. Then they grow by the larger factor.
static constexpr double CheapSeconds = 0.1;
static constexpr uint64_t CostlyGapFactor = 32;

static bool isReference(const abi::Variant *Variant) {
  return std::string_view(Variant->Name) == abi::ReferenceName;
}

/// Returns true if an earlier sample, whose first time is the generic kernel's,
/// found the candidate at \p Index far slower. Such candidates take most of a
/// rehearsal's time. A short launch is no evidence, since a later one may have
/// more work.
static bool isFarSlower(const std::vector<uint64_t> &Times, size_t Index) {
  constexpr uint64_t MinReliableNs = 100000;
  return Index < Times.size() && Times[0] >= MinReliableNs &&
         2 * Times[Index] >= 3 * Times[0];
}

namespace {

/// Tries variants on one launch.
class LaunchComparer {
public:
  /// \p Reference is the generic kernel's twin, or null for the kernel itself.
  LaunchComparer(Replays &Launch, const abi::Variant *Reference, bool IsTimed,
                 bool OrderMatters)
      : Launch(Launch), Reference(Reference), IsTimed(IsTimed),
        OrderMatters(OrderMatters) {
    if (!Reference)
      Expected.push_back(Launch.first().Memory);
  }

  /// Returns the generic kernel's fastest time, or zero if it cannot be
  /// launched.
  uint64_t runGeneric() {
    return replay(Reference, [&](MemoryState &Memory) {
      Expected.push_back(std::move(Memory));
    });
  }

  /// Returns the variant's fastest time, or zero if it cannot be launched. Sets
  /// \p Worst to its worst result, unless nothing could be compared.
  uint64_t runVariant(const abi::Variant &Tried,
                      std::optional<Agreement> &Worst) {
    return replay(&Tried, [&](const MemoryState &Memory) {
      for (size_t Runs = Expected.size();
           Runs < RunsToSeeVariation &&
           std::ranges::find(Expected, Memory) == Expected.end();
           ++Runs)
        if (std::optional<Replays::Outcome> Again = Launch.run(Reference))
          Expected.push_back(std::move(Again->Memory));
      if (!Expected.empty())
        Worst = std::max(Worst.value_or(Agreement::Same),
                         compare(Memory, Expected, OrderMatters));
    });
  }

private:
  uint64_t replay(const abi::Variant *Tried, const auto &Inspect) {
    uint64_t Fastest = UINT64_MAX;
    uint64_t Spent = 0;
    for (unsigned I = 0; I < (IsTimed ? MaxReplays : 1) && Spent < LongEnoughNs;
         ++I) {
      std::optional<Replays::Outcome> Replayed = Launch.run(Tried);
      if (!Replayed)
        return 0;
      Fastest = std::min(Fastest, Replayed->Nanoseconds);
      Spent += Replayed->Nanoseconds;
      Inspect(Replayed->Memory);
    }
    return Fastest;
  }

  Replays &Launch;
  const abi::Variant *Reference;
  const bool IsTimed;
  const bool OrderMatters;
  std::vector<MemoryState> Expected;
};

} // namespace

static Plan readPlan() {
  const char *Folder = runJob().TimesFolder;
  std::ifstream File(std::string(Folder ? Folder : "") + "/" + PlanFile);
  return Plan::read(File);
}

Rehearser::Rehearser(ReplayBackend &Gpu)
    : Rehearser(Gpu, readPlan(), [](const std::string &Line) {
        saveForTuner(ComparedSuffix, Line);
      }) {}

void Rehearser::note(const abi::Rehearsal &Launch, const char *Word,
                     const std::string &Rest) {
  Write(std::string(Word) + "\t" + Launch.Of->Symbol + "\t" +
        std::to_string(Histories[Launch.Of->Symbol].Launches) + "\t" + Rest +
        "\n");
}

void Rehearser::noteSettings(const abi::Rehearsal &Launch,
                             const KernelPlan &Kernel) {
  History &KernelHistory = Histories[Launch.Of->Symbol];
  if (Kernel.Settings.empty() ||
      KernelHistory.Launches != KernelHistory.NextReading)
    return;
  const auto Values =
      readSettings(Gpu, Launch, Kernel.Settings, Seconds(RunPlan.Backlog));
  // Gaps that doubled would miss a value that alternates.
  KernelHistory.NextReading =
      Values ? KernelHistory.Launches + 1 + (KernelHistory.Launches / 2) : 0;
  if (Values)
    for (const auto &[Name, Value] : *Values)
      note(Launch, SettingWord, Name + " " + std::to_string(Value));
}

/// Returns the counting candidate's counts, or none if they cannot be read.
static std::vector<uint64_t> readCounts(ReplayBackend &Gpu, uint64_t Address) {
  auto Read = [&](uint64_t *To, uint64_t From, uint64_t Count) {
    return Gpu.read(reinterpret_cast<char *>(To),
                    {From, Count * sizeof(uint64_t), Region::OnlyKernels});
  };
  uint64_t Size = 0;
  if (Address == 0 || !Read(&Size, Address, 1))
    return {};
  std::vector<uint64_t> Counts(Size);
  if (!Read(Counts.data(), Address + sizeof(Size), Size))
    return {};
  return Counts;
}

void Rehearser::noteCounts(const abi::Rehearsal &Launch,
                           const abi::Variant &Counting, Replays &Replayer) {
  const std::string Symbol = std::string(Counting.Symbol) + abi::CountsSuffix;
  const uint64_t Address =
      Launch.FindVariable(*Launch.Of, &Counting, Symbol.c_str());
  // The counters may or may not be among the memory that is restored.
  const std::vector<uint64_t> Before = readCounts(Gpu, Address);
  if (Before.empty())
    return;
  std::vector<uint64_t> After;
  note(Launch, TryingWord, Counting.Name);
  Replayer.run(&Counting, [&] { After = readCounts(Gpu, Address); });
  note(Launch, UnlaunchedWord, Counting.Name);
  std::string Text;
  for (size_t I = 0; I < After.size(); ++I)
    Text += (I == 0 ? "" : " ") + std::to_string(After[I] - Before[I]);
  if (!Text.empty())
    note(Launch, CountsWord, Text);
}

void Rehearser::prepare(const abi::Rehearsal &Launch,
                        const abi::Variant &Tried) {
  if (Launch.Ready)
    Launch.Ready(Launch, Tried);
  if (Launch.CountRegisters && Described.insert(&Tried).second)
    note(Launch, RegistersWord,
         Tried.Name +
             (" " + std::to_string(Launch.CountRegisters(*Launch.Of, Tried))));
}

bool Rehearser::sample(const abi::Rehearsal &Launch, const KernelPlan &Kernel,
                       const std::vector<const abi::Variant *> &Admitted,
                       Kind &ThisKind) {
  const auto Twin = std::ranges::find_if(Admitted, isReference);
  const abi::Variant *Reference = Twin == Admitted.end() ? nullptr : *Twin;
  const bool IsTimed = Gpu.hasClock() && !Reference;
  if (!IsTimed && Admitted.size() == (Reference ? 1 : 0))
    return false;

  for (const abi::Variant *Tried : Admitted)
    prepare(Launch, *Tried);
  Replays Replayer(Gpu, Launch, Histories[Launch.Of->Symbol].Written);
  if (const char *Obstacle = Replayer.begin(RunPlan, Kernel)) {
    note(Launch, SkippedWord, Obstacle);
    return Replayer.hasLaunched();
  }
  LaunchComparer Comparer(Replayer, Reference, IsTimed, Kernel.OrderMatters);
  std::vector<uint64_t> Times = {Replayer.first().Nanoseconds};
  for (const abi::Variant *Tried : Admitted) {
    if (Gpu.seconds() > RunPlan.StopAt)
      return false;
    if (Tried == Reference)
      continue;
    if (std::string_view(Tried->Name) == abi::CountingName) {
      noteCounts(Launch, *Tried, Replayer);
      Times.push_back(0);
      continue;
    }
    if (IsTimed && isFarSlower(ThisKind.Latest, Times.size())) {
      Times.push_back(
          Times[0] *
          (ThisKind.Latest[Times.size()] * 100 / ThisKind.Latest[0]) / 100);
      continue;
    }
    note(Launch, TryingWord, Tried->Name);
    std::optional<Agreement> Worst;
    Times.push_back(Comparer.runVariant(*Tried, Worst));
    if (!Replayer.showsWork() && Worst == Agreement::Same)
      Worst.reset();
    note(Launch,
         Worst ? AgreementWords[static_cast<size_t>(*Worst)] : UnlaunchedWord,
         Tried->Name);
  }
  ThisKind.HasSample |= Replayer.showsWork();
  if (!Replayer.showsWork())
    note(Launch, SkippedWord, "it changed no memory");
  if (!IsTimed)
    return false;
  // The first run also paid for moving pages, and for waking the GPU.
  Times[0] = std::min(Times[0], Comparer.runGeneric());
  // A variant that cannot be launched gets the generic kernel's time.
  std::ranges::replace(Times, 0, uint64_t{Times[0]});
  if (Times[0] != 0)
    ThisKind.Latest = std::move(Times);
  return false;
}

bool Rehearser::noteLaunch(const abi::Rehearsal &Launch) {
  const std::scoped_lock Held(Lock);
  const KernelPlan &Kernel = RunPlan.Kernels[Launch.Of->Symbol];
  const uint64_t Number = ++Histories[Launch.Of->Symbol].Launches;
  noteSettings(Launch, Kernel);
  if (Kernel.Unrepeatable)
    return false;
  std::vector<std::string> Names = {Launch.Of->Symbol};
  std::vector<const abi::Variant *> Admitted;
  for (abi::Variant &Variant :
       std::span(Launch.Of->Variants, Launch.Of->NumVariants))
    if (!Kernel.LeftOut.contains(Variant.Name) &&
        Launch.Takes(Launch, Variant)) {
      Names.emplace_back(Variant.Name);
      Admitted.push_back(&Variant);
    }

  Kind &ThisKind = Kinds[std::move(Names)];
  const double Start = Gpu.seconds();
  bool Launched = false;
  const bool IsDue =
      ++ThisKind.Launches == ThisKind.NextSample &&
      Start <= (ThisKind.HasSample ? RunPlan.RepeatUntil : RunPlan.StopAt);
  if (Kernel.Differed.contains(Number) || IsDue)
    Launched = sample(Launch, Kernel, Admitted, ThisKind);
  ThisKind.SecondsSpent += Gpu.seconds() - Start;
  if (IsDue)
    ThisKind.NextSample *=
        ThisKind.SecondsSpent < CheapSeconds || !ThisKind.HasSample
            ? 2
            : CostlyGapFactor;
  ThisKind.Totals.resize(ThisKind.Latest.size());
  std::ranges::transform(ThisKind.Totals, ThisKind.Latest,
                         ThisKind.Totals.begin(), std::plus());
  return Launched;
}

std::string Rehearser::report() {
  const std::scoped_lock Held(Lock);
  std::string Text;
  for (const auto &[Names, ThisKind] : Kinds) {
    Text += std::to_string(ThisKind.Launches);
    for (size_t I = 0; I < Names.size(); ++I)
      Text += " " + Names[I] + " " +
              std::to_string(ThisKind.Totals.empty() ? 0 : ThisKind.Totals[I]);
    Text += "\n";
  }
  return Text;
}

} // namespace warpheat

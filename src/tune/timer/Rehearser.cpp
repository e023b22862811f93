// A run for each candidate would be dozens of runs, and a wrong candidate would
// leave its results in the user's files. A *rehearsal* needs one run, whose
// results are the generic kernels'. It stops before a launch, saves the GPU's
// memory, and makes that launch with each candidate in turn, putting memory
// back after each. All see the same input, so their times and their results can
// be compared, and the program goes on as if nothing had happened.
//
// Only some launches are sampled, ever more rarely, and each stands for those
// up to the next.

#include "tune/timer/Rehearser.h"

#include "tune/timer/Settings.h"
#include "tune/timer/Totals.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>

namespace warpheat {

/// A short kernel's first run is slowed by fetching its code.
static constexpr unsigned MaxReplays = 3;
static constexpr uint64_t LongEnoughNs = 1000000;
/// A race or an atomic may take several runs to come out another way.
static constexpr size_t RunsToSeeVariation = 4;
/// Of each kind of launch. Until then the gaps between samples double.
static constexpr double CheapSeconds = 0.1;
static constexpr uint64_t CostlyGapFactor = 32;

static bool isReference(const abi::Variant *Variant) {
  return std::string_view(Variant->Name) == abi::ReferenceName;
}

/// True if an earlier sample, whose first time is the generic kernel's, found
/// that candidate far slower. Such candidates take most of a rehearsal's time.
/// A short launch says too little, since a later one may have more work.
static bool isHopeless(const std::vector<uint64_t> &Times, size_t Index) {
  constexpr uint64_t TellingNs = 100000;
  return Index < Times.size() && Times[0] >= TellingNs &&
         2 * Times[Index] >= 3 * Times[0];
}

namespace {

/// Tries variants on one launch.
class Contest {
public:
  /// \p Reference is the generic kernel's twin, or null for the kernel itself.
  Contest(Replays &Launch, const abi::Variant *Reference, bool IsTimed,
          bool OrderMatters)
      : Launch(Launch), Reference(Reference), IsTimed(IsTimed),
        OrderMatters(OrderMatters) {
    if (!Reference)
      Expected.push_back(Launch.first().Left);
  }

  /// Returns its fastest time, or zero if it cannot be launched.
  uint64_t runGeneric() {
    return replay(Reference,
                  [&](Result &Left) { Expected.push_back(std::move(Left)); });
  }

  /// Leaves \p Worst empty if nothing could be compared.
  uint64_t runVariant(const abi::Variant &Tried,
                      std::optional<Likeness> &Worst) {
    return replay(&Tried, [&](const Result &Left) {
      for (size_t Runs = Expected.size();
           Runs < RunsToSeeVariation &&
           std::ranges::find(Expected, Left) == Expected.end();
           ++Runs)
        if (std::optional<Replays::Outcome> Again = Launch.run(Reference))
          Expected.push_back(std::move(Again->Left));
      if (!Expected.empty())
        Worst = std::max(Worst.value_or(Likeness::Same),
                         compare(Left, Expected, OrderMatters));
    });
  }

private:
  uint64_t replay(const abi::Variant *Tried, const auto &Inspect) {
    uint64_t Fastest = UINT64_MAX;
    uint64_t Spent = 0;
    for (unsigned I = 0; I < (IsTimed ? MaxReplays : 1) && Spent < LongEnoughNs;
         ++I) {
      std::optional<Replays::Outcome> Ran = Launch.run(Tried);
      if (!Ran)
        return 0;
      Fastest = std::min(Fastest, Ran->Nanoseconds);
      Spent += Ran->Nanoseconds;
      Inspect(Ran->Left);
    }
    return Fastest;
  }

  Replays &Launch;
  const abi::Variant *Reference;
  const bool IsTimed;
  const bool OrderMatters;
  std::vector<Result> Expected;
};

} // namespace

static Plan readPlan() {
  const char *Folder = runJob().TimesFolder;
  std::ifstream File(std::string(Folder ? Folder : "") + "/" + PlanFile);
  return Plan::read(File);
}

Rehearser::Rehearser(Stage &Gpu)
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
  History &Past = Histories[Launch.Of->Symbol];
  if (Kernel.Settings.empty() || Past.Launches != Past.NextReading)
    return;
  const auto Values =
      readSettings(Gpu, Launch, Kernel.Settings, Patience(Asked.Backlog));
  // Gaps that doubled would miss a value that alternates.
  Past.NextReading = Values ? Past.Launches + 1 + (Past.Launches / 2) : 0;
  if (Values)
    for (const auto &[Name, Value] : *Values)
      note(Launch, SettingWord, Name + " " + std::to_string(Value));
}

/// Returns nothing if they cannot be read.
static std::vector<uint64_t> readCounts(Stage &Gpu, uint64_t Address) {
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
                           const abi::Variant &Counting, Replays &Repeated) {
  const std::string Symbol = std::string(Counting.Symbol) + abi::CountsSuffix;
  const uint64_t Address =
      Launch.FindVariable(*Launch.Of, &Counting, Symbol.c_str());
  // The counters may or may not be among the memory that is put back.
  const std::vector<uint64_t> Before = readCounts(Gpu, Address);
  if (Before.empty())
    return;
  std::vector<uint64_t> After;
  note(Launch, TryingWord, Counting.Name);
  Repeated.run(&Counting, [&] { After = readCounts(Gpu, Address); });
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
                       const std::vector<const abi::Variant *> &Entrants,
                       Kind &Own) {
  const auto Twin = std::ranges::find_if(Entrants, isReference);
  const abi::Variant *Reference = Twin == Entrants.end() ? nullptr : *Twin;
  const bool IsTimed = Gpu.hasClock() && !Reference;
  if (!IsTimed && Entrants.size() == (Reference ? 1 : 0))
    return false;

  for (const abi::Variant *Tried : Entrants)
    prepare(Launch, *Tried);
  Replays Repeated(Gpu, Launch, Histories[Launch.Of->Symbol].Written);
  if (const char *Obstacle = Repeated.begin(Asked, Kernel)) {
    note(Launch, SkippedWord, Obstacle);
    return Repeated.hasLaunched();
  }
  Contest Field(Repeated, Reference, IsTimed, Kernel.OrderMatters);
  std::vector<uint64_t> Times = {Repeated.first().Nanoseconds};
  for (const abi::Variant *Tried : Entrants) {
    if (Gpu.seconds() > Asked.StopAt)
      return false;
    if (Tried == Reference)
      continue;
    if (std::string_view(Tried->Name) == abi::CountingName) {
      noteCounts(Launch, *Tried, Repeated);
      Times.push_back(0);
      continue;
    }
    if (IsTimed && isHopeless(Own.Latest, Times.size())) {
      Times.push_back(Times[0] *
                      (Own.Latest[Times.size()] * 100 / Own.Latest[0]) / 100);
      continue;
    }
    note(Launch, TryingWord, Tried->Name);
    std::optional<Likeness> Found;
    Times.push_back(Field.runVariant(*Tried, Found));
    if (!Repeated.showsWork() && Found == Likeness::Same)
      Found.reset();
    note(Launch,
         Found ? LikenessWords[static_cast<size_t>(*Found)] : UnlaunchedWord,
         Tried->Name);
  }
  Own.HasSample |= Repeated.showsWork();
  if (!Repeated.showsWork())
    note(Launch, SkippedWord, "it changed no memory");
  if (!IsTimed)
    return false;
  // The first run also paid for moving pages, and for waking the GPU.
  Times[0] = std::min(Times[0], Field.runGeneric());
  // A variant that cannot be launched leaves it to the generic kernel.
  std::ranges::replace(Times, 0, uint64_t{Times[0]});
  if (Times[0] != 0)
    Own.Latest = std::move(Times);
  return false;
}

bool Rehearser::noteLaunch(const abi::Rehearsal &Launch) {
  const std::scoped_lock Held(Lock);
  const KernelPlan &Kernel = Asked.Kernels[Launch.Of->Symbol];
  const uint64_t Number = ++Histories[Launch.Of->Symbol].Launches;
  noteSettings(Launch, Kernel);
  if (Kernel.Unrepeatable)
    return false;
  std::vector<std::string> Names = {Launch.Of->Symbol};
  std::vector<const abi::Variant *> Entrants;
  for (abi::Variant &Each :
       std::span(Launch.Of->Variants, Launch.Of->NumVariants))
    if (!Kernel.LeftOut.contains(Each.Name) && Launch.Takes(Launch, Each)) {
      Names.emplace_back(Each.Name);
      Entrants.push_back(&Each);
    }

  Kind &Own = Kinds[std::move(Names)];
  const double Start = Gpu.seconds();
  bool Launched = false;
  const bool IsDue =
      ++Own.Launches == Own.NextSample &&
      Start <= (Own.HasSample ? Asked.RepeatUntil : Asked.StopAt);
  if (Kernel.Doubtful.contains(Number) || IsDue)
    Launched = sample(Launch, Kernel, Entrants, Own);
  Own.SecondsSpent += Gpu.seconds() - Start;
  if (IsDue)
    Own.NextSample *=
        Own.SecondsSpent < CheapSeconds || !Own.HasSample ? 2 : CostlyGapFactor;
  Own.Totals.resize(Own.Latest.size());
  std::ranges::transform(Own.Totals, Own.Latest, Own.Totals.begin(),
                         std::plus());
  return Launched;
}

std::string Rehearser::report() {
  const std::scoped_lock Held(Lock);
  std::string Text;
  for (const auto &[Names, Own] : Kinds) {
    Text += std::to_string(Own.Launches);
    for (size_t I = 0; I < Names.size(); ++I)
      Text += " " + Names[I] + " " +
              std::to_string(Own.Totals.empty() ? 0 : Own.Totals[I]);
    Text += "\n";
  }
  return Text;
}

} // namespace warpheat

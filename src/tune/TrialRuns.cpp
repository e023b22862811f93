// Kernels are timed apart, so one run tries a candidate of every kernel, and
// the number of runs does not grow with the number of kernels. The best of many
// single runs is partly luck, so the best few of each tier are run again.
//
// A run gives only a kernel's total. What a candidate gains is shared out among
// the classes of launches that its guard admits.

#include "tune/TrialRuns.h"

using namespace llvm;

namespace warpheat {

static constexpr size_t FinalistsPerTier = 2;
static constexpr size_t RunsPerFinalist = 3;
static constexpr unsigned TrialsPerGenericRun = 8;
/// Left for the finalists, out of a budget that is too short for all.
static constexpr uint64_t RunsForFinalists = 10;

/// A failure is traced to its kernel by halving.
void TrialRuns::run(const Selection &Tried) {
  if (Bed.RunsLeft() == 0)
    return;
  Expected<KernelTimes> Times = Bed.Run(Tried);
  if (Times) {
    for (const auto &[Kernel, Names] : Tried)
      Runs[Kernel][Names.front()].push_back(*Times);
    return;
  }
  const std::string Failure = toString(Times.takeError());
  if (Tried.size() == 1)
    return drop(Tried, Failure, Found);
  const auto Middle = std::next(Tried.begin(), std::ssize(Tried) / 2);
  run({Tried.begin(), Middle});
  run({Middle, Tried.end()});
}

Error TrialRuns::runEach(const Selection &Names, uint64_t Reserved) {
  for (unsigned Turn = 0; Bed.RunsLeft() > Reserved + 1; ++Turn) {
    Selection Tried;
    for (const auto &[Kernel, Queue] : Names)
      if (Turn < Queue.size())
        Tried[Kernel] = {Queue[Turn]};
    if (Tried.empty())
      break;
    if (Turn % TrialsPerGenericRun == 0)
      if (Error Failure = Bed.Run({}).moveInto(Generic.emplace_back()))
        return Failure;
    run(Tried);
  }
  return Error::success();
}

/// Returns the best few of each tier, unless they have had that many runs.
Selection TrialRuns::finalists(const Selection &Names, size_t NumRuns) {
  Selection Best;
  for (const auto &[Kernel, All] : Names) {
    std::map<StringRef, std::multimap<double, std::string, std::greater<>>>
        ByTier;
    for (const std::string &Name : All)
      if (const auto &Made = Runs[Kernel][Name];
          !Made.empty() && Found[Kernel][Name].Outcome != Verdict::Dropped)
        if (const double Speedup = marginOf(Kernel, Generic, Made).speedup();
            Speedup >= MinSpeedup)
          ByTier[tierOf(Name)].emplace(Speedup, Name);
    for (const auto &Ranked : make_second_range(ByTier))
      for (const auto &[Place, Next] : enumerate(make_second_range(Ranked)))
        if (Place < FinalistsPerTier && Runs[Kernel][Next].size() < NumRuns)
          Best[Kernel].push_back(Next);
  }
  return Best;
}

/// Goes by the values alone, and so may admit more than the guard does.
static bool admits(const Candidate &Tried, const LaunchClass &Class) {
  return all_of(Tried.Values, [&](const auto &Assumed) {
    const auto &[Name, Wanted] = Assumed;
    const auto Seen = Class.Fields.find(Name);
    return Seen == Class.Fields.end() ||
           (Wanted.Min <= Seen->second.Min && Seen->second.Max <= Wanted.Max &&
            Wanted.Multiple <= Seen->second.Multiple);
  });
}

std::vector<LaunchKind> TrialRuns::kindsOf(const std::string &Kernel,
                                           ArrayRef<std::string> Names) {
  const std::vector<LaunchClass> &Classes = Facts.at(Kernel);
  // Without the one, a class that was not timed would not count as a kind.
  auto WeightOf = [](const LaunchClass &Class) {
    return static_cast<double>(Class.Nanoseconds + 1);
  };
  const double NsPerWeight =
      static_cast<double>(marginOf(Kernel, Generic, Generic).BeforeNs) /
      sum_of(map_range(Classes, WeightOf));
  std::vector<LaunchKind> Kinds;
  Kinds.reserve(Classes.size());
  for (const LaunchClass &Class : Classes)
    Kinds.push_back({.Launches = Class.Launches,
                     .GenericNs = std::max<uint64_t>(
                         std::llround(WeightOf(Class) * NsPerWeight), 1)});

  for (const std::string &Name : Names) {
    const Margin Measured = marginOf(Kernel, Generic, Runs[Kernel][Name]);
    if (Measured.VariantLaunches == 0)
      continue;
    const Candidate &Tried = *findCandidate(Proposed.at(Kernel), Name);
    SmallVector<LaunchKind *> Taken;
    for (auto [Class, Kind] : zip_equal(Classes, Kinds))
      if (admits(Tried, Class))
        Taken.push_back(&Kind);
    if (Taken.empty())
      append_range(Taken, make_pointer_range(Kinds));
    double TakenNs = 0;
    for (const LaunchKind *Kind : Taken)
      TakenNs += static_cast<double>(Kind->GenericNs);
    const double Gain = static_cast<double>(Measured.BeforeNs) -
                        static_cast<double>(Measured.AfterNs);
    for (LaunchKind *Kind : Taken)
      Kind->ByVariant[Name] =
          std::max<int64_t>(std::llround(static_cast<double>(Kind->GenericNs) *
                                         (1 - (Gain / TakenNs))),
                            1);
  }
  return Kinds;
}

Expected<Timings> TrialRuns::time(Selection &Names) {
  Selection New;
  for (const auto &[Kernel, All] : Names)
    for (const std::string &Name : All)
      if (Runs[Kernel][Name].empty())
        New[Kernel].push_back(Name);
  if (Error Failure =
          runEach(New, std::min(RunsForFinalists, Bed.RunsLeft() / 3)))
    return Failure;
  for (size_t NumRuns = 2; NumRuns <= RunsPerFinalist; ++NumRuns)
    if (Error Failure = runEach(finalists(Names, NumRuns), 0))
      return Failure;

  Timings Measured;
  for (auto &[Kernel, All] : Names) {
    erase_if(All, [&](const std::string &Name) {
      Verdict &Fate = Found[Kernel][Name];
      if (Fate.Outcome != Verdict::Dropped && Runs[Kernel][Name].empty())
        Fate = {.Outcome = Verdict::Untimed, .Reason = "the budget ran out"};
      return Fate.Outcome == Verdict::Dropped || Runs[Kernel][Name].empty();
    });
    if (!All.empty())
      Measured[Kernel] = kindsOf(Kernel, All);
  }
  return Measured;
}

} // namespace warpheat

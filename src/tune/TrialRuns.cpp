// Kernels are timed separately, so one run tries a candidate of every kernel,
// and the number of runs does not grow with the number of kernels. The best of
// many single runs is partly luck, so the best few of each tier are run again.
//
// A run gives only a kernel's total. A candidate's gain is distributed among
// the classes of launches that its guard admits.

#include "tune/TrialRuns.h"

using namespace llvm;

namespace warpheat {

static constexpr size_t FinalistsPerTier = 2;
static constexpr size_t RunsPerFinalist = 3;
static constexpr unsigned TrialsPerGenericRun = 8;
/// The runs to reserve for the finalists, if the budget is too short for all
/// candidates.
static constexpr uint64_t RunsForFinalists = 10;

/// Times one run with \p Tried. If it fails, bisects to find the kernel at
/// fault.
void TrialRuns::run(const Selection &Tried) {
  if (Runner.RunsLeft() == 0)
    return;
  Expected<KernelTimes> Times = Runner.Run(Tried);
  if (Times) {
    for (const auto &[Kernel, Names] : Tried)
      Runs[Kernel][Names.front()].push_back(*Times);
    return;
  }
  const std::string Failure = toString(Times.takeError());
  if (Tried.size() == 1)
    return drop(Tried, Failure, AllVerdicts);
  const auto Middle = std::next(Tried.begin(), std::ssize(Tried) / 2);
  run({Tried.begin(), Middle});
  run({Middle, Tried.end()});
}

Error TrialRuns::runEach(const Selection &Names, uint64_t Reserved) {
  for (unsigned Index = 0; Runner.RunsLeft() > Reserved + 1; ++Index) {
    Selection Tried;
    for (const auto &[Kernel, Queue] : Names)
      if (Index < Queue.size())
        Tried[Kernel] = {Queue[Index]};
    if (Tried.empty())
      break;
    if (Index % TrialsPerGenericRun == 0)
      if (Error Failure = Runner.Run({}).moveInto(Generic.emplace_back()))
        return Failure;
    run(Tried);
  }
  return Error::success();
}

/// Returns the best few of each tier, except those that have had \p NumRuns
/// runs.
Selection TrialRuns::finalists(const Selection &Names, size_t NumRuns) {
  Selection Best;
  for (const auto &[Kernel, KernelNames] : Names) {
    std::map<StringRef, std::multimap<double, std::string, std::greater<>>>
        ByTier;
    for (const std::string &Name : KernelNames)
      if (const auto &Times = Runs[Kernel][Name];
          !Times.empty() &&
          AllVerdicts[Kernel][Name].Outcome != Verdict::Dropped)
        if (const double Speedup =
                compareTimes(Kernel, Generic, Times).speedup();
            Speedup >= MinSpeedup)
          ByTier[tierOf(Name)].emplace(Speedup, Name);
    for (const auto &Ranked : make_second_range(ByTier))
      for (const auto &[Rank, Name] : enumerate(make_second_range(Ranked)))
        if (Rank < FinalistsPerTier && Runs[Kernel][Name].size() < NumRuns)
          Best[Kernel].push_back(Name);
  }
  return Best;
}

/// Returns true if the class's launches may pass the candidate's guard. Only
/// values are checked, so this may admit more than the guard does.
static bool admits(const Candidate &Tried, const LaunchClass &Class) {
  return all_of(Tried.Values, [&](const auto &Assumed) {
    const auto &[Name, Allowed] = Assumed;
    const auto Seen = Class.Fields.find(Name);
    return Seen == Class.Fields.end() ||
           (Allowed.Min <= Seen->second.Min &&
            Seen->second.Max <= Allowed.Max &&
            Allowed.Multiple <= Seen->second.Multiple);
  });
}

std::vector<LaunchKind> TrialRuns::kindsOf(const std::string &Kernel,
                                           ArrayRef<std::string> Names) {
  const std::vector<LaunchClass> &Classes = Facts.at(Kernel);
  // Adding 1 keeps a class that was not timed from having no weight.
  auto WeightOf = [](const LaunchClass &Class) {
    return static_cast<double>(Class.Nanoseconds + 1);
  };
  const double NsPerWeight =
      static_cast<double>(compareTimes(Kernel, Generic, Generic).BeforeNs) /
      sum_of(map_range(Classes, WeightOf));
  std::vector<LaunchKind> Kinds;
  Kinds.reserve(Classes.size());
  for (const LaunchClass &Class : Classes)
    Kinds.push_back({.Launches = Class.Launches,
                     .GenericNs = std::max<uint64_t>(
                         std::llround(WeightOf(Class) * NsPerWeight), 1)});

  for (const std::string &Name : Names) {
    const TimeComparison Measured =
        compareTimes(Kernel, Generic, Runs[Kernel][Name]);
    if (Measured.VariantLaunches == 0)
      continue;
    const Candidate &Tried = *findCandidate(Proposed.at(Kernel), Name);
    SmallVector<LaunchKind *> Admitted;
    for (auto [Class, Kind] : zip_equal(Classes, Kinds))
      if (admits(Tried, Class))
        Admitted.push_back(&Kind);
    if (Admitted.empty())
      append_range(Admitted, make_pointer_range(Kinds));
    double AdmittedNs = 0;
    for (const LaunchKind *Kind : Admitted)
      AdmittedNs += static_cast<double>(Kind->GenericNs);
    const double Gain = static_cast<double>(Measured.BeforeNs) -
                        static_cast<double>(Measured.AfterNs);
    for (LaunchKind *Kind : Admitted)
      Kind->ByVariant[Name] =
          std::max<int64_t>(std::llround(static_cast<double>(Kind->GenericNs) *
                                         (1 - (Gain / AdmittedNs))),
                            1);
  }
  return Kinds;
}

Expected<Timings> TrialRuns::time(Selection &Names) {
  Selection New;
  for (const auto &[Kernel, KernelNames] : Names)
    for (const std::string &Name : KernelNames)
      if (Runs[Kernel][Name].empty())
        New[Kernel].push_back(Name);
  if (Error Failure =
          runEach(New, std::min(RunsForFinalists, Runner.RunsLeft() / 3)))
    return Failure;
  for (size_t NumRuns = 2; NumRuns <= RunsPerFinalist; ++NumRuns)
    if (Error Failure = runEach(finalists(Names, NumRuns), 0))
      return Failure;

  Timings Measured;
  for (auto &[Kernel, KernelNames] : Names) {
    erase_if(KernelNames, [&](const std::string &Name) {
      Verdict &Decision = AllVerdicts[Kernel][Name];
      if (Decision.Outcome != Verdict::Dropped && Runs[Kernel][Name].empty())
        Decision = {.Outcome = Verdict::Untimed,
                    .Reason = "the budget ran out"};
      return Decision.Outcome == Verdict::Dropped || Runs[Kernel][Name].empty();
    });
    if (!KernelNames.empty())
      Measured[Kernel] = kindsOf(Kernel, KernelNames);
  }
  return Measured;
}

} // namespace warpheat

// A variant that has lost some of its work is faster, so the clock alone would
// favour wrong ones. No candidate runs in the generic kernel's place, even to
// be timed, until one of these holds:
//
// - It left the same memory as the generic kernel, on each rehearsed launch.
// - It did not, but the kernel computes with floats, and the twins of the two
//   did; see passes/variants/Twins.cpp.
// - The two could not be compared, and the user has a check for each run.

#include "tune/Checks.h"

using namespace llvm;

namespace warpheat {

void Checks::noteVariants(const RehearsalRun &Run) {
  for (const auto &[Kernel, Variants] : Run.Compared)
    for (const auto &[Name, Result] : Variants) {
      std::optional<Agreement> &Worst = AllEvidence[Kernel][Name].Direct;
      Worst = std::max(Worst.value_or(Result), Result);
    }
  for (const auto &[Kernel, Names] : Run.Crashed)
    for (const std::string &Name : Names)
      AllEvidence[Kernel][Name].Crashed = true;
  Skipped.insert(Run.Skipped.begin(), Run.Skipped.end());
  for (const std::string &Kernel : make_first_range(Run.Times))
    Intercepted.insert(Kernel);
}

void Checks::noteTwins(const Selection &Tried, const RehearsalRun &Run) {
  for (const auto &[Kernel, Names] : Tried)
    for (const std::string &Name : Names)
      AllEvidence[Kernel][Name].TriedTwin = true;
  // If a launch that differed was skipped, the twins prove nothing: that launch
  // may be the one that differs.
  for (const auto &[Kernel, Variants] : Run.Compared)
    for (const auto &[Name, Result] : Variants)
      if (!Run.Unsettled.contains(Kernel))
        AllEvidence[Kernel][Name].OfTwin = Result;
}

Checks::Evidence Checks::evidenceOf(const std::string &Kernel,
                                    const std::string &Name) const {
  return AllEvidence.contains(Kernel) && AllEvidence.at(Kernel).contains(Name)
             ? AllEvidence.at(Kernel).at(Name)
             : Evidence();
}

KernelEffects Checks::effectsOf(const std::string &Kernel) const {
  return Kernels.contains(Kernel) ? Kernels.at(Kernel).Effects
                                  : KernelEffects();
}

bool Checks::needsTwin(const std::string &Kernel,
                       const std::string &Name) const {
  const Evidence Seen = evidenceOf(Kernel, Name);
  return Seen.Direct > Agreement::Reordered && !Seen.TriedTwin &&
         !Seen.Crashed && effectsOf(Kernel).UsesFloats;
}

Selection Checks::needingTwins(const Selection &Names) const {
  Selection Differed;
  for (const auto &[Kernel, Candidates] : Names)
    for (const std::string &Name : Candidates)
      if (needsTwin(Kernel, Name))
        Differed[Kernel].push_back(Name);
  return Differed;
}

bool Checks::needsUserCheck(const std::string &Kernel,
                            const std::string &Name) const {
  return evidenceOf(Kernel, Name).best().value_or(Agreement::Varies) ==
         Agreement::Varies;
}

std::optional<Verdict> Checks::objection(const std::string &Kernel,
                                         const std::string &Name) const {
  const Evidence Seen = evidenceOf(Kernel, Name);
  if (Seen.Crashed)
    return Verdict{.Outcome = Verdict::Dropped,
                   .Reason = "it crashed or hung in the rehearsal"};
  if (needsTwin(Kernel, Name))
    return std::nullopt;
  if (Seen.best() == Agreement::Differs)
    return Verdict{.Outcome = Verdict::Dropped,
                   .Reason = "its results differ from the generic kernel's"};
  if (!needsUserCheck(Kernel, Name) || !UserCheck.empty())
    return std::nullopt;

  std::string Cause = effectsOf(Kernel).Unrepeatable;
  if (Seen.best())
    Cause = "the generic kernel's own results vary";
  else if (Cause.empty() && Skipped.contains(Kernel))
    Cause = Skipped.at(Kernel);
  else if (Cause.empty() && !Intercepted.contains(Kernel))
    Cause = "a rehearsal cannot intercept its launches";
  else if (Cause.empty())
    return Verdict{.Outcome = Verdict::Untimed,
                   .Reason = "no rehearsed launch passed its guard",
                   .FailedGuard = true};
  return Verdict{.Outcome = Verdict::Uncompared, .Reason = Cause};
}

void Checks::removeUnfit(Selection &Names, Verdicts &AllVerdicts) const {
  for (auto &[Kernel, Candidates] : Names)
    erase_if(Candidates, [&](const std::string &Name) {
      const std::optional<Verdict> Objection = objection(Kernel, Name);
      if (Objection)
        AllVerdicts[Kernel][Name] = *Objection;
      return Objection.has_value();
    });
  std::erase_if(Names,
                [](const auto &Kernel) { return Kernel.second.empty(); });
}

std::string Checks::describe(const std::string &Kernel,
                             const std::string &Name) const {
  if (needsUserCheck(Kernel, Name))
    return UserCheck;
  const Evidence Seen = evidenceOf(Kernel, Name);
  std::string Result =
      Seen.best() == Agreement::Same ? "same bits" : "same values, reordered";
  if (!Seen.OfTwin)
    return Result;
  return Result + (effectsOf(Kernel).SumsFloats ? " unfused, with exact sums"
                                                : " unfused");
}

} // namespace warpheat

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
      std::optional<Likeness> &Worst = Known[Kernel][Name].Direct;
      Worst = std::max(Worst.value_or(Result), Result);
    }
  for (const auto &[Kernel, Names] : Run.Crashed)
    for (const std::string &Name : Names)
      Known[Kernel][Name].Crashed = true;
  Skipped.insert(Run.Skipped.begin(), Run.Skipped.end());
  for (const std::string &Kernel : make_first_range(Run.Times))
    Offered.insert(Kernel);
}

void Checks::noteTwins(const Selection &Tried, const RehearsalRun &Run) {
  for (const auto &[Kernel, Names] : Tried)
    for (const std::string &Name : Names)
      Known[Kernel][Name].TriedTwin = true;
  // A launch that was passed over may be the one that differed.
  for (const auto &[Kernel, Variants] : Run.Compared)
    for (const auto &[Name, Result] : Variants)
      if (!Run.Unsettled.contains(Kernel))
        Known[Kernel][Name].OfTwin = Result;
}

Checks::Evidence Checks::evidenceOf(const std::string &Kernel,
                                    const std::string &Name) const {
  return Known.contains(Kernel) && Known.at(Kernel).contains(Name)
             ? Known.at(Kernel).at(Name)
             : Evidence();
}

KernelEffects Checks::effectsOf(const std::string &Kernel) const {
  return Kernels.contains(Kernel) ? Kernels.at(Kernel).Effects
                                  : KernelEffects();
}

bool Checks::needsTwin(const std::string &Kernel,
                       const std::string &Name) const {
  const Evidence Own = evidenceOf(Kernel, Name);
  return Own.Direct > Likeness::Reordered && !Own.TriedTwin && !Own.Crashed &&
         effectsOf(Kernel).UsesFloats;
}

Selection Checks::needingTwins(const Selection &Names) const {
  Selection Doubtful;
  for (const auto &[Kernel, Candidates] : Names)
    for (const std::string &Name : Candidates)
      if (needsTwin(Kernel, Name))
        Doubtful[Kernel].push_back(Name);
  return Doubtful;
}

bool Checks::needsUserCheck(const std::string &Kernel,
                            const std::string &Name) const {
  return evidenceOf(Kernel, Name).best().value_or(Likeness::Varies) ==
         Likeness::Varies;
}

std::optional<Verdict> Checks::objection(const std::string &Kernel,
                                         const std::string &Name) const {
  const Evidence Own = evidenceOf(Kernel, Name);
  if (Own.Crashed)
    return Verdict{.Outcome = Verdict::Dropped,
                   .Reason = "it crashed or hung in the rehearsal"};
  if (needsTwin(Kernel, Name))
    return std::nullopt;
  if (Own.best() == Likeness::Differs)
    return Verdict{.Outcome = Verdict::Dropped,
                   .Reason = "its results differ from the generic kernel's"};
  if (!needsUserCheck(Kernel, Name) || !UserCheck.empty())
    return std::nullopt;

  std::string Cause = effectsOf(Kernel).Unrepeatable;
  if (Own.best())
    Cause = "the generic kernel's own results vary";
  else if (Cause.empty() && Skipped.contains(Kernel))
    Cause = Skipped.at(Kernel);
  else if (Cause.empty() && !Offered.contains(Kernel))
    Cause = "no rehearsal can stop before its launches";
  else if (Cause.empty())
    return Verdict{.Outcome = Verdict::Untimed,
                   .Reason = "no rehearsed launch passed its guard",
                   .FailedGuard = true};
  return Verdict{.Outcome = Verdict::Uncompared, .Reason = Cause};
}

void Checks::removeUnfit(Selection &Names, Verdicts &Found) const {
  for (auto &[Kernel, Candidates] : Names)
    erase_if(Candidates, [&](const std::string &Name) {
      const std::optional<Verdict> Unfit = objection(Kernel, Name);
      if (Unfit)
        Found[Kernel][Name] = *Unfit;
      return Unfit.has_value();
    });
  std::erase_if(Names,
                [](const auto &Kernel) { return Kernel.second.empty(); });
}

std::string Checks::describe(const std::string &Kernel,
                             const std::string &Name) const {
  if (needsUserCheck(Kernel, Name))
    return UserCheck;
  const Evidence Own = evidenceOf(Kernel, Name);
  std::string Result =
      Own.best() == Likeness::Same ? "same bits" : "same values, reordered";
  if (!Own.OfTwin)
    return Result;
  return Result + (effectsOf(Kernel).SumsFloats ? " unfused, with exact sums"
                                                : " unfused");
}

} // namespace warpheat

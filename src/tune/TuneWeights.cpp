#include "tune/Experiment.h"

#include "support/Messages.h"

using namespace llvm;

namespace warpheat {

static Tuning keepPlain(const Race &LostRace, StringRef When) {
  const Trial &Result = LostRace.Trials.front();
  if (!Result.Failure.empty())
    say("dropped branch weights: {0}", Result.Failure);
  const std::string Cause =
      Result.Failure.empty()
          ? formatv("branch weights measured {0:F3}x{1}, which is no clear win",
                    Result.Total.speedup(), When)
          : StringRef(Result.Failure).split('\n').first.str();
  return {.Reason = "Kept the plain build: " + Cause + ".",
          .Kernels = LostRace.Kernels};
}

Expected<Tuning> tuneWeights(Experiment &Session) {
  Session.announce(formatv(
      "building with the profile, and timing both builds up to {0} times",
      RoundsPerRace));
  Expected<Race> First = Session.raceWithProfile(ProfiledBuild);
  if (!First)
    return First.takeError();
  if (!First->Winner) {
    Session.announce("no win to confirm");
    return keepPlain(*First, "");
  }

  const double Speedup = First->Trials.front().Total.speedup();
  Session.announce(formatv("confirming {0:F3}x with the final build", Speedup));
  Tuning Tuned = {.BranchWeights = true};
  Session.decide(Tuned);
  Expected<Race> Second = Session.raceWithProfile(TunedBuild);
  if (!Second)
    return Second.takeError();
  if (!Second->Winner)
    return keepPlain(*Second, " when timed again");
  Expected<double> Slowdown = Session.findSlowdown(TunedBuild);
  if (!Slowdown)
    return Slowdown.takeError();
  if (*Slowdown < 1) {
    for (KernelResult &Kernel : Second->Kernels)
      Kernel.AfterNs = Kernel.BeforeNs;
    return Tuning{.Reason =
                      formatv("Kept the plain build: with branch weights, "
                              "the whole command measured {0:F3}x.",
                              *Slowdown),
                  .Kernels = Second->Kernels};
  }
  Tuned.Reason = formatv("Kept branch weights: they measured {0:F3}x, and "
                         "{1:F3}x when timed again.",
                         Speedup, Second->Trials.front().Total.speedup());
  Tuned.Kernels = Second->Kernels;
  return Tuned;
}

} // namespace warpheat

#include "tune/Tuner.h"

#include <gtest/gtest.h>

using namespace llvm;
using namespace warpheat;

/// Returns a run that takes each of \p Times in turn.
static TimedRun taking(std::array<uint64_t, RoundsPerRace> Times,
                       uint64_t Launches = 1) {
  return [=, Round = 0]() mutable {
    return KernelTimes{
        {"k", {.Nanoseconds = Times.at(Round++), .Launches = Launches}}};
  };
}

static TimedRun steady(uint64_t Time, uint64_t Launches = 1) {
  return taking({Time, Time, Time, Time, Time}, Launches);
}

static Expected<KernelTimes> failing() {
  return createStringError("it crashed");
}

TEST(Tuner, FastestWinnerIsKept) {
  const Race Result =
      cantFail(race(steady(1000), {steady(900), steady(800), steady(1100)}));
  EXPECT_EQ(Result.Winner, 1U);
  EXPECT_DOUBLE_EQ(Result.Trials[1].Total.speedup(), 1.25);
  EXPECT_EQ(Result.Kernels.front().BeforeNs, 1000U);
  EXPECT_EQ(Result.Kernels.front().AfterNs, 800U);
}

TEST(Tuner, SmallOrNoisyGainsLose) {
  EXPECT_FALSE(cantFail(race(steady(1000), {steady(995)})).Winner);
  const Race Noisy = cantFail(race(taking({900, 1100, 1000, 920, 1080}),
                                   {taking({950, 850, 1050, 940, 960})}));
  EXPECT_FALSE(Noisy.Winner);
  EXPECT_EQ(Noisy.Kernels.front().AfterNs, 1000U);
}

TEST(Tuner, OneStrayRunDoesNotDecide) {
  EXPECT_TRUE(cantFail(race(steady(1000), {taking({900, 900, 5000, 900, 900})}))
                  .Winner);
  EXPECT_FALSE(
      cantFail(race(taking({9000, 1000, 1000, 1000, 1000}), {steady(1000)}))
          .Winner);
}

TEST(Tuner, AClearResultEndsTheRace) {
  for (const auto [Time, Rounds] :
       {std::pair(500U, 2U), {950, 3}, {980, 4}, {998, 2}, {1100, 2}}) {
    unsigned Runs = 0;
    const Race Result = cantFail(race(steady(1000), {[&] {
                                        ++Runs;
                                        return steady(Time)();
                                      }}));
    EXPECT_EQ(Runs, Rounds) << Time;
    EXPECT_EQ(Result.Winner.has_value(), Time < 990) << Time;
  }
}

TEST(Tuner, FewerLaunchesAreNoGain) {
  EXPECT_FALSE(cantFail(race(steady(1000, 10), {steady(600, 5)})).Winner);
}

TEST(Tuner, OnlyThePlainBuildMustPass) {
  const Race Result = cantFail(race(steady(1000), {failing, steady(900)}));
  EXPECT_EQ(Result.Trials.front().Failure, "it crashed");
  EXPECT_EQ(Result.Winner, 1U);
  EXPECT_EQ(toString(race(failing, {steady(900)}).takeError()), "it crashed");
}

#include "tune/Rehearsed.h"
#include "tune/timer/Comparer.h"

#include <gmock/gmock.h>

using namespace warpheat;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

namespace {

/// A GPU on which the generic kernel takes `Work` ns, "half" half of that, and
/// "odd" a third, though its guard holds only if `Work` is odd.
class Rehearsing : public testing::Test, protected Stage {
protected:
  struct Launch : warpheat::abi::Rehearsal {
    Rehearsing &Test;
  };

  void whileSaved(const std::function<void()> &Replay) override {
    ++Samples;
    if (HasRoom)
      Replay();
  }
  uint64_t replay(const std::function<bool()> &Start) override {
    Clock += SecondsPerReplay;
    return Start() ? Taken : 0;
  }
  /// A kernel's time stands for its result too.
  std::optional<uint64_t>
  checksumAfter(const std::function<bool()> &Start) override {
    return Start() ? std::optional(Taken + (Drift * Replays++)) : std::nullopt;
  }
  double seconds() override { return Clock; }

  static bool takes(const warpheat::abi::Rehearsal &Self,
                    warpheat::abi::Variant &Tried) {
    return Tried.Number == 2 ||
           static_cast<const Launch &>(Self).Test.Work % 2 == 1;
  }
  static bool start(const warpheat::abi::Rehearsal &Self,
                    const warpheat::abi::Variant *Tried) {
    Rehearsing &Test = static_cast<const Launch &>(Self).Test;
    Test.Taken = Test.Work / (Tried ? Tried->Number : 1);
    return !Tried || Test.VariantsStart;
  }
  void launch(unsigned Times, uint64_t Nanoseconds) {
    Work = Nanoseconds;
    for (unsigned I = 0; I < Times; ++I)
      Results.noteLaunch(Launch{{&Kernel, takes, start}, *this});
  }

  warpheat::abi::Variant Variants[2] = {{.Name = "half", .Number = 2},
                                        {.Name = "odd", .Number = 3}};
  const warpheat::abi::Kernel Kernel = {
      .Symbol = "k", .Variants = Variants, .NumVariants = 2};
  Rehearser Results{*this, /*Deadline=*/100};
  uint64_t Work = 0;
  uint64_t Taken = 0;
  double Clock = 0;
  double SecondsPerReplay = 0;
  unsigned Samples = 0;
  uint64_t Replays = 0;
  uint64_t Drift = 0;
  bool HasRoom = true;
  bool VariantsStart = true;
};

} // namespace

TEST_F(Rehearsing, LaunchesThatPassOtherGuardsAreKeptApart) {
  launch(5, 100);
  launch(2, 33);
  EXPECT_EQ(Results.report(), "5 k 500 half 250\n2 k 66 half 32 odd 22\n");
}

TEST_F(Rehearsing, AComparisonTellsADifferenceFromNoise) {
  auto Compared = [&](uint64_t Result) {
    Comparer Comparisons(*this);
    Work = Result;
    for (unsigned I = 0; I < 2; ++I)
      Comparisons.noteLaunch(Launch{{&Kernel, takes, start}, *this});
    return Comparisons.report();
  };
  // Only half of zero is the same as the whole.
  EXPECT_EQ(Compared(0), "same k half\n");
  EXPECT_EQ(Compared(100), "differs k half\n");
  Drift = 1;
  EXPECT_EQ(Compared(100), "varies k half\n");
}

TEST_F(Rehearsing, ASampleStandsForTheLaunchesUpToTheNext) {
  // Launches 1, 2, 4 and 8 are sampled: 7 * 10 + 3 * 1000.
  launch(5, 10);
  launch(5, 1000);
  EXPECT_EQ(Results.report(), "10 k 3070 half 1535\n");
  EXPECT_EQ(Samples, 4U);
}

TEST_F(Rehearsing, CostlySamplesAreRare) {
  SecondsPerReplay = 1;
  launch(2000, 10);
  // Launches 1, 32 and 1024.
  EXPECT_EQ(Samples, 3U);
}

TEST_F(Rehearsing, NothingIsMadeUp) {
  HasRoom = false;
  launch(1, 10);
  HasRoom = true;
  SecondsPerReplay = 60;
  launch(1, 33);
  EXPECT_EQ(Results.report(), "1 k 0 half 0\n1 k 0 half 0 odd 0\n");
}

TEST_F(Rehearsing, AVariantThatDoesNotStartGainsNothing) {
  VariantsStart = false;
  launch(1, 10);
  EXPECT_EQ(Results.report(), "1 k 10 half 10\n");
}

static Selection winners(const std::vector<RehearsedLaunches> &Kinds) {
  Selection Built = {{"other", {"any-size"}}};
  for (const RehearsedLaunches &Kind : Kinds)
    llvm::append_range(Built["k"], llvm::make_first_range(Kind.ByVariant));
  Verdicts Found;
  const Selection Winners = chooseRehearsed(
      {{"k", Kinds}},
      [](const std::string &, llvm::ArrayRef<std::string> Names) {
        return Names.front().ends_with("overlap") ? 100 : 400;
      },
      Built, Found);
  EXPECT_THAT(Built, ElementsAre(Pair("other", testing::_)));
  return Winners;
}

TEST(Rehearsed, ANarrowerTierMustBeatThoseBehindIt) {
  // size1 would only tie, size2 takes what nothing else does, and settings
  // wins.
  EXPECT_THAT(
      winners({{1,
                100000,
                {{"any-size", 90000},
                 {"any-size+x", 80000},
                 {"settings", 60000},
                 {"size1", 59900}}},
               {1, 50000, {{"size2", 45000}}}}),
      ElementsAre(Pair("k", ElementsAre("size2", "settings", "any-size+x"))));
}

TEST(Rehearsed, AVariantIsJudgedOnAllThatItTakes) {
  EXPECT_THAT(winners({{1, 100000, {{"any-size", 50000}, {"size1", 100000}}},
                       {1, 100000, {{"any-size", 160000}}}}),
              IsEmpty());
}

TEST(Rehearsed, AKernelWithUntimedLaunchesIsLeftToTry) {
  Selection Built = {{"k", {"any-size"}}};
  Verdicts Found;
  EXPECT_THAT(chooseRehearsed(
                  {{"k", {{1, 9000, {{"any-size", 10}}}, {5, 0, {}}}}},
                  [](auto &&...) { return 0; }, Built, Found),
              IsEmpty());
  EXPECT_TRUE(Built.contains("k"));
}

TEST(Rehearsed, AGuardCountsAgainstItsVariant) {
  EXPECT_THAT(winners({{10, 20000, {{"size1", 16500}}}}), IsEmpty());
  EXPECT_THAT(
      winners({{10, 20000, {{"size1", 15000}, {"size1+may-overlap", 16500}}}}),
      ElementsAre(Pair("k", ElementsAre("size1+may-overlap"))));
}

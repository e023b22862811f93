#include "tune/Checks.h"
#include "tune/timer/Gate.h"
#include "tune/timer/Rehearser.h"

#include <gmock/gmock.h>

#include <cstring>
#include <future>

using namespace warpheat;
using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::Not;

namespace {

/// A GPU on which the generic kernel takes `Work` ns. The variant "half" takes
/// half of that. "odd" takes a third, but its guard holds only if `Work` is
/// odd. Each kernel runs `Code` on two regions of two words.
// NOLINTNEXTLINE(misc-multiple-inheritance)
class Rehearsing : public testing::Test, protected HostCopyBackend {
protected:
  using Memory = std::array<uint32_t, 4>;

  struct Launch : warpheat::abi::Rehearsal {
    Rehearsing &Test;
  };

  const char *pause(const warpheat::abi::Rehearsal & /*Launch*/,
                    Seconds /*Limit*/) override {
    ++Samples;
    return IsBusy ? "busy" : nullptr;
  }
  void resume() override { dropCopies(); }
  bool isOnlyThread() override { return IsAlone; }
  std::vector<Region> memory() override {
    return {{0, 8, Region::OnlyKernels}, {8, 8, Region::HostThreads}};
  }
  bool hasUnlistedMemory() override { return false; }
  Room room() override { return {RoomBytes, 0}; }
  std::optional<uint64_t> finish() override {
    Clock += SecondsPerReplay;
    return HasCrashed ? std::nullopt : std::optional(ElapsedNs);
  }
  bool hasClock() override { return true; }
  double seconds() override { return Clock; }

  static bool takes(const warpheat::abi::Rehearsal &Self,
                    warpheat::abi::Variant &Tried) {
    return Tried.Number == 2 ||
           static_cast<const Launch &>(Self).Test.Work % 2 == 1;
  }
  static bool start(const warpheat::abi::Rehearsal &Self,
                    const warpheat::abi::Variant *Tried) {
    Rehearsing &Test = static_cast<const Launch &>(Self).Test;
    if (Tried && !Test.VariantsStart)
      return false;
    Test.ElapsedNs =
        Tried ? Test.Work * Test.Handicap / Tried->Number : Test.Work;
    Test.Code(Tried != nullptr);
    return true;
  }
  /// Returns whether the last rehearsal made the launch.
  bool launch(unsigned Times, uint64_t Nanoseconds) {
    if (!Results)
      Results.emplace(static_cast<ReplayBackend &>(*this), TimerPlan,
                      [&](const std::string &Line) { Journal += Line; });
    Work = Nanoseconds;
    bool WasLaunched = false;
    for (unsigned I = 0; I < Times; ++I)
      WasLaunched = Results->noteLaunch(
          Launch{{&Kernel, Arguments, nullptr, takes, start}, *this});
    return WasLaunched;
  }
  std::string report() { return Results ? Results->report() : ""; }
  /// Returns how "half" compares, if each kernel writes what \p Leaves returns.
  std::string compared(const std::function<Memory(bool IsVariant)> &Leaves) {
    Code = [&](bool IsVariant) { Words = Leaves(IsVariant); };
    Results.reset();
    Journal.clear();
    EXPECT_FALSE(launch(1, 10));
    EXPECT_EQ(Words, Memory());
    return llvm::StringRef(Journal).split('\n').second.split('\t').first.str();
  }

  warpheat::abi::Variant Variants[2] = {{.Name = "half", .Number = 2},
                                        {.Name = "odd", .Number = 3}};
  const warpheat::abi::Kernel Kernel = {
      .Symbol = "k", .Variants = Variants, .NumVariants = 2};
  Plan TimerPlan = {.RepeatUntil = 100, .StopAt = 150};
  std::optional<Rehearser> Results;
  std::string Journal;
  /// The one argument points into the second region.
  uint64_t Pointer = 8;
  void *Arguments[1] = {&Pointer};
  Memory Words = {};
  std::function<void(bool IsVariant)> Code = [this](bool /*IsVariant*/) {
    ++Words[0];
  };
  uint64_t RoomBytes = 16;
  uint64_t Work = 0;
  uint64_t ElapsedNs = 0;
  /// Multiplies the variants' times.
  uint64_t Handicap = 1;
  double Clock = 0;
  double SecondsPerReplay = 0;
  unsigned Samples = 0;
  bool IsBusy = false;
  bool IsAlone = true;
  bool HasCrashed = false;
  bool VariantsStart = true;

  bool read(char *To, const Region &From) override {
    return std::memcpy(To, bytes() + From.Start, From.Size);
  }
  bool write(const Region &To, const char *From) override {
    return std::memcpy(bytes() + To.Start, From, To.Size);
  }

private:
  char *bytes() { return reinterpret_cast<char *>(Words.data()); }
};

} // namespace

TEST_F(Rehearsing, LaunchesThatPassOtherGuardsAreKeptApart) {
  launch(5, 100);
  launch(2, 33);
  EXPECT_EQ(report(), "5 k 500 half 250\n2 k 66 half 32 odd 22\n");
}

TEST_F(Rehearsing, OneBitIsADifference) {
  EXPECT_EQ(compared([](bool) { return Memory{1, 2, 3, 4}; }), "same");
  EXPECT_EQ(compared([](bool IsVariant) { return Memory{1, 2, 3, IsVariant}; }),
            "differs");
}

TEST_F(Rehearsing, OnlyAtomicsExcuseAnotherOrder) {
  auto Swaps = [](bool IsVariant) {
    return IsVariant ? Memory{3, 2, 1, 4} : Memory{1, 2, 3, 4};
  };
  EXPECT_EQ(compared(Swaps), "differs");
  TimerPlan.Kernels["k"].OrderMatters = true;
  EXPECT_EQ(compared(Swaps), "reordered");
  EXPECT_EQ(compared([](bool IsVariant) { return Memory{1, 2, 3, IsVariant}; }),
            "differs");
}

TEST_F(Rehearsing, WhatDoesNotVaryMustStillAgree) {
  uint32_t Noise = 0;
  EXPECT_EQ(compared([&](bool) { return Memory{++Noise, 2, 3, 4}; }), "varies");
  EXPECT_EQ(compared([&](bool IsVariant) {
              return Memory{++Noise, 2, 3, IsVariant};
            }),
            "differs");
}

TEST_F(Rehearsing, ALaunchThatChangesNothingProvesNothing) {
  // The generic kernel stores the zero that is there, and the variant is empty.
  auto Stores = [&](bool IsVariant) {
    Memory Left = Words;
    Left[2] = IsVariant ? Left[2] : 0;
    return Left;
  };
  EXPECT_EQ(compared(Stores), "unlaunched");
  TimerPlan.Kernels["k"].Outputs = {{}};
  EXPECT_EQ(compared(Stores), "differs");
  // An output buffer that the kernel also reads must be left as it is.
  TimerPlan.Kernels["k"].Pointers = {{}};
  EXPECT_EQ(compared(Stores), "unlaunched");
}

TEST_F(Rehearsing, WhatCannotBeUndoneBecomesTheRealLaunch) {
  IsAlone = false;
  Code = [&](bool /*IsVariant*/) { ++Words[0], ++Words[3]; };
  EXPECT_TRUE(launch(1, 10));
  EXPECT_EQ(Words, (Memory{1, 0, 0, 1}));
  EXPECT_THAT(Journal, Not(HasSubstr("trying")));
}

TEST_F(Rehearsing, WithLittleRoomItSavesWhatTheKernelWrites) {
  // There is room for one region, and the kernel writes the other.
  RoomBytes = 8;
  TimerPlan.Kernels["k"].Pointers = {{}};
  EXPECT_TRUE(launch(1, 10));
  EXPECT_THAT(Journal, HasSubstr("no room to save the memory that it writes"));
  EXPECT_FALSE(launch(1, 10));
  EXPECT_THAT(Journal, HasSubstr("same\tk\t2\thalf"));
  EXPECT_EQ(Words, (Memory{1, 0, 0, 0}));
}

TEST_F(Rehearsing, AWriteToWhatWasNotSavedEndsTheProcess) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  RoomBytes = 8;
  TimerPlan.Kernels["k"].Pointers = {{}};
  Code = [this](bool IsVariant) { ++Words[IsVariant ? 0 : 2]; };
  EXPECT_EXIT(launch(1, 10), testing::KilledBySignal(SIGKILL), "");
}

TEST_F(Rehearsing, SettingsAreReadBeforeSomeLaunches) {
  // The second setting lies past the end of the buffer.
  TimerPlan.Kernels["k"].Settings = {{"a", "-", {}, 4, 4},
                                     {"b", "-", {}, 8, 4}};
  Words[3] = -7;
  launch(4, 10);
  for (const char *Launch : {"1", "2", "4"})
    EXPECT_THAT(Journal,
                HasSubstr("setting\tk\t" + std::string(Launch) + "\ta -7\n"));
  EXPECT_THAT(Journal, Not(HasSubstr("\tb ")));
}

TEST(Pieces, APoolIsSavedFromItsPointerUpwards) {
  constexpr uint64_t Piece = MaxPieceBytes;
  const Pieces Chosen({{0, 4 * Piece, Region::OnlyKernels},
                       {8 * Piece, Piece, Region::OnlyKernels}},
                      {.Quick = Piece, .Slow = Piece}, {}, {Piece + 8});
  ASSERT_EQ(Chosen.NumSaved, 2U);
  EXPECT_EQ(Chosen.All[0].Start, Piece);
  EXPECT_EQ(Chosen.All[1].Start, 2 * Piece);
  EXPECT_EQ(Chosen.All.size(), 5U);
}

TEST_F(Rehearsing, ACrashEndsTheProcessBeforeItCanWriteResults) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  Code = [&](bool IsVariant) { HasCrashed = IsVariant; };
  EXPECT_EXIT(launch(1, 10), testing::KilledBySignal(SIGKILL), "");
}

TEST_F(Rehearsing, ASampleStandsForTheLaunchesUpToTheNext) {
  // Launches 1, 2, 4 and 8 are sampled: 7 * 10 + 3 * 1000.
  launch(5, 10);
  launch(5, 1000);
  EXPECT_EQ(report(), "10 k 3070 half 1535\n");
  EXPECT_EQ(Samples, 4U);
}

TEST_F(Rehearsing, CostlySamplesAreRareButADoubtIsFollowedUp) {
  SecondsPerReplay = 1;
  TimerPlan.Kernels["k"].Differed = {77};
  launch(2000, 10);
  // Launches 1, 32, 77 and 1024 are sampled.
  EXPECT_EQ(Samples, 4U);
  EXPECT_THAT(Journal, HasSubstr("same\tk\t77\thalf\n"));
}

TEST_F(Rehearsing, AFarSlowerCandidateIsTriedOnlyOnce) {
  // "half" takes 4 / 2 of the generic kernel's time, and that ratio is assumed
  // for later launches.
  Handicap = 4;
  launch(1, 200000);
  launch(1, 400000);
  EXPECT_EQ(report(), "2 k 600000 half 1200000\n");
  EXPECT_THAT(Journal, HasSubstr("same\tk\t1\thalf\n"));
  EXPECT_THAT(Journal, Not(HasSubstr("\t2\thalf\n")));
}

TEST_F(Rehearsing, NothingIsMadeUp) {
  IsBusy = true;
  launch(1, 10);
  IsBusy = false;
  SecondsPerReplay = 60;
  launch(1, 33);
  EXPECT_EQ(report(), "1 k 0 half 0\n1 k 0 half 0 odd 0\n");
}

TEST_F(Rehearsing, AVariantThatDoesNotStartGainsNothing) {
  VariantsStart = false;
  launch(1, 10);
  EXPECT_EQ(report(), "1 k 10 half 10\n");
  EXPECT_THAT(Journal, Not(HasSubstr("same")));
}

TEST(Gate, HoldsOtherThreadsUntilItOpens) {
  ASSERT_EQ(gate().close(1h, [] { return true; }), nullptr);
  std::atomic<bool> IsOpen = false;
  auto Other = std::async(std::launch::async, [&] {
    const InsideGate Passing;
    return IsOpen.load();
  });
  EXPECT_EQ(Other.wait_for(20ms), std::future_status::timeout);
  EXPECT_TRUE(hasOtherThreads());
  IsOpen = true;
  gate().open();
  EXPECT_TRUE(Other.get());
}

TEST(Gate, DoesNotWaitForTheCallThatRehearses) {
  const InsideGate InLaunch;
  const OutsideGate Rehearsing;
  EXPECT_EQ(gate().close(10s, [] { return true; }), nullptr);
  gate().open();
}

TEST(Gate, GivesUpOnAGpuThatWaitsForTheProgram) {
  std::promise<void> ProgramGoesOn;
  const std::shared_future<void> Progress = ProgramGoesOn.get_future();
  EXPECT_THAT(gate().close(10ms, [Progress] { return Progress.wait(), true; }),
              HasSubstr("busy"));
  gate().open();
  ProgramGoesOn.set_value();
}

/// Returns the outcome for a candidate with these comparison results.
static std::string outcomeOf(const KernelEffects &Effects,
                             const char *UserCheck,
                             std::optional<Agreement> Direct,
                             std::optional<Agreement> OfTwin = std::nullopt) {
  auto RunWith = [](std::optional<Agreement> Result) {
    return Result ? RehearsalRun{.Compared = {{"k", {{"v", *Result}}}}}
                  : RehearsalRun();
  };
  const BuiltKernels Kernels = {{"k", {.Effects = Effects}}};
  Checks Results(Kernels, UserCheck);
  Selection Names = {{"k", {"v"}}};
  Results.noteVariants(RunWith(Direct));
  if (!Results.needingTwins(Names).empty())
    Results.noteTwins(Names, RunWith(OfTwin));
  Verdicts Outcomes;
  Results.removeUnfit(Names, Outcomes);
  return Names.empty() ? Outcomes["k"]["v"].Outcome
                       : Results.describe("k", "v");
}

TEST(Checks, OnlyATwinExcusesOtherBits) {
  using enum Agreement;
  const KernelEffects Floats = {.UsesFloats = true};
  EXPECT_EQ(outcomeOf(Floats, "", Same), "same bits");
  EXPECT_EQ(outcomeOf(Floats, "", Differs, Same), "same bits unfused");
  EXPECT_EQ(outcomeOf(Floats, "--check", Differs, Differs), "dropped");
  EXPECT_EQ(outcomeOf(Floats, "--check", Differs), "dropped");
  EXPECT_EQ(outcomeOf({}, "--check", Differs, Same), "dropped");
}

TEST(Checks, WhatCannotBeComparedNeedsTheUsersCheck) {
  const KernelEffects Waits = {.Unrepeatable = "it waits"};
  EXPECT_EQ(outcomeOf(Waits, "", std::nullopt), "not compared");
  EXPECT_EQ(outcomeOf(Waits, "--check", std::nullopt), "--check");
  EXPECT_EQ(outcomeOf({}, "", Agreement::Varies), "not compared");
  EXPECT_EQ(outcomeOf({}, "--check", Agreement::Varies), "--check");
}

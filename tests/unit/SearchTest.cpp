#include "tune/Choose.h"
#include "tune/Refine.h"
#include "tune/TrialRuns.h"

#include <gmock/gmock.h>

using namespace llvm;
using namespace warpheat;
using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::IsSupersetOf;
using testing::Not;
using testing::Pair;

static std::vector<std::string> winners(const std::vector<LaunchKind> &Kinds) {
  std::vector<CandidateCosts> Entrants;
  for (const LaunchKind &Kind : Kinds)
    for (const std::string &Name : make_first_range(Kind.ByVariant))
      if (none_of(Entrants, [&](auto &Known) { return Known.Name == Name; }))
        Entrants.push_back({Name, Name.ends_with("overlap") ? 100U : 400U});
  return chooseVariants(Entrants, Kinds);
}

TEST(Choose, ASpecificTierMustBeatTheGeneralOnes) {
  // size1 would only tie with settings, which wins. size2 covers launches that
  // no other variant does.
  EXPECT_THAT(winners({{1,
                        100000,
                        {{"any-size", 90000},
                         {"any-size+x", 80000},
                         {"settings", 60000},
                         {"size1", 59900}}},
                       {1, 50000, {{"size2", 45000}}}}),
              ElementsAre("size2", "settings", "any-size+x"));
}

TEST(Choose, AVariantIsJudgedOnAllThatItTakes) {
  EXPECT_THAT(winners({{1, 100000, {{"any-size", 50000}, {"size1", 100000}}},
                       {1, 100000, {{"any-size", 160000}}}}),
              IsEmpty());
}

TEST(Choose, AVariantMustServeEveryInput) {
  // any-size gains more in total, but costs the second process 10%.
  EXPECT_THAT(
      winners(
          {{1, 90000000, {{"any-size", 40000000}, {"any-size+x", 60000000}}},
           {1, 9000000, {{"any-size", 9900000}, {"any-size+x", 8000000}}, 1}}),
      ElementsAre("any-size+x"));
}

TEST(Choose, AGuardCountsAgainstItsVariant) {
  EXPECT_THAT(winners({{10, 20000, {{"size1", 16500}}}}), IsEmpty());
  EXPECT_THAT(
      winners({{10, 20000, {{"size1", 15000}, {"size1+may-overlap", 16500}}}}),
      ElementsAre("size1+may-overlap"));
}

TEST(Choose, AssumingMoreMustPay) {
  const LaunchKind Kind = {1, 1000, {{"any-size", 800}, {"any-size+x", 790}}};
  EXPECT_THAT(chooseVariants({{.Name = "any-size"},
                              {.Name = "any-size+x", .Penalty = 0.02}},
                             Kind),
              ElementsAre("any-size"));
  EXPECT_THAT(chooseVariants({{.Name = "any-size+x", .Risk = 0.2}}, Kind),
              IsEmpty());
}

TEST(Choose, AWinnerThatChecksBuffersHasABackup) {
  auto Choose = [](StringRef Tier, uint64_t BackupNs) {
    const std::string Checked = Tier.str();
    const std::string Backup = Checked + "+may-overlap";
    return chooseVariants(
        {{.Name = "any-size", .ChecksBuffers = true},
         {.Name = Checked, .ChecksBuffers = true},
         {.Name = Backup}},
        LaunchKind{
            1, 1000, {{"any-size", 800}, {Checked, 500}, {Backup, BackupNs}}});
  };
  EXPECT_THAT(Choose("flags", 600),
              ElementsAre("flags", "flags+may-overlap", "any-size"));
  // A backup must beat the more general variants, as any other candidate must.
  EXPECT_THAT(Choose("flags", 795), ElementsAre("flags", "any-size"));
  EXPECT_THAT(Choose("flags", 490),
              ElementsAre("flags+may-overlap", "any-size"));
  // Another input would fail the guard of an exact size anyway.
  EXPECT_THAT(Choose("size1", 600), ElementsAre("size1", "any-size"));
}

namespace {

class WholeRuns : public testing::Test {
protected:
  static constexpr uint64_t GenericNs = 1000000;
  static constexpr uint64_t Fails = 0;

  Expected<KernelTimes> time(const Selection &Tried) {
    ++Runs;
    KernelTimes Times;
    for (const auto &[Kernel, ByCandidate] : Costs) {
      const bool IsTried = Tried.contains(Kernel);
      const uint64_t Cost =
          IsTried ? ByCandidate.at(Tried.at(Kernel).front()) : GenericNs;
      if (Cost == Fails)
        return createStringError("it crashed");
      Times[Kernel] = {
          .Nanoseconds = Cost, .Launches = 2, .VariantLaunches = IsTried};
    }
    return Times;
  }

  /// Returns the winners. Each kernel is launched at two sizes, and size1's
  /// guard holds only for the first.
  Selection chosen(uint64_t Budget = 1000) {
    Selection Names;
    Candidates Proposed;
    LaunchFacts Facts;
    for (const auto &[Kernel, ByCandidate] : Costs) {
      for (const int64_t Size : {1, 2})
        Facts[Kernel].push_back(
            {1, 1, GenericNs / 2, {{"arg0:i32", {{Size, Size}, {}, {}, {}}}}});
      for (const std::string &Name : make_first_range(ByCandidate)) {
        Names[Kernel].push_back(Name);
        Proposed[Kernel].push_back(
            {.Name = Name,
             .Values = {{"arg0:i32", {1, Name == "size1" ? 1 : 9}}}});
      }
    }
    Runs = 0;
    Outcomes.clear();
    const Timings Measured =
        cantFail(TrialRuns({[&](const Selection &Tried) { return time(Tried); },
                            [&] { return Budget - std::min(Runs, Budget); }},
                           Facts, Proposed, Outcomes)
                     .time(Names));
    Selection Winners;
    for (const auto &[Kernel, Kinds] : Measured)
      if (auto Best = winners(Kinds); !Best.empty())
        Winners[Kernel] = std::move(Best);
    return Winners;
  }

  /// The time of a run, by kernel and then by candidate.
  std::map<std::string, std::map<std::string, uint64_t>> Costs;
  uint64_t Runs = 0;
  Verdicts Outcomes;
};

} // namespace

TEST_F(WholeRuns, EachKernelGetsItsOwnWinner) {
  Costs["a"] = {{"any-size", 900000}, {"any-size+x", 700000}};
  Costs["b"] = {{"any-size", 800000}, {"any-size+x", 2000000}};
  Costs["c"] = {{"any-size", 999000}};
  EXPECT_THAT(chosen(), ElementsAre(Pair("a", ElementsAre("any-size+x")),
                                    Pair("b", ElementsAre("any-size"))));
}

TEST_F(WholeRuns, AGainBelongsToTheLaunchesThatTheGuardAdmits) {
  // On its half of the launches, size1 takes 400 us in a and 350 us in b, where
  // any-size takes 400 us.
  Costs["a"] = {{"any-size", 800000}, {"size1", 900000}};
  Costs["b"] = {{"any-size", 800000}, {"size1", 850000}};
  EXPECT_THAT(chosen(),
              ElementsAre(Pair("a", ElementsAre("any-size")),
                          Pair("b", ElementsAre("size1", "any-size"))));
}

TEST_F(WholeRuns, AFailureIsTracedToItsKernel) {
  Costs["a"] = Costs["c"] = {{"any-size", 500000}};
  Costs["b"] = {{"any-size", Fails}};
  EXPECT_EQ(chosen().size(), 2U);
  EXPECT_EQ(Outcomes["b"]["any-size"].Outcome, Verdict::Dropped);
  EXPECT_EQ(Outcomes["b"]["any-size"].Reason, "it crashed");
}

TEST_F(WholeRuns, RunsKeepToTheBudget) {
  for (unsigned I = 0; I < 40; ++I)
    Costs["a"]["any-size+" + std::to_string(I)] = 500000 + I;
  for (const uint64_t Budget : {6, 12, 30, 50}) {
    EXPECT_EQ(chosen(Budget).size(), 1U) << Budget;
    EXPECT_LE(Runs, Budget);
    EXPECT_EQ(Outcomes["a"]["any-size+9"].Reason, "the budget ran out");
  }
}

namespace {

/// A kernel with a size, two numbers that steer it, and a float.
class Refining : public testing::Test {
protected:
  Refining() {
    for (const auto &[Name, Value] :
         std::map<std::string, int64_t>{{"grid.x", 4096},
                                        {"grid.y", 1},
                                        {"grid.z", 1},
                                        {"block.x", 256},
                                        {"block.y", 1},
                                        {"block.z", 1},
                                        {"arg0:i32", 1 << 20},
                                        {"arg1:i32", 3},
                                        {"arg2:i32", 5},
                                        {"arg3:f32", 7}})
      Class.Fields[Name] = {
          {Value, Value}, {}, {}, {}, Value == 3 || Value == 5};
  }

  /// Returns the names of the next round's candidates, given \p Times. The
  /// generic kernel takes 1000 ns.
  std::vector<std::string> after(const std::map<std::string, uint64_t> &Times,
                                 const std::string &Winner) {
    const Proposer Kernel(Class, 1e6, /*IsRegion=*/false);
    if (Tried.empty())
      Tried = firstCandidates(Kernel, /*IsLifted=*/false);
    const auto Running = to_vector_of<std::string>(make_first_range(Times));
    const LaunchKind Kind = {1, 1000, Times};
    std::vector<std::string> Names;
    for (const Candidate &Next : nextCandidates(
             Kernel, {Tried, Running, Kind, Winner, {{Winner, 70}}})) {
      Names.push_back(Next.Name);
      Tried.push_back(Next);
    }
    return Names;
  }

  LaunchClass Class = {1, 1 << 20, 1000000, {}};
  std::vector<Candidate> Tried;
};

} // namespace

TEST_F(Refining, AWinnerIsTriedWithoutItsCheckOfBuffers) {
  const std::map<std::string, uint64_t> Times = {{"any-size", 1000},
                                                 {"any-size+4x128", 700}};
  EXPECT_THAT(after(Times, "any-size+4x128"),
              Not(Contains("any-size+4x128+may-overlap")));
  Tried.clear();
  Class.Fields["arg4:ptr"] = {{4096, 4096, 16}, {}, {}, {}};
  EXPECT_THAT(after(Times, "any-size+4x128"),
              Contains("any-size+4x128+may-overlap"));
}

TEST_F(Refining, WinnersAreCombinedMovedAndVaried) {
  const std::vector<std::string> Next = after({{"any-size", 1000},
                                               {"any-size+4x128", 700},
                                               {"any-size+unroll-deep", 900},
                                               {"any-size+inline", 1100},
                                               {"flags", 990}},
                                              "any-size+4x128");
  // The winner has 70 registers. Occupancy changes at 64 and at 80.
  EXPECT_THAT(Next, IsSupersetOf({"any-size+4x128+unroll-deep", "flags+4x128",
                                  "any-size+4x256", "any-size+4x64",
                                  "any-size+4x128+64-registers",
                                  "any-size+4x128+80-registers"}));
  EXPECT_THAT(Next, Not(Contains("any-size+4x128+inline")));
}

TEST_F(Refining, FactsThatAreNotMissedAreDropped) {
  EXPECT_THAT(after({{"flags", 500}}, "flags"),
              IsSupersetOf({"flags+fewer-facts-1", "flags+fewer-facts-2"}));
  const auto &Values = findCandidate(Tried, "flags+fewer-facts-2")->Values;
  EXPECT_TRUE(Values.at("arg1:i32").isExact());
  EXPECT_FALSE(Values.at("arg2:i32").isExact());
  EXPECT_FALSE(Values.contains("arg3:f32"));

  after({{"settings", 500}}, "settings");
  EXPECT_THAT(after({{"settings", 500},
                     {"settings+fewer-facts-1", 501},
                     {"settings+fewer-facts-2", 900},
                     {"settings+fewer-facts-4", 499}},
                    "settings+fewer-facts-4"),
              Contains("settings+fewer-facts-5"));
}

TEST_F(Refining, SettingsInMemoryAreTriedOnceTheyAreKnown) {
  EXPECT_THAT(after({{"any-size", 1000}}, ""),
              Not(Contains("any-size+memory-flags")));
  Class.Fields["Config@0:i32"] = {{1, 1}, {}, {}, {}};
  EXPECT_THAT(after({{"any-size", 1000}}, ""),
              Contains("any-size+memory-flags"));
}

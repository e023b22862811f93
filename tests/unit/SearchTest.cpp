#include "tune/Search.h"

#include <gmock/gmock.h>

using namespace llvm;
using namespace warpheat;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

namespace {

class Search : public testing::Test {
protected:
  static constexpr uint64_t GenericNs = 1000000;
  static constexpr uint64_t Fails = 0;

  Expected<KernelTimes> time(const Selection &Tried) {
    ++Runs;
    KernelTimes Times;
    for (const auto &[Kernel, Own] : Costs) {
      const bool IsTried = Tried.contains(Kernel);
      const uint64_t Cost =
          IsTried ? Own.at(Tried.at(Kernel).front()) : GenericNs;
      if (Cost == Fails)
        return createStringError("it crashed");
      Times[Kernel] = {.Nanoseconds = Cost,
                       .Launches = Launches,
                       .VariantLaunches = IsTried ? Launches : 0};
    }
    return Times;
  }

  Selection winners(uint64_t Budget = 1000) {
    Selection Built;
    for (const auto &[Kernel, Own] : Costs)
      append_range(Built[Kernel], make_first_range(Own));
    Runs = 0;
    return cantFail(search(Built,
                           {[&](const Selection &Tried) { return time(Tried); },
                            [&] { return Budget - std::min(Runs, Budget); },
                            [](auto &&...) { return 200; }},
                           Found));
  }

  /// By kernel, and then by candidate.
  std::map<std::string, std::map<std::string, uint64_t>> Costs;
  uint64_t Launches = 1;
  uint64_t Runs = 0;
  Verdicts Found;
};

} // namespace

TEST_F(Search, EachKernelGetsItsOwnWinner) {
  Costs["a"] = {{"any-size", 900000}, {"any-size+x", 700000}};
  Costs["b"] = {{"any-size", 800000}, {"any-size+x", 2000000}};
  Costs["c"] = {{"any-size", 999000}};
  EXPECT_THAT(winners(), ElementsAre(Pair("a", ElementsAre("any-size+x")),
                                     Pair("b", ElementsAre("any-size"))));
}

TEST_F(Search, ExactValuesMustBeatTheGeneralTier) {
  Costs["a"] = {{"any-size", 800000}, {"size1", 798000}};
  Costs["b"] = {{"any-size", 800000}, {"size1", 600000}};
  EXPECT_THAT(winners(),
              ElementsAre(Pair("a", ElementsAre("any-size")),
                          Pair("b", ElementsAre("size1", "any-size"))));
}

TEST_F(Search, AFailureIsTracedToItsKernel) {
  Costs["a"] = Costs["c"] = {{"any-size", 500000}};
  Costs["b"] = {{"any-size", Fails}};
  EXPECT_EQ(winners().size(), 2U);
  EXPECT_EQ(Found["b"]["any-size"].Outcome, Verdict::Dropped);
  EXPECT_EQ(Found["b"]["any-size"].Reason, "it crashed");
}

TEST_F(Search, AGainMustRepayItsGuards) {
  Costs["a"] = {{"any-size", 900000}};
  Launches = 1000;
  EXPECT_THAT(winners(), IsEmpty());
}

TEST_F(Search, RunsKeepToTheBudget) {
  for (unsigned I = 0; I < 40; ++I)
    Costs["a"]["any-size+" + std::to_string(I)] = 500000 + I;
  for (const uint64_t Budget : {6, 12, 30, 50}) {
    EXPECT_EQ(winners(Budget).size(), 1U) << Budget;
    EXPECT_LE(Runs, Budget);
    EXPECT_EQ(Found["a"]["any-size+9"].Reason, "the budget ran out");
  }
}

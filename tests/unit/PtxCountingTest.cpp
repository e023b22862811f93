// Instruments PTX functions that have random jumps, runs them, and compares the
// counters with the visits that the functions counted.

#include "PtxThread.h"
#include "abi/Manifest.h"
#include "ptx/Instrument.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <gmock/gmock.h>

#include <random>

using namespace llvm;
using namespace warpheat;

/// Returns a random ending for \p Block. Drawing zero always leads to the next
/// block, and so to the end of the function.
static std::string randomJump(std::mt19937 &Random, unsigned Block,
                              unsigned Blocks) {
  auto AnyBlock = [&] { return Random() % Blocks; };
  // Rare exits make long loops, which overflow their fields.
  const std::string Draw =
      formatv("choose %r1, {0};\nsetp.eq.u32 %p1, %r1, 0;\n",
              Random() % 3 == 0 ? 3000 : 2);
  switch (Random() % 8) {
  case 0:
    return "";
  case 1:
    return Draw + "setp.eq.u32 %p1, %r1, 1;\n@%p1 ret;\n";
  case 2:
    return formatv("choose %r1, 3;\nT{0}: .branchtargets L{1}, L{2}, L{3};\n"
                   "brx.idx %r1, T{0};\n",
                   Block, Block + 1, AnyBlock(), AnyBlock());
  case 3:
    return Draw +
           formatv("@%p1 bra L{0};\nbra.uni L{1};\n", Block + 1, AnyBlock())
               .str();
  case 4:
    return Draw + formatv("@!%p1 bra L{0};\n", Block).str();
  default:
    return Draw + formatv("@!%p1 bra L{0};\n", AnyBlock()).str();
  }
}

static std::string randomPtx(unsigned Seed) {
  std::mt19937 Random(Seed);
  const unsigned Blocks = 2 + (Random() % 40);
  std::string Text =
      formatv(".version 8.0\n.target sm_{0}\n.visible {1} f()\n{{\n"
              ".loc 1 1 0\n",
              Seed % 4 == 0 ? 75 : 90, Seed % 3 == 0 ? ".func" : ".entry");
  for (unsigned Block = 0; Block < Blocks; ++Block)
    Text += formatv("L{0}:\n.loc 1 {1} 3\nvisit {0};\n{2}", Block, Block + 2,
                    randomJump(Random, Block, Blocks));
  return Text +
         formatv("L{0}:\nret;\n}\n.file 1 \"/dev/null\"\n", Blocks).str();
}

static std::vector<uint64_t> countersOf(const ptx::Module &Ptx,
                                        test::PtxThread &Thread) {
  // The manifest's first word is the table's address.
  std::vector<int64_t> Words;
  for (const StringRef Item : split(
           Ptx.find("__warpheat_manifest")->Text.split('{').second.rtrim("};"),
           ','))
    to_integer(Item, Words.emplace_back());
  const auto *Head =
      reinterpret_cast<const warpheat::abi::Manifest *>(Words.data());
  std::vector<uint64_t> Counters(Head->NumCounters);
  for (const warpheat::abi::Term &Term :
       ArrayRef(reinterpret_cast<const warpheat::abi::Term *>(Head + 1),
                Head->NumTerms))
    Counters[Term.Counter] +=
        Term.Weight * Thread.Memory[Term.Slot * sizeof(uint64_t)];
  return Counters;
}

namespace {

struct Outcome {
  std::vector<uint64_t> Counters;
  std::map<uint64_t, uint64_t> Visits;
};

} // namespace

static Outcome runInstrumented(unsigned Seed, bool Coverage,
                               CounterUpdate Update) {
  const ptx::Module Plain = cantFail(ptx::Module::parse(randomPtx(Seed)));
  const ptx::Module Instrumented = cantFail(ptx::Module::parse(
      cantFail(ptx::instrument(Plain,
                               {.Target = "sm_90",
                                .ModuleSymbol = "module",
                                .Coverage = Coverage,
                                .Divergence = Seed % 5 == 0,
                                .LikeFrontEnd = Coverage,
                                .Update = Update,
                                .IsSystemFile = [](StringRef) { return false; },
                                .NameOf = std::mem_fn(&StringRef::str)}))
          .Ptx));
  std::mt19937 Random(Seed);
  unsigned ChoicesLeft = 0;
  auto Choose = [&](uint32_t Below) -> uint32_t {
    ChoicesLeft -= ChoicesLeft == 0 ? 0 : 1;
    return ChoicesLeft == 0 ? 0 : Random() % Below;
  };
  test::PtxThread Thread(Choose);
  for (const unsigned Choices : {0, 10, 100, 3000}) {
    ChoicesLeft = Choices;
    Thread.run(*Instrumented.find("f"));
  }
  return {countersOf(Instrumented, Thread), Thread.Visits};
}

static void expectExact(unsigned Seed, bool Coverage) {
  SCOPED_TRACE(randomPtx(Seed));
  const Outcome Reference =
      runInstrumented(Seed, Coverage, CounterUpdate::ThreadAtomics);
  for (const uint64_t Visits : make_second_range(Reference.Visits))
    ASSERT_THAT(Reference.Counters, testing::Contains(Visits));
  for (const CounterUpdate Update :
       {CounterUpdate::Registers, CounterUpdate::WarpAtomics}) {
    const Outcome Actual = runInstrumented(Seed, Coverage, Update);
    ASSERT_EQ(Actual.Visits, Reference.Visits);
    ASSERT_EQ(Actual.Counters, Reference.Counters);
  }
}

TEST(PtxCounting, HeatIsExact) {
  for (unsigned Seed = 0; Seed < 100 && !HasFailure(); ++Seed)
    expectExact(Seed, /*Coverage=*/false);
}

TEST(PtxCounting, CoverageIsExact) {
  for (unsigned Seed = 100; Seed < 200 && !HasFailure(); ++Seed)
    expectExact(Seed, /*Coverage=*/true);
}

TEST(PtxCounting, AKernelThatCancelsBlocksCountsItsOwnEntries) {
  auto TakesEntriesFromGrid = [](StringRef InCallee) {
    const ptx::Module Plain = cantFail(ptx::Module::parse(
        (".version 8.6\n.target sm_100\n.func steal()\n{\n" + InCallee +
         "ret;\n}\n.visible .entry f()\n{\n.loc 1 1 0\ncall steal;\nret;\n}\n"
         ".file 1 \"/dev/null\"\n")
            .str()));
    const ptx::Instrumented Result = cantFail(
        ptx::instrument(Plain, {.Target = "sm_100",
                                .ModuleSymbol = "module",
                                .Update = CounterUpdate::Registers,
                                .IsSystemFile = [](StringRef) { return false; },
                                .NameOf = std::mem_fn(&StringRef::str)}));
    return StringRef(Result.Ptx).contains("%nctaid.x");
  };
  EXPECT_TRUE(TakesEntriesFromGrid(""));
  EXPECT_FALSE(TakesEntriesFromGrid(
      "clusterlaunchcontrol.try_cancel.async.b128 [answer], [arrived];\n"));
}

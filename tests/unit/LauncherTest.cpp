#include "launcher/Ptxas.h"
#include "launcher/clang/Job.h"

#include <gmock/gmock.h>

using namespace warpheat;
using testing::ElementsAre;
using testing::Pair;

TEST(JobListing, KeepsOddWordsWhole) {
  const JobListing Listing = JobListing::parse(
      "Debian clang version 22.1.8\nTarget: x\nclang: warning: hm\n"
      " \"cc\" \"a b\" \"\" \"-DX=\\\"\\$\\\\\n\\\"\"\n \"ld\"\n");
  EXPECT_EQ(Listing.ClangVersion.getMajor(), 22U);
  EXPECT_EQ(Listing.Messages, "clang: warning: hm\n");
  ASSERT_EQ(Listing.Jobs.size(), 2U);
  EXPECT_THAT(Listing.Jobs.front().Words,
              ElementsAre("cc", "a b", "", "-DX=\"$\\\n\""));
}

TEST(Ptxas, ReportKeepsOnlyDiagnostics) {
  const PtxasReport Report = PtxasReport::parse(
      "ptxas warning : careful\n"
      "ptxas info    : Compiling entry function 'k' for 'sm_90'\n"
      "    0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads\n"
      "ptxas info    : Used 70 registers, used 0 barriers\n");
  EXPECT_THAT(Report.Registers, ElementsAre(Pair("k", 70)));
  EXPECT_EQ(Report.Diagnostics, "ptxas warning : careful\n");
}

TEST(Ptxas, LimitKeepsTheLargestBlock) {
  // The warps that fit in one register file are 8, 8, 7, 5, 4, 3, 2.
  for (auto [Plain, Limit] : {std::pair{8U, 64U},
                              {64, 64},
                              {65, 72},
                              {81, 96},
                              {97, 128},
                              {129, 168},
                              {169, 255}})
    EXPECT_EQ(registerLimitLike(Plain), Limit) << Plain;
}

TEST(Ptxas, LimitsGoOnDefinitions) {
  const std::string Start = ".version 8.0\n.target sm_90\n";
  const ptx::Module Ptx = llvm::cantFail(ptx::Module::parse(
      Start + ".entry a()\n;\n.entry a()\n{}\n.entry ab()\n.maxntid 64\n{}\n"
              ".entry c()\n.maxnreg 128\n{}\n"));
  EXPECT_FALSE(hasLaunchBounds(Ptx, "a"));
  EXPECT_TRUE(hasLaunchBounds(Ptx, "ab"));
  EXPECT_EQ(withRegisterLimits(Ptx, {{"a", 64}, {"c", 72}}),
            Start + ".entry a()\n;\n.entry a()\n.maxnreg 64\n{}\n"
                    ".entry ab()\n.maxntid 64\n{}\n"
                    ".entry c()\n.maxnreg 72\n\n{}\n");
}

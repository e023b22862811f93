#include "profile/Candidate.h"
#include "report/Decisions.h"
#include "report/Table.h"
#include "support/Heartbeat.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <gmock/gmock.h>

using namespace warpheat;
using namespace std::chrono_literals;

TEST(Names, ALambdasKernelIsNamedByItsFunction) {
  // par_ranged2d_kernel<advec_cell_kernel(int, int, int, int)::lambda>
  const std::string Start =
      "_Z19par_ranged2d_kernelIZ17advec_cell_kerneliiiiEUliiE";
  EXPECT_EQ(formatFunction(Start + "_EvT_"),
            "par_ranged2d_kernel<advec_cell_kernel, lambda 1>");
  EXPECT_EQ(formatFunction(Start + "1_EvT_"),
            "par_ranged2d_kernel<advec_cell_kernel, lambda 3>");
}

TEST(Names, ALambdasLineTakesThePlaceOfItsNumber) {
  EXPECT_EQ(formatFunction("_Z4eachIZ4stepiEUliE0_EvT_", 40),
            "each<step, line 40>");
}

TEST(Heartbeat, OnlyALongStepIsMentioned) {
  testing::internal::CaptureStderr();
  {
    const Heartbeat Alive("hurrying", 1h);
  }
  {
    const Heartbeat Alive("waiting", 1ms);
    std::this_thread::sleep_for(500ms);
  }
  EXPECT_THAT(
      testing::internal::GetCapturedStderr(),
      testing::StartsWith("warpheat:       still waiting, after 0 s\n"));
}

TEST(Names, ATuningTakesItsLinesFromTheHeat) {
  Profile Contents;
  noteLambda(Contents["sm_90"].BySource["a.cu"].Lambdas,
             "_ZZ4stepiENKUliE0_clEi", 40);
  // Only the first kernel is made for that lambda. The last is for other::step.
  Tuning Tuned;
  for (const char *Name :
       {"_Z4eachIZ4stepiEUliE0_EvT_", "_Z4eachIZ4stepiEUliE_EvT_",
        "_Z4eachIZN5other4stepEiEUliE0_EvT_"})
    Tuned.Kernels.push_back({.Name = Name, .BeforeNs = 2, .AfterNs = 1});
  addLambdaLines(Tuned, Contents);

  const auto Stored = llvm::cantFail(
      parseJsonAs<Tuning>(llvm::formatv("{0}", asJson(Tuned)).str()));
  EXPECT_THAT(
      llvm::map_to_vector(Stored.Kernels, std::mem_fn(&KernelResult::Line)),
      testing::ElementsAre(40, 0, 0));
  std::string Summary;
  llvm::raw_string_ostream Out(Summary);
  printSummary(Out, Stored);
  EXPECT_THAT(Summary, testing::HasSubstr("each<step, line 40>"));
}

TEST(Verdicts, ADeclineThatUsersCannotActOnIsLeftOut) {
  KernelResult Kernel = {.Name = "scale"};
  Kernel.Verdicts["size1+merge2"] = {.Outcome = Verdict::Declined,
                                     .Reason = NothingToMerge};
  Kernel.Verdicts["size1+2x128"] = {.Outcome = Verdict::Declined,
                                    .Reason = "it has a barrier"};
  std::string Text;
  llvm::raw_string_ostream Out(Text);
  printVerdicts(Out, Kernel);
  EXPECT_EQ(Text, "\nscale:\n  declined, because it has a barrier: 2x128\n");
}

#include "report/Table.h"
#include "support/Heartbeat.h"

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

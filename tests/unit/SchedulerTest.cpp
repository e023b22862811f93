// The CPU device's scheduler at both warp widths, with kernels written in C++.

#include "cpu/run/Calls.h"

#include "llvm/Support/MathExtras.h"

#include <gtest/gtest.h>

using namespace warpheat::cpu;

namespace {

constexpr unsigned BlockThreads = 100;
constexpr unsigned NumBlocks = 5;

struct Seen {
  LaneMask SameBranch = 0;
  LaneMask Rejoined = 0;
  int64_t FromLastLane = 0;
  uint32_t Votes = 0;
};

struct Arguments {
  unsigned Width;
  Seen *Out;
};

class Scheduler : public testing::TestWithParam<unsigned> {};

} // namespace

/// As generated code does it: the lanes at the lowest step go first.
static LaneMask activeAt(Thread &Self, uint64_t Step) {
  const struct {
    ProgramPoint Header;
    uint64_t Step;
  } Here = {{nullptr, 1, 0}, Step};
  Self.At = &Here.Header;
  const LaneMask Active = calls::converge(Self, "", true);
  Self.At = nullptr;
  return Active;
}

static void kernel(Thread *Self, const void *Packed) {
  const auto &[Width, Out] = *static_cast<const Arguments *>(Packed);
  Seen &Own = Out[(Self->Facts->Index.X * BlockThreads) + Self->Index.X];
  if (Self->Lane % 2 == 1)
    Own.SameBranch = activeAt(*Self, 1);
  Own.Rejoined = activeAt(*Self, 2);
  Own.FromLastLane =
      calls::collective(*Self, "", WarpOp::Shuffle, Own.Rejoined, Self->Index.X,
                        std::bit_width(Own.Rejoined) - 1);
  Own.Votes = calls::barrier(*Self, "", 0, 0, Self->Lane == Width - 1, false);
  calls::exitThread(*Self);
}

TEST_P(Scheduler, LanesPartAndMeetWithinTheirWarp) {
  const unsigned Width = GetParam();
  std::vector<Seen> Out(size_t{NumBlocks} * BlockThreads);
  const Arguments Given = {Width, Out.data()};
  ASSERT_EQ(runKernel({.Entry = kernel,
                       .Arguments = &Given,
                       .GridSize = {NumBlocks},
                       .BlockSize = {BlockThreads},
                       .WarpWidth = Width}),
            Fault::None);

  for (size_t I = 0; I < Out.size(); ++I) {
    const unsigned First = llvm::alignDown(I % BlockThreads, Width);
    const unsigned Lanes = std::min(Width, BlockThreads - First);
    const auto All = llvm::maskTrailingOnes<LaneMask>(Lanes);
    EXPECT_EQ(Out[I].SameBranch, I % 2 == 1 ? All & 0xaaaaaaaaaaaaaaaa : 0);
    EXPECT_EQ(Out[I].Rejoined, All);
    EXPECT_EQ(Out[I].FromLastLane, First + Lanes - 1);
    EXPECT_EQ(Out[I].Votes, BlockThreads / Width);
  }
}

INSTANTIATE_TEST_SUITE_P(Widths, Scheduler, testing::Values(32, 64));

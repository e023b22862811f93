#include "counting/FieldLayout.h"

#include <gtest/gtest.h>

using namespace warpheat;

TEST(FieldLayout, PacksByBound) {
  // 33 flags take 2 words, 9 fields of 4 bits take 2, and 3 wide ones take 2.
  std::vector<uint32_t> Bounds(33, 1);
  Bounds.insert(Bounds.end(), 9, 7);
  Bounds.insert(Bounds.end(), 3, 8);
  EXPECT_EQ(FieldLayout(Bounds, 32).NumWords, 6U);
}

TEST(FieldLayout, LeavesRoomForTheWarpsSum) {
  // 32 * 7 fits a byte; 64 * 7 does not.
  EXPECT_EQ(FieldLayout({7}, 32).Parts.front().SumBits, 8U);
  EXPECT_EQ(FieldLayout({7}, 64).Parts.front().SumBits, 16U);
}

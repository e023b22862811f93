// A kernel that takes a set number of cycles, so that tests decide who wins.

#include "Test.h"

__global__ void wait(long long Cycles) {
  const long long Start = clock64();
  while (clock64() - Start < Cycles) {
  }
}

int main(int /*Count*/, char **Words) {
  wait<<<1, 1>>>(std::strtoll(Words[1], nullptr, 10));
  finish();
}

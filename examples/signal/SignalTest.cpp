#include "Signal.h"

#include <cstdio>
#include <cstdlib>

int main() {
  // A triangle wave of 1,000 periods, with a spike on every third sample.
  constexpr int Periods = 1000;
  std::vector<float> Samples;
  for (int I = 0; I < Periods * 256; ++I) {
    const int Spike = I % 3 == 1 ? 3 : 0;
    Samples.push_back(
        static_cast<float>(128 - std::abs(I % 256 - 128) + Spike));
  }
  const long Before = countPeaks(Samples);
  // Every mean of nine holds three spikes.
  const long After = countPeaks(smooth(Samples, 4));
  std::printf("%ld peaks, and %ld once smoothed\n", Before, After);
  return Before > After && After == Periods ? 0 : 1;
}

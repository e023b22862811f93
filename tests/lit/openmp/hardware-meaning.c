// A region's variants leave to the hardware what C leaves undefined.
//
// RUN: %scratch
// DEFINE: %{build} = warpheat %omp-clang -O2 %omp-target %s
// RUN: %{build} -fprofile-generate-gpu -o app && ./app
// RUN: warpheat merge . -o app.heat
// RUN: WARPHEAT_DEBUG_BUILD_ALL=1 %{build} -fprofile-use-gpu=app.heat -o all
// RUN: for number in 0 1 2 3 4; do WARPHEAT_DEBUG_CANDIDATE=$number WARPHEAT_LOG=launches ./all 2>> log | \
// RUN:   FileCheck %s || exit; done
// RUN: grep 'variant size1' log

#include <stdio.h>

int main(int NumWords, char **Words) {
  (void)Words;
  const int Width = 31 + NumWords;
  const float Large = 1e20F * (float)NumWords;
  unsigned Out[4] = {0};
  // Some devices clamp and some wrap, but each makes zero of these zeros.
#pragma omp target teams distribute parallel for map(tofrom : Out)
  for (int I = 0; I < 4; ++I)
    Out[I] = 7 + (Out[I] << Width) + (Out[I] * (unsigned)Large);
  // CHECK: 7 7
  printf("%u %u\n", Out[0], Out[3]);
}

// A region writes through a pointer that was never mapped. A rehearsal could
// not restore that memory, so none is run, and each run prints 0 + 1.
//
// REQUIRES: no-gpu
// RUN: %scratch
// RUN: warpheat optimize --run './app >> printed' -- %omp-clang %omp-target -O2 %s -o app | FileCheck %s
// RUN: sort -u printed | diff - <(echo 1)
//
// CHECK: not compared, because it may write to memory that cannot be saved

#include <stdio.h>

#pragma omp requires unified_shared_memory

static void increment(int *Data, int Count) {
#pragma omp target teams distribute parallel for
  for (int I = 0; I < Count; ++I)
    Data[I] += 1;
}

int main(int Count, char **Words) {
  static int Data[64];
  (void)Words;
  increment(Data, 63 + Count);
  printf("%d\n", Data[5]);
}

// A candidate of each region has lost a store. It is dropped before it can take
// a real launch, and the rehearsal leaves both the host's and the device's data
// as they were. Three rounds add 0 + 1 + ... + 63 = 2016 each, and
// Filled starts with 1 + 2 + ... + 64 = 2080.
//
// RUN: %scratch && export WARPHEAT_DEBUG_MISCOMPILE=size1
// RUN: warpheat optimize --run './app >> printed' -- %omp-clang %omp-target -O2 %s -o app | FileCheck %s
// RUN: sort -u printed | diff - <(echo 6048 6048 3024.0 8128)
//
// CHECK-COUNT-5: dropped, because its results differ from the generic kernel's:
// size1{{$}}

#include <stdio.h>

enum { Size = 64 };

#pragma omp declare target
/// Returns its argument, since the sequence repeats after 64 steps. It takes
/// long enough that each region has 1% of the time, also on a busy machine.
static int slowly(int Number) {
  for (int Step = 0; Step < Size * 2000; ++Step)
    Number = ((Number * 5) + 1) % Size;
  return Number;
}
#pragma omp end declare target

static void addToCopied(int *Data, int Count) {
#pragma omp target teams distribute parallel for map(tofrom : Data[0 : Count])
  for (int I = 0; I < Count; ++I)
    Data[I] += slowly(I);
}

static void addToResident(int *Data, int Count) {
#pragma omp target teams distribute parallel for
  for (int I = 0; I < Count; ++I)
    Data[I] += slowly(I);
}

static void addHalves(float *Data, int Count, float Factor) {
#pragma omp target teams distribute parallel for map(tofrom : Data[0 : Count])
  for (int I = 0; I < Count; ++I)
    Data[I] += (float)slowly(I) * Factor;
}

/// Whatever an earlier replay left on the device must not pass for a result.
static void fill(int *Data, int Count) {
#pragma omp target teams distribute parallel for map(from : Data[0 : Count])
  for (int I = 0; I < Count; ++I)
    Data[I] = slowly(I) + 1;
}

struct Vector {
  int *Data;
};

/// The device's copy of the pointer is set by the first launch that maps it.
static void addThroughMember(struct Vector *Numbers, int Count) {
#pragma omp target teams distribute parallel for map(                          \
        tofrom : Numbers->Data[0 : Count])
  for (int I = 0; I < Count; ++I)
    Numbers->Data[I] += slowly(I);
}

int main(void) {
  static int Filled[Size];
  struct Vector Numbers = {Filled};
  fill(Filled, Size);
  static int Copied[Size];
  static int Resident[Size];
  static float Halves[Size];
#pragma omp target data map(tofrom : Resident) map(to : Numbers)
  for (int Round = 0; Round < 3; ++Round) {
    addToCopied(Copied, Size);
    addToResident(Resident, Size);
    addHalves(Halves, Size, 0.5F);
    addThroughMember(&Numbers, Size);
  }
  for (int I = 1; I < Size; ++I) {
    Copied[0] += Copied[I];
    Resident[0] += Resident[I];
    Halves[0] += Halves[I];
    Filled[0] += Filled[I];
  }
  printf("%d %d %.1f %d\n", Copied[0], Resident[0], Halves[0], Filled[0]);
}

// What the threads of a team do together, and what each learns about itself.
//
// RUN: %scratch && %check-openmp %s %omp-clang

#include <omp.h>
#include <stdio.h>

int inCritical(int Value) { return Value + 1; }
int inSingle(int Value) { return Value + 1; }
int inTask(int Value) { return Value + 1; }

// Called from a parallel region, so its barriers are those of the caller.
static int passRound(int *Ring) {
  const int Thread = omp_get_thread_num();
  int Value = Thread;
  for (int Step = 0; Step < 5; ++Step) {
    Ring[Thread] = Value;
#pragma omp barrier
    Value = Ring[(Thread + 1) % omp_get_num_threads()];
#pragma omp barrier
  }
  return Value == (Thread + 5) % omp_get_num_threads();
}

// One lane, part of a warp, whole warps, and warps and a part.
static void together(int Threads) {
  int Ring[64];
  int Counts[6] = {0};
#pragma omp target map(Ring, Counts)
  {
    int Shared = 0;
#pragma omp parallel num_threads(Threads)
    {
      const int IsRight = passRound(Ring);
#pragma omp atomic
      Counts[0] += IsRight;
#pragma omp critical
      Shared = inCritical(Shared);
#pragma omp single
      Counts[1] = inSingle(Counts[1]);
#pragma omp masked filter(Threads - 1)
      Counts[2] = omp_get_thread_num() + 1;
#pragma omp master
      ++Counts[3];
#pragma omp sections
      {
        ++Counts[4];
#pragma omp section
        ++Counts[5];
      }
    }
    Counts[0] += Shared;
  }
  printf("%d: %d %d %d %d %d %d\n", Threads, Counts[0], Counts[1], Counts[2],
         Counts[3], Counts[4], Counts[5]);
}
// CHECK: 1: 2 1 1 1 1 1
// CHECK-NEXT: 7: 14 1 7 1 1 1
// CHECK-NEXT: 64: 128 1 64 1 1 1
// CHECK-NEXT: 45: 90 1 45 1 1 1

static void locks(void) {
  int Total = 0;
#pragma omp target map(Total)
  {
    omp_lock_t Lock;
    omp_init_lock(&Lock);
    omp_set_lock(&Lock);
    Total = omp_test_lock(&Lock) ? 1000 : 0;
    omp_unset_lock(&Lock);
#pragma omp parallel num_threads(40)
    // Lanes in lockstep need this form of loop, in which the lane that holds
    // the lock releases it before any lane tries again.
    for (int Try = 0, Done = 0; Try < 1000000 && Done != 3; ++Try) {
      if (omp_test_lock(&Lock)) {
        ++Total;
        ++Done;
        omp_unset_lock(&Lock);
      }
    }
    omp_destroy_lock(&Lock);
  }
  printf("locks: %d\n", Total);
  // CHECK-NEXT: locks: 120
}

// Large does not fit in shared memory, and follows Small, which does.
static void sharedStack(void) {
  int Sum = 0;
#pragma omp target teams num_teams(2) map(Sum)
  {
    int Small[4] = {0};
    int Large[2000];
#pragma omp parallel for
    for (int I = 0; I < 2000; ++I)
      Large[I] = I;
#pragma omp parallel for
    for (int I = 0; I < 4; ++I)
      Small[I] = Large[1999 - I];
#pragma omp atomic
    Sum += Small[0] - Small[3];
  }
  printf("stack: %d\n", Sum);
  // CHECK-NEXT: stack: 6
}

static void tasks(void) {
  int Values[4] = {0};
#pragma omp target map(Values)
#pragma omp parallel num_threads(3)
#pragma omp single
  {
#pragma omp task depend(out : Values[0]) if (0)
    Values[0] = inTask(4);
#pragma omp task depend(in : Values[0]) untied
    {
#pragma omp taskyield
      Values[1] = inTask(Values[0]);
    }
#pragma omp taskwait
    int Last = 0;
#pragma omp taskloop lastprivate(Last) grainsize(2)
    for (int I = 0; I < 9; ++I)
      Last = inTask(I);
    Values[3] = Last + omp_in_final();
#pragma omp task final(1)
    Values[2] = omp_in_final();
  }
  printf("tasks: %d %d %d %d\n", Values[0], Values[1], Values[2], Values[3]);
  // CHECK-NEXT: tasks: 5 6 1 9
}

static void queries(void) {
  int Told[12] = {0};
#pragma omp target teams num_teams(2) thread_limit(96) map(Told)
  if (omp_get_team_num() == 1) {
    Told[0] = omp_get_num_teams();
#pragma omp parallel num_threads(5)
    if (omp_get_thread_num() == 3) {
      Told[1] = omp_get_num_threads();
      Told[2] = omp_in_parallel();
      Told[3] = omp_get_thread_limit() >= 5;
      const int Level = omp_get_level();
#pragma omp parallel num_threads(4)
      {
        Told[4] = omp_get_num_threads();
        Told[5] = omp_get_thread_num();
        Told[6] = omp_get_level() - Level;
        Told[7] = omp_get_ancestor_thread_num(Level);
        Told[8] = omp_get_team_size(Level);
        Told[9] = omp_get_team_size(Level + 2);
        Told[10] = omp_get_active_level();
      }
    }
  }
#pragma omp target map(Told)
  {
    omp_set_num_threads(6);
#pragma omp parallel
#pragma omp atomic
    ++Told[11];
  }
  for (int I = 0; I < 12; ++I)
    printf("%d%c", Told[I], I == 11 ? '\n' : ' ');
  // CHECK-NEXT: 2 5 1 1 1 0 1 3 5 -1 1 6
}

int main(void) {
  const int Sizes[] = {1, 7, 64, 45};
  for (int I = 0; I < 4; ++I)
    together(Sizes[I]);
  locks();
  sharedStack();
  tasks();
  queries();
  // 1 + 7 + 64 + 45 threads, in four regions; and 2 + 9 in tasks.
  // CHECK-NEXT: inCritical=117 inSingle=4 inTask=11
}

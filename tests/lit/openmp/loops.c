// Every schedule runs each iteration once, in SPMD mode and in generic mode.
//
// RUN: %scratch && %check-openmp %s %omp-clang

#include <limits.h>
#include <omp.h>
#include <stdio.h>

enum { N = 1000 };

int iteration(int Index) { return Index; }
int inSimd(int Index) { return Index; }
int perTeam(int Value) { return Value; }

static void report(const char *Label, int *Runs, int Last) {
  int Wrong = 0;
  for (int I = 0; I < N; ++I) {
    Wrong += Runs[I] != 1;
    Runs[I] = 0;
  }
  printf("%s: %d wrong, last %d\n", Label, Wrong, Last);
}

// NOLINTBEGIN(bugprone-macro-parentheses): they are a type and clauses.
#define PRAGMA(Text) _Pragma(#Text)
#define COMBINED(Type, Clauses)                                                \
  Last = -1;                                                                   \
  PRAGMA(omp target teams distribute parallel for lastprivate(Last)            \
             map(Runs[0 : N], Last) num_teams(3) Clauses)                      \
  for (Type I = 0; I < N; ++I)                                                 \
    ++Runs[Last = iteration((int)I)];                                          \
  report(#Clauses, Runs, Last)
// NOLINTEND(bugprone-macro-parentheses)

static void combined(int *Runs) {
  int Last = 0;
  COMBINED(int, num_threads(40));
  COMBINED(unsigned, schedule(static));
  COMBINED(long, schedule(static, 7) dist_schedule(static, 100));
  COMBINED(unsigned long, schedule(dynamic, 3) num_threads(70));
  COMBINED(int, schedule(guided) dist_schedule(static, INT_MAX));
  COMBINED(int, schedule(runtime));
  // CHECK-COUNT-6: 0 wrong, last 999
}

// Two loops in a row, of which threads leave the first at different times. The
// second has a loop of a nested region in it.
static void generic(int *Runs) {
  int Last = -1;
#pragma omp target map(Runs[0 : N], Last)
  {
    omp_set_schedule(omp_sched_guided, 2);
#pragma omp parallel num_threads(37)
    {
#pragma omp for schedule(runtime) nowait lastprivate(Last)
      for (int I = 0; I < N / 2; ++I)
        ++Runs[Last = iteration(I)];
#pragma omp for schedule(dynamic)
      for (int I = N / 2; I < N; I += 10) {
#pragma omp parallel for schedule(dynamic, 3) num_threads(1)
        for (int J = I; J < I + 10; ++J)
          ++Runs[iteration(J)];
      }
    }
  }
  report("generic", Runs, Last);
  // CHECK-NEXT: generic: 0 wrong, last 499
}

// The optimizer turns this one to SPMD mode, where all threads call perTeam.
static void distributed(int *Runs) {
#pragma omp target teams distribute num_teams(3) map(Runs[0 : N])
  for (int Row = 0; Row < N / 50; ++Row) {
    const int Start = perTeam(Row) * 50;
#pragma omp parallel for
    for (int I = 0; I < 50; ++I)
      ++Runs[iteration(Start + I)];
  }
  report("distributed", Runs, 0);
  // CHECK-NEXT: distributed: 0 wrong
}

// Twenty numbers are more than most regions capture.
static void captures(int *Runs, int A) {
  int B = A, C = A, D = A, E = A, F = A, G = A, H = A, J = A, K = A, L = A;
  int M = A, O = A, P = A, Q = A, R = A, S = A, T = A, U = A, V = A - 1;
#pragma omp target parallel for map(Runs[0 : N])
  for (int I = 0; I < N; ++I)
    Runs[I] = A + B + C + D + E + F + G + H + J + K - L - M - O - P - Q - R -
              S - T - U - V;
  report("captures", Runs, 0);
  // CHECK-NEXT: captures: 0 wrong
}

static void vectors(int *Runs) {
  int Last = -1;
#pragma omp target teams distribute parallel for simd num_teams(3)             \
    map(Runs[0 : N / 2])
  for (int I = 0; I < N / 2; ++I)
    ++Runs[inSimd(I)];
#pragma omp target simd lastprivate(Last) map(Runs[0 : N], Last)
  for (int I = N / 2; I < N; ++I)
    ++Runs[Last = inSimd(I)];
  report("simd", Runs, Last);
  // CHECK-NEXT: simd: 0 wrong, last 999
}

int main(void) {
  int Runs[N] = {0};
  combined(Runs);
  generic(Runs);
  distributed(Runs);
  captures(Runs, Runs[0] + 5);
  vectors(Runs);
  // Two halves and eight loops of 1,000 iterations, and 20 rows.
  // CHECK-NEXT: inSimd=1000 iteration=8000 {{.*}}perTeam=20{{( |$)}}
}

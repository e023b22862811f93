// Reductions within and across teams, of any number of either.
//
// RUN: %scratch && %check-openmp %s %omp-clang++

#include <stdio.h>

namespace {

/// Its data is not a whole number of words. Adding it to itself changes it.
struct Span {
  long long Sum = 0;
  short Count = 0;
  char Seen = 0;

  void add(const Span &Other) {
    Sum += Other.Sum;
    Count = static_cast<short>(Count + Other.Count);
    Seen = static_cast<char>(Seen | Other.Seen);
  }
};

} // namespace

#pragma omp declare reduction(join:Span : omp_out.add(omp_in))

extern "C" int term(int Index) { return Index + 1; }

template <typename T> static T across(int Teams, int Threads) {
  T Sum = 10;
  int Most = 0;
#pragma omp target teams distribute parallel for num_teams(Teams)              \
    thread_limit(Threads) reduction(+ : Sum) reduction(max : Most)
  for (int I = 0; I < 3000; ++I) {
    Sum += term(I);
    Most = I > Most ? I : Most;
  }
  return Sum + Most;
}

static void within(int Threads) {
  Span All;
#pragma omp target teams distribute num_teams(4) reduction(join : All)
  for (int Row = 0; Row < 6; ++Row) {
    Span OfRow;
#pragma omp parallel for num_threads(Threads) reduction(join : OfRow)
    for (int I = 0; I < 100; ++I)
      OfRow.add({term(I), 1, static_cast<char>(1 << Row)});
    All.add(OfRow);
  }
  printf("%lld %d %d\n", All.Sum, All.Count, All.Seen);
}

/// With no parallel region, the optimizer ends all but one thread at once.
static int alone() {
  int Sum = 0;
#pragma omp target teams distribute num_teams(40) reduction(+ : Sum)
  for (int I = 0; I < 100; ++I)
    Sum += term(I);
  return Sum;
}

int main() {
  // 10 + 3000 * 3001 / 2 + 2999. The last has more teams than records.
  // CHECK-COUNT-5: 4504509
  printf("%d\n", across<int>(1, 1));
  printf("%d\n", across<int>(5, 77));
  printf("%.0f\n", across<double>(2, 128));
  printf("%.0f\n", across<double>(70, 19));
  printf("%.0f\n", across<double>(1100, 2));
  // 6 * 5050, 6 * 100, and six bits.
  // CHECK-COUNT-3: 30300 600 63
  within(1);
  within(33);
  within(64);
  // CHECK-NEXT: 5050
  printf("%d\n", alone());
  // 5 * 3000 + 3 * 600 + 100
  // CHECK-NEXT: term=16900
}

#include <stdio.h>
#include <stdlib.h>

int third(int Value) { return Value / 3; }

static long total(int Size, int Step, double Scale) {
  long Sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : Sum) num_teams(2)
  for (int I = 0; I < Size; ++I) {
    if (I % Step == 0 && I > 10)
      Sum += third(I);
    else if (I < 0)
      Sum = 0;
    else
      for (int J = 0; J < Step; ++J)
        Sum += (long)(J * Scale);
  }
  return Sum;
}

int main(int Count, char **Words) {
  for (int I = 1; I < Count; ++I)
    printf("%ld\n", total(90, (int)strtol(Words[I], NULL, 10), 1.5));
}

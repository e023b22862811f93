// Conjugate gradients on a banded matrix: short kernels, and sums across teams.

#include <stdio.h>
#include <stdlib.h>

static double dot(const double *A, const double *B, int Size) {
  double Sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : Sum)
  for (int I = 0; I < Size; ++I)
    Sum += A[I] * B[I];
  return Sum;
}

static void combine(double *To, double Keep, const double *From, double Take,
                    int Size) {
#pragma omp target teams distribute parallel for
  for (int I = 0; I < Size; ++I)
    To[I] = Keep * To[I] + Take * From[I];
}

static void multiply(double *To, const double *From, int Size, int Band) {
#pragma omp target teams distribute parallel for
  for (int I = 0; I < Size; ++I) {
    double Sum = (2 * Band + 1) * From[I];
    for (int Away = 1; Away <= Band; ++Away) {
      if (I >= Away)
        Sum -= From[I - Away];
      if (I + Away < Size)
        Sum -= From[I + Away];
    }
    To[I] = Sum;
  }
}

int main(int Count, char **Words) {
  const int Size = Count > 1 ? (int)strtol(Words[1], NULL, 10) : 1 << 22;
  double *All = calloc(Size, 4 * sizeof(double));
  double *Solution = All, *Residual = Solution + Size;
  double *Direction = Residual + Size, *Image = Direction + Size;
  for (int I = 0; I < Size; ++I)
    Residual[I] = Direction[I] = I % 17 - 8;
  double First = 0, Error = 0;
#pragma omp target data map(All[0 : 4 * Size])
  {
    First = Error = dot(Residual, Residual, Size);
    for (int Round = 0; Round < 25; ++Round) {
      multiply(Image, Direction, Size, 3);
      const double Length = Error / dot(Direction, Image, Size);
      combine(Solution, 1, Direction, Length, Size);
      combine(Residual, 1, Image, -Length, Size);
      const double Next = dot(Residual, Residual, Size);
      combine(Direction, Next / Error, Residual, 1, Size);
      Error = Next;
    }
  }
  const int Converged = Error < 1e-8 * First;
  puts(Converged ? "converged" : "did not converge");
  free(All);
  return !Converged;
}

// A team for each row, with sequential code between its parallel regions.

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void softmax(const float *From, float *To, int Rows, int Width) {
#pragma omp target teams distribute
  for (int Row = 0; Row < Rows; ++Row) {
    const float *Input = From + Row * Width;
    float Most = -INFINITY, Sum = 0;
#pragma omp parallel for reduction(max : Most)
    for (int I = 0; I < Width; ++I)
      Most = fmaxf(Most, Input[I]);
#pragma omp parallel for reduction(+ : Sum)
    for (int I = 0; I < Width; ++I)
      Sum += expf(Input[I] - Most);
    const float Scale = 1 / Sum;
#pragma omp parallel for
    for (int I = 0; I < Width; ++I)
      To[Row * Width + I] = expf(Input[I] - Most) * Scale;
  }
}

int main(int Count, char **Words) {
  const int Rows = Count > 1 ? (int)strtol(Words[1], NULL, 10) : 8192;
  const int Width = 2000;
  const int Cells = Rows * Width;
  float *From = malloc(Cells * sizeof(float));
  float *To = calloc(Cells, sizeof(float));
  for (int At = 0; At < Cells; ++At)
    From[At] = (float)(At * 2654435761u >> 24) / 32;
#pragma omp target data map(to : From[0 : Cells]) map(from : To[0 : Cells])
  for (int Round = 0; Round < 20; ++Round)
    softmax(From, To, Rows, Width);
  int Wrong = 0;
  for (int Row = 0; Row < Rows; ++Row) {
    double Sum = 0;
    for (int I = 0; I < Width; ++I)
      Sum += To[Row * Width + I];
    Wrong += !(fabs(Sum - 1) < 1e-3);
  }
  printf("%d rows wrong\n", Wrong);
  free(From);
  free(To);
  return Wrong != 0;
}

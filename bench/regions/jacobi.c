// Heat on a plate: one combined construct over two loops, bound by memory.

#include <stdio.h>
#include <stdlib.h>

static void step(const float *From, float *To, int Side, float Rate) {
#pragma omp target teams distribute parallel for collapse(2)
  for (int Y = 1; Y < Side - 1; ++Y)
    for (int X = 1; X < Side - 1; ++X) {
      const int At = Y * Side + X;
      To[At] =
          From[At] + Rate * (From[At - 1] + From[At + 1] + From[At - Side] +
                             From[At + Side] - 4 * From[At]);
    }
}

int main(int Count, char **Words) {
  const int Side = Count > 1 ? (int)strtol(Words[1], NULL, 10) : 4096;
  const int Cells = Side * Side;
  float *Even = calloc(Cells, sizeof(float));
  float *Odd = calloc(Cells, sizeof(float));
  for (int Y = Side / 2 - 4; Y < Side / 2 + 4; ++Y)
    Even[Y * Side + Side / 2] = 1000;
#pragma omp target data map(Even[0 : Cells]) map(to : Odd[0 : Cells])
  for (int Round = 0; Round < 20; ++Round) {
    step(Even, Odd, Side, 0.2f);
    step(Odd, Even, Side, 0.2f);
  }
  // No heat has reached the edge.
  double Heat = 0;
  for (int At = 0; At < Cells; ++At)
    Heat += Even[At];
  printf("heat %.0f\n", Heat);
  const int Wrong =
      Heat < 7999 || Heat > 8001 || Even[Side / 2 * Side + Side / 2] > 500;
  free(Even);
  free(Odd);
  return Wrong;
}

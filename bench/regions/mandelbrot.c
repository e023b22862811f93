// Escape times: uneven loops with branches in them, bound by arithmetic.

#include <stdio.h>
#include <stdlib.h>

static int escape(float Real, float Imaginary, int Most) {
  float X = 0, Y = 0;
  for (int Step = 0; Step < Most; ++Step) {
    if (X * X + Y * Y > 4)
      return Step;
    const float Next = X * X - Y * Y + Real;
    Y = 2 * X * Y + Imaginary;
    X = Next;
  }
  return Most;
}

static void draw(int *Picture, int Side, int Most) {
#pragma omp target teams distribute parallel for
  for (int At = 0; At < Side * Side; ++At) {
    const int Row = At / Side;
    Picture[At] = escape(3 * (float)(At % Side) / Side - 2,
                         3 * (float)Row / Side - 1.5f, Most);
  }
}

int main(int Count, char **Words) {
  const int Side = Count > 1 ? (int)strtol(Words[1], NULL, 10) : 3000;
  const int Most = 500;
  int *Picture = calloc(Side, Side * sizeof(int));
#pragma omp target data map(from : Picture[0 : Side * Side])
  for (int Round = 0; Round < 10; ++Round)
    draw(Picture, Side, Most);
  int Inside = 0;
  for (int At = 0; At < Side * Side; ++At)
    Inside += Picture[At] == Most;
  // The Mandelbrot set's area is about 1.507.
  const double Area = 9.0 * Inside / Side / Side;
  printf("area %.2f\n", Area);
  free(Picture);
  return Area < 1.48 || Area > 1.56;
}

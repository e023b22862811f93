// Lanes pass values round a warp in place, with nothing to order them. Each of
// the 9 rounds must stay, though to one thread they all look the same.
//
// Clang's own build drops the rounds, so only nvcc's kernel works.
//
// REQUIRES: nvcc
// RUN: %scratch && warpheat --device cpu %nvcc -fprofile-generate=raw %s -o app
// RUN: ./app && warpheat merge raw -o app.heat && export WARPHEAT_DEBUG_BUILD_ALL=1
// RUN: warpheat %nvcc -fprofile-use=app.heat -keep %s -o app && FileCheck %s < repeated-copies.ptx
// RUN: %if gpu %{ for n in 1 2 3 5 8; do WARPHEAT_DEBUG_CANDIDATE=$n ./app check || exit; done %}

#include "Test.h"

// CHECK: .entry rotate__warpheat_
// CHECK-COUNT-9: st.global
// CHECK-NEXT: ret;
extern "C" __global__ void rotate(const int *In, int *Out, int Rounds, int Gain,
                                  int Scale) {
  for (int Round = 0; Round < Rounds; ++Round)
    Out[threadIdx.x] = In[(threadIdx.x + 1) % 32] + (Gain * Scale);
}

int main(int NumWords, char ** /*Words*/) {
  int *Piece = shared<int>(128) + 64;
  for (int I = 0; I < 32; ++I)
    Piece[I] = I;
  rotate<<<1, 32>>>(Piece, Piece, 9, 0, 1);
  finish();
  return NumWords > 1 && Piece[0] != 9;
}

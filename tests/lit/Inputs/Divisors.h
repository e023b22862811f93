#ifndef WARPHEAT_TESTS_DIVISORS_H
#define WARPHEAT_TESTS_DIVISORS_H

/// Has a branch, and so a counter, for each number from 2 to N.
template <unsigned N> __device__ void divisors(unsigned Value, unsigned *Out) {
  if (Value % N == 0)
    atomicAdd(Out + N, 1);
  if constexpr (N > 2)
    divisors<N - 1>(Value, Out);
}

#endif

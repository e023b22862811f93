#ifndef WARPHEAT_TESTS_TEST_H
#define WARPHEAT_TESTS_TEST_H

#include <cstdio>
#include <cstdlib>

#define EXPECT(Condition)                                                      \
  do {                                                                         \
    if (!(Condition)) {                                                        \
      (void)std::fprintf(stderr, "line %d: %s\n", __LINE__, #Condition);       \
      std::exit(1);                                                            \
    }                                                                          \
  } while (false)

/// Returns zeroed memory that host and device share.
template <typename T> T *shared(size_t Count) {
  T *Data = nullptr;
  EXPECT(cudaMallocManaged(&Data, Count * sizeof(T)) == cudaSuccess);
  EXPECT(cudaMemset(Data, 0, Count * sizeof(T)) == cudaSuccess);
  EXPECT(cudaDeviceSynchronize() == cudaSuccess);
  return Data;
}

inline void finish() {
  EXPECT(cudaGetLastError() == cudaSuccess);
  EXPECT(cudaDeviceSynchronize() == cudaSuccess);
}

#endif

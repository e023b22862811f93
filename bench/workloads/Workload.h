// What every workload needs around its kernels: error checks, the SIZE
// argument, seeded random numbers, device buffers and the verdict.

#ifndef WARPHEAT_BENCH_WORKLOAD_H
#define WARPHEAT_BENCH_WORKLOAD_H

#include <cuda_runtime.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#define CUDA_CHECK(Call) checkCuda((Call), #Call, __FILE__, __LINE__)

inline void checkCuda(cudaError_t Error, const char *Call, const char *File,
                      int Line) {
  if (Error == cudaSuccess)
    return;
  std::fprintf(stderr, "%s:%d: %s: %s\n", File, Line, Call,
               cudaGetErrorString(Error));
  std::puts("FAIL");
  std::exit(1);
}

/// Returns the optional SIZE argument, or exits with 2 on wrong usage. "other"
/// is near the default, and odd.
inline int parseSize(int Argc, char **Argv, int Default, int Max) {
  if (Argc < 2)
    return Default;
  if (Argc == 2 && std::strcmp(Argv[1], "other") == 0)
    return (Default / 8 * 7) | 1;
  int Size = 0;
  const char *End = Argv[1] + std::strlen(Argv[1]);
  std::from_chars_result Parsed = std::from_chars(Argv[1], End, Size);
  if (Argc > 2)
    std::fprintf(stderr, "%s: unexpected argument '%s'\n", Argv[0], Argv[2]);
  else if (Parsed.ec != std::errc() || Parsed.ptr != End || Size < 1 ||
           Size > Max)
    std::fprintf(stderr, "%s: SIZE '%s' is not a whole number from 1 to %d\n",
                 Argv[0], Argv[1], Max);
  else
    return Size;
  std::fprintf(stderr, "usage: %s [SIZE|other]  (default %d)\n", Argv[0],
               Default);
  std::exit(2);
}

inline int divideUp(int Count, int Divisor) {
  return (Count + Divisor - 1) / Divisor;
}

/// The SplitMix64 algorithm. Unlike <random>'s distributions it gives the same
/// numbers everywhere, so the host can replay a device thread's stream.
class Random {
public:
  __host__ __device__ explicit Random(uint64_t Seed) : State(Seed) {}

  __host__ __device__ uint32_t next() {
    uint64_t Z = State += 0x9e3779b97f4a7c15;
    Z = (Z ^ (Z >> 30)) * 0xbf58476d1ce4e5b9;
    Z = (Z ^ (Z >> 27)) * 0x94d049bb133111eb;
    return static_cast<uint32_t>((Z ^ (Z >> 31)) >> 32);
  }

  /// Returns a number in [0, Bound).
  __host__ __device__ int below(int Bound) {
    return static_cast<int>(static_cast<uint64_t>(next()) * Bound >> 32);
  }

  /// Returns a number in [0, 1).
  __host__ __device__ float uniform() {
    return static_cast<int>(next() >> 8) * 0x1p-24f;
  }

  float uniform(float Low, float High) {
    return Low + (High - Low) * uniform();
  }

  std::vector<float> uniformVector(size_t Count, float Low, float High) {
    std::vector<float> Values(Count);
    for (float &Value : Values)
      Value = uniform(Low, High);
    return Values;
  }

private:
  uint64_t State;
};

/// Returns the indices to check: all of [0, Count) if there are at most Limit,
/// and otherwise both ends, where bounds errors show, and a random choice.
inline std::vector<int> sampleIndices(int Count, int Limit) {
  std::vector<int> Indices(std::min(Count, Limit));
  Random Rng(Count);
  for (int I = 0; I < static_cast<int>(Indices.size()); ++I)
    Indices[I] = Count <= Limit ? I : Rng.below(Count);
  Indices.front() = 0;
  Indices.back() = Count - 1;
  return Indices;
}

template <typename T> class DeviceBuffer {
public:
  /// Allocates a buffer of zeros.
  explicit DeviceBuffer(size_t Count) : Count(Count) {
    CUDA_CHECK(cudaMalloc(&Data, bytes()));
    fillBytes(0);
  }

  explicit DeviceBuffer(const std::vector<T> &Host) : Count(Host.size()) {
    CUDA_CHECK(cudaMalloc(&Data, bytes()));
    CUDA_CHECK(cudaMemcpy(Data, Host.data(), bytes(), cudaMemcpyHostToDevice));
  }

  DeviceBuffer(const DeviceBuffer &) = delete;
  DeviceBuffer &operator=(const DeviceBuffer &) = delete;
  ~DeviceBuffer() { CUDA_CHECK(cudaFree(static_cast<void *>(Data))); }

  T *data() const { return Data; }
  void fillBytes(int Byte) {
    CUDA_CHECK(cudaMemset(static_cast<void *>(Data), Byte, bytes()));
  }

  /// Waits for earlier kernels, and so reports their errors.
  std::vector<T> download() const {
    std::vector<T> Host(Count);
    CUDA_CHECK(cudaMemcpy(Host.data(), Data, bytes(), cudaMemcpyDeviceToHost));
    return Host;
  }

private:
  size_t bytes() const { return Count * sizeof(T); }

  T *Data = nullptr;
  size_t Count;
};

/// Collects comparisons, and describes the first few that fail.
class Verdict {
public:
  void expectNear(const char *What, int Index, double Got, double Want,
                  double Tolerance) {
    // Negated so that a NaN fails.
    if (!(std::fabs(Got - Want) <= Tolerance) && ++Failures <= MaxReported)
      std::fprintf(stderr, "%s[%d] is %.12g, expected %.12g\n", What, Index,
                   Got, Want);
  }

  void expectEqual(const char *What, int Index, double Got, double Want) {
    expectNear(What, Index, Got, Want, 0);
  }

  /// Checks a chaotic computation, where rounding sends a few items down
  /// another path. One may always differ, so small samples do not fail by luck.
  void expectFewDiffer(const char *What, int Different, int Total,
                       double Share) {
    if (Different > 1 + Share * Total && ++Failures <= MaxReported)
      std::fprintf(stderr, "%d of %d %s differ from the host's\n", Different,
                   Total, What);
  }

  /// Prints the last line and returns the exit status.
  int finish() const {
    std::puts(Failures ? "FAIL" : "PASS");
    return Failures ? 1 : 0;
  }

private:
  static constexpr int MaxReported = 5;
  long long Failures = 0;
};

#endif // WARPHEAT_BENCH_WORKLOAD_H

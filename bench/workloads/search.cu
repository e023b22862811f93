// Batches of binary searches in a sorted table; some of the queries are absent.
// SIZE is the number of keys, and of queries in each batch.

#include "Workload.h"

constexpr int BlockSize = 256;
constexpr int Batches = 4;
constexpr int Rounds = 8;
constexpr int Absent = -1;

__global__ void search(const int *Keys, int KeyCount, const int *Queries,
                       int QueryCount, int *Positions) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I >= QueryCount)
    return;
  int Query = Queries[I];
  int Low = 0, High = KeyCount - 1, Position = Absent;
  while (Low <= High) {
    int Middle = Low + (High - Low) / 2;
    int Key = Keys[Middle];
    if (Key == Query) {
      Position = Middle;
      break;
    }
    if (Key < Query)
      Low = Middle + 1;
    else
      High = Middle - 1;
  }
  Positions[I] = Position;
}

int main(int Argc, char **Argv) {
  int Count = parseSize(Argc, Argv, 1 << 21, 1 << 26);
  Random Rng(11);
  std::vector<int> Keys(Count), Queries(Batches * Count);
  int Last = 0;
  for (int &Key : Keys)
    Key = Last += 1 + Rng.below(3);
  for (int &Query : Queries)
    Query = Rng.below(Last + 2); // From below the first key to above the last.

  DeviceBuffer<int> DevKeys(Keys), DevQueries(Queries);
  DeviceBuffer<int> DevPositions(Queries.size());
  for (int Round = 0; Round < Rounds; ++Round) {
    for (int Batch = 0; Batch < Batches; ++Batch) {
      search<<<divideUp(Count, BlockSize), BlockSize>>>(
          DevKeys.data(), Count, DevQueries.data() + Batch * Count, Count,
          DevPositions.data() + Batch * Count);
      CUDA_CHECK(cudaGetLastError());
    }
  }

  std::vector<int> Positions = DevPositions.download();
  Verdict Check;
  for (int I : sampleIndices(Queries.size(), 50000)) {
    auto Found = std::lower_bound(Keys.begin(), Keys.end(), Queries[I]);
    bool Present = Found != Keys.end() && *Found == Queries[I];
    Check.expectEqual("Positions", I, Positions[I],
                      Present ? Found - Keys.begin() : Absent);
  }
  return Check.finish();
}

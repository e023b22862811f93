// Level-synchronous breadth-first searches of a random directed graph with a
// few hubs. SIZE is the number of vertices.

#include "Workload.h"

constexpr int BlockSize = 256;
constexpr int Searches = 16;
constexpr int Unvisited = -1;

/// Only marks the frontier's neighbours; leaving Level to the next kernel means
/// that no thread reads what another is writing.
__global__ void expand(int Vertices, const int *EdgeStart, const int *Targets,
                       const int *Level, int Depth, unsigned char *Reached) {
  int V = blockIdx.x * blockDim.x + threadIdx.x;
  if (V >= Vertices || Level[V] != Depth)
    return;
  for (int E = EdgeStart[V]; E < EdgeStart[V + 1]; ++E) {
    int Target = Targets[E];
    if (Level[Target] == Unvisited)
      Reached[Target] = 1;
  }
}

__global__ void visit(int Vertices, unsigned char *Reached, int Depth,
                      int *Level, int *Changed) {
  int V = blockIdx.x * blockDim.x + threadIdx.x;
  if (V < Vertices && Reached[V]) {
    Reached[V] = 0;
    Level[V] = Depth;
    *Changed = 1;
  }
}

struct Graph {
  std::vector<int> EdgeStart, Targets;
};

static Graph randomGraph(int Vertices) {
  Random Rng(3);
  Graph G;
  G.EdgeStart.resize(Vertices + 1);
  for (int V = 0; V < Vertices; ++V) {
    bool IsHub = Rng.below(100) == 0;
    G.EdgeStart[V + 1] = G.EdgeStart[V] + 1 + Rng.below(IsHub ? 200 : 8);
  }
  G.Targets.resize(G.EdgeStart[Vertices]);
  for (int &Target : G.Targets)
    Target = Rng.below(Vertices);
  return G;
}

static std::vector<int> hostLevels(const Graph &G, int Source) {
  std::vector<int> Level(G.EdgeStart.size() - 1, Unvisited), Queue{Source};
  Level[Source] = 0;
  for (size_t Head = 0; Head < Queue.size(); ++Head) {
    int V = Queue[Head];
    for (int E = G.EdgeStart[V]; E < G.EdgeStart[V + 1]; ++E) {
      if (Level[G.Targets[E]] == Unvisited) {
        Level[G.Targets[E]] = Level[V] + 1;
        Queue.push_back(G.Targets[E]);
      }
    }
  }
  return Level;
}

int main(int Argc, char **Argv) {
  int Vertices = parseSize(Argc, Argv, 1 << 19, 1 << 26);
  Graph G = randomGraph(Vertices);
  DeviceBuffer<int> EdgeStart(G.EdgeStart), Targets(G.Targets);
  DeviceBuffer<int> Level(Vertices), Changed(1);
  DeviceBuffer<unsigned char> Reached(Vertices);
  int Blocks = divideUp(Vertices, BlockSize);

  Random Rng(4);
  Verdict Check;
  for (int Search = 0; Search < Searches; ++Search) {
    int Source = Rng.below(Vertices);
    Level.fillBytes(0xff); // Unvisited.
    CUDA_CHECK(cudaMemset(Level.data() + Source, 0, sizeof(int)));
    for (int Depth = 0; Depth < Vertices; ++Depth) {
      Changed.fillBytes(0);
      expand<<<Blocks, BlockSize>>>(Vertices, EdgeStart.data(), Targets.data(),
                                    Level.data(), Depth, Reached.data());
      CUDA_CHECK(cudaGetLastError());
      visit<<<Blocks, BlockSize>>>(Vertices, Reached.data(), Depth + 1,
                                   Level.data(), Changed.data());
      CUDA_CHECK(cudaGetLastError());
      if (!Changed.download()[0])
        break;
    }

    // The host is too slow to repeat every search.
    if (Search != 0 && Search != Searches - 1)
      continue;
    std::vector<int> Got = Level.download(), Want = hostLevels(G, Source);
    for (int V = 0; V < Vertices; ++V)
      Check.expectEqual("Level", V, Got[V], Want[V]);
  }
  return Check.finish();
}

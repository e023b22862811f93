// A rehearsal must stop before a kernel, which is impossible inside a graph. So
// while launches are studied, a graph's nodes are put into the stream one by
// one. CUDA may run any graph in such an order. A graph with a node that has no
// exact counterpart in a stream is launched whole. Its launches are recorded,
// but not rehearsed.

#include "driver/Driver.h"
#include "driver/Graphs.h"
#include "driver/Launches.h"
#include "driver/Modules.h"

#include <algorithm>
#include <map>
#include <optional>

namespace warpheat::driver {
namespace {

// The driver's structures.
struct MemsetNode {
  uint64_t Start;
  size_t Pitch;
  unsigned Value;
  unsigned ElementBytes;
  size_t Width;
  size_t Height;
};

struct MemcpyNode {
  struct End {
    size_t Position[4];
    int MemoryType;
    uint64_t OnHost;
    uint64_t OnDevice;
    void *Array;
    void *Reserved;
    size_t Pitch;
    size_t Height;
  } From, To;
  size_t Extent[3];
};

struct HostNode {
  void (*Function)(void *);
  void *Argument;
};

} // namespace

/// A stream reads pageable memory when the copy is queued, but a graph only
/// when the copy runs.
static bool isPageable(const MemcpyNode::End &End) {
  enum : uint8_t { Host = 1, Unified = 4 };
  constexpr int TypeAttribute = 2;
  const int Attributes[] = {TypeAttribute};
  uint64_t Type = 0;
  void *Answers[] = {&Type};
  if (End.MemoryType != Host && End.MemoryType != Unified)
    return false;
  return !SUCCEEDS(cuPointerGetAttributes, 1U, +Attributes, +Answers,
                   End.MemoryType == Host ? End.OnHost : End.OnDevice) ||
         Type == 0;
}

static int fill(const MemsetNode &Node, void *Stream) {
  const auto &[Start, NodePitch, Value, ElementBytes, Width, Height] = Node;
  const size_t Pitch = Height == 1 ? Width * ElementBytes : NodePitch;
  if (ElementBytes == 1)
    return CALL_REAL(cuMemsetD2D8Async, Start, Pitch,
                     static_cast<uint8_t>(Value), Width, Height, Stream);
  if (ElementBytes == 2)
    return CALL_REAL(cuMemsetD2D16Async, Start, Pitch,
                     static_cast<uint16_t>(Value), Width, Height, Stream);
  return CALL_REAL(cuMemsetD2D32Async, Start, Pitch, Value, Width, Height,
                   Stream);
}

/// Returns a function that enqueues the node's work. It is empty if the node
/// has no counterpart in a stream.
static StreamWork workFor(void *Node) {
  if (KernelNode Launch = {};
      hasType(Node, NodeType::Kernel) &&
      SUCCEEDS(cuGraphKernelNodeGetParams_v2, Node, &Launch) &&
      isPlainLaunch(Node, Launch))
    return [=](void *Stream) {
      return launchKernel(
          Launch.handle(),
          {Launch.Grid, Launch.Block, Launch.SharedBytes, Stream, nullptr, 0},
          Launch.Pointers, Launch.Extra);
    };
  if (MemcpyNode Copy = {}; hasType(Node, NodeType::Memcpy) &&
                            SUCCEEDS(cuGraphMemcpyNodeGetParams, Node, &Copy) &&
                            !isPageable(Copy.From) && !isPageable(Copy.To))
    return [=](void *Stream) {
      return CALL_REAL(cuMemcpy3DAsync_v2, &Copy, Stream);
    };
  if (MemsetNode Fill = {}; hasType(Node, NodeType::Memset) &&
                            SUCCEEDS(cuGraphMemsetNodeGetParams, Node, &Fill))
    return [=](void *Stream) { return fill(Fill, Stream); };
  if (HostNode Call = {}; hasType(Node, NodeType::Host) &&
                          SUCCEEDS(cuGraphHostNodeGetParams, Node, &Call))
    return [=](void *Stream) {
      return CALL_REAL(cuLaunchHostFunc, Stream, Call.Function, Call.Argument);
    };
  if (void *Child = nullptr;
      hasType(Node, NodeType::Child) &&
      SUCCEEDS(cuGraphChildGraphNodeGetGraph, Node, &Child))
    return linearizeGraph(Child);
  if (hasType(Node, NodeType::Empty))
    return [](void * /*Stream*/) { return 0; };
  return nullptr;
}

static std::optional<std::vector<void *>> dependenciesOf(void *Node) {
  size_t Count = 0;
  // The first version refuses to list a programmatic dependency, and an older
  // driver has no other.
  auto List = [&](void **Nodes, uint64_t *Edges) {
    return SUCCEEDS(cuGraphNodeGetDependencies_v2, Node, Nodes, Edges,
                    &Count) ||
           SUCCEEDS(cuGraphNodeGetDependencies, Node, Nodes, &Count);
  };
  if (!List(nullptr, nullptr))
    return std::nullopt;
  std::vector<void *> Nodes(Count);
  std::vector<uint64_t> Edges(Count);
  if (Count != 0 && !List(Nodes.data(), Edges.data()))
    return std::nullopt;
  return Nodes;
}

/// Returns true if the node has a kernel that may wait for a kernel in a
/// parallel branch.
static bool mayWait(void *Node) {
  if (void *Child = nullptr;
      hasType(Node, NodeType::Child) &&
      SUCCEEDS(cuGraphChildGraphNodeGetGraph, Node, &Child))
    return std::ranges::any_of(nodesOf(Child), mayWait);
  KernelNode Launch = {};
  const Instance *Target =
      hasType(Node, NodeType::Kernel) &&
              SUCCEEDS(cuGraphKernelNodeGetParams_v2, Node, &Launch)
          ? findInstance(Launch.handle())
          : nullptr;
  return Target && Target->Record.MayWait != 0;
}

StreamWork linearizeGraph(void *Graph) {
  const std::vector<void *> Nodes = nodesOf(Graph);
  std::map<void *, size_t> NumAwaited;
  std::map<void *, std::vector<void *>> Dependents;
  std::vector<void *> Ready;
  for (void *Node : Nodes) {
    const auto Before = dependenciesOf(Node);
    if (!Before)
      return nullptr;
    NumAwaited[Node] = Before->size();
    for (void *Earlier : *Before)
      Dependents[Earlier].push_back(Node);
    if (Before->empty())
      Ready.push_back(Node);
  }
  std::vector<StreamWork> Sequence;
  bool HasBranches = false;
  for (size_t I = 0; I < Ready.size(); ++I) {
    HasBranches |= Ready.size() > I + 1;
    if (!Sequence.emplace_back(workFor(Ready[I])))
      return nullptr;
    for (void *Later : Dependents[Ready[I]])
      if (--NumAwaited[Later] == 0)
        Ready.push_back(Later);
  }
  if (Sequence.empty() || Sequence.size() != Nodes.size() ||
      (HasBranches && std::ranges::any_of(Nodes, mayWait)))
    return nullptr;
  return [Sequence = std::move(Sequence)](void *Stream) {
    for (const StreamWork &Next : Sequence)
      if (const int Status = Next(Stream); Status != 0)
        return Status;
    return 0;
  };
}

void recordLaunches(void *Graph) {
  for (void *Node : nodesOf(Graph)) {
    if (void *Child = nullptr;
        hasType(Node, NodeType::Child) &&
        SUCCEEDS(cuGraphChildGraphNodeGetGraph, Node, &Child))
      recordLaunches(Child);
    KernelNode Launch = {};
    Instance *Target =
        hasType(Node, NodeType::Kernel) &&
                SUCCEEDS(cuGraphKernelNodeGetParams_v2, Node, &Launch)
            ? findInstance(Launch.handle())
            : nullptr;
    if (!Target || Target->Record.NumFields == 0)
      continue;
    const auto &[Grid, Block] = std::pair(Launch.Grid, Launch.Block);
    if (Arguments Args(Target->Entry, Launch.Pointers, Launch.Extra);
        Args.areUnderstood())
      runtime::recordLaunch(Target->Record, {{{Grid.X, Grid.Y, Grid.Z},
                                              {Block.X, Block.Y, Block.Z}},
                                             Args.pointers()});
  }
}

} // namespace warpheat::driver

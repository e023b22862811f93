// A program can read a graph's nodes, but not those of the executable graph
// that is made from it. So the graph keeps its generic kernels, whether it was
// captured or built by hand. Variants stand in it only during the calls that
// copy it into an executable graph, and guards are checked at each of those.
// No other thread can notice, since CUDA lets only one use a graph at a time.

#include "driver/Driver.h"
#include "driver/Graphs.h"
#include "driver/Launches.h"
#include "driver/Modules.h"

#include <algorithm>
#include <list>
#include <span>

namespace warpheat::driver {

std::vector<void *> nodesOf(void *Graph) {
  size_t Count = 0;
  std::vector<void *> Nodes;
  if (SUCCEEDS(cuGraphGetNodes, Graph, static_cast<void **>(nullptr), &Count))
    Nodes.resize(Count);
  if (Nodes.empty() || !SUCCEEDS(cuGraphGetNodes, Graph, Nodes.data(), &Count))
    return {};
  return Nodes;
}

bool hasType(void *Node, NodeType Wanted) {
  int Type = -1;
  return SUCCEEDS(cuGraphNodeGetType, Node, &Type) &&
         Type == static_cast<int>(Wanted);
}

bool isPlainLaunch(void *Node, const KernelNode &Given) {
  enum : uint8_t { Cooperative = 2, ClusterSize = 4, DeviceUpdatable = 13 };
  auto IsSet = [&](int Attribute) {
    runtime::LaunchAttribute Answer = {};
    // An older driver does not know them all.
    return SUCCEEDS(cuGraphKernelNodeGetAttribute, Node, Attribute,
                    &Answer.Value[0]) &&
           Answer.Value[0] != 0;
  };
  void *Current = nullptr;
  return !IsSet(Cooperative) && !IsSet(ClusterSize) &&
         !IsSet(DeviceUpdatable) && SUCCEEDS(cuCtxGetCurrent, &Current) &&
         (!Given.Context || Given.Context == Current);
}

namespace {

/// A node's parameters with a variant, and the means to put the old ones back.
class Replacement {
public:
  /// Returns false if the generic kernel must stay.
  bool find(void *Changed, const KernelNode &Given);

  void *Node = nullptr;
  KernelNode Generic = {};
  KernelNode Variant = {};

private:
  void copyArguments(const abi::KernelEntry &Kernel, void **Given);

  /// The node owns the arguments that it shows, and frees them when it changes.
  std::vector<std::string> Values;
  std::vector<void *> Pointers;
  runtime::VariantLaunch Bound;
};

} // namespace

void Replacement::copyArguments(const abi::KernelEntry &Kernel, void **Given) {
  for (const abi::Parameter &Next : Kernel.Parameters)
    Values.emplace_back(static_cast<const char *>(*Given++), Next.Size);
  for (std::string &Value : Values)
    Pointers.push_back(Value.data());
}

bool Replacement::find(void *Changed, const KernelNode &Given) {
  Instance *Known =
      findInstance(Given.Function ? Given.Function : Given.Kernel);
  if (!Known && Given.Kernel)
    Known = findInstance(Given.Kernel);
  // A node that has its arguments in one buffer would not show them so again.
  if (!Known || Given.Extra ||
      !Arguments(Known->Entry, Given.Pointers, nullptr).areUnderstood() ||
      !isPlainLaunch(Changed, Given) || Known->runsInClusters())
    return false;
  copyArguments(Known->Entry, Given.Pointers);
  Node = Changed;
  Generic = Given;
  Generic.Pointers = Pointers.data();

  const abi::Kernel &Record = Known->Record;
  const auto &[Grid, Block] = std::pair(Given.Grid, Given.Block);
  const runtime::Launch Launch = {
      {{Grid.X, Grid.Y, Grid.Z}, {Block.X, Block.Y, Block.Z}}, Pointers.data()};
  const uint64_t Bit = runtime::deviceBit(Record);
  for (abi::Variant &Next : std::span(Record.Variants, Record.NumVariants)) {
    if (!Next.Enabled || Bit == 0 || !Known->fitsInGraphs(Next) ||
        !runtime::guardHolds(Next, Launch) ||
        !runtime::isUsable(Record, Next, Launch, Bit) ||
        !Bound.bind(Record, Next, Launch,
                    {Grid, Block, Given.SharedBytes, nullptr, nullptr, 0}) ||
        Bound.Config.SharedBytes > UINT32_MAX)
      continue;
    Variant = {.Function = Known->Loaded.of(Record, Next),
               .Grid = Bound.Config.Grid,
               .Block = Bound.Config.Block,
               .SharedBytes = static_cast<unsigned>(Bound.Config.SharedBytes),
               .Pointers = Bound.Arguments};
    runtime::logLaunch(Record, &Next);
    return true;
  }
  runtime::logLaunch(Record, nullptr);
  return false;
}

static void replaceKernels(void *Graph, std::list<Replacement> &Made) {
  for (void *Node : nodesOf(Graph)) {
    if (void *Child = nullptr;
        hasType(Node, NodeType::Child) &&
        SUCCEEDS(cuGraphChildGraphNodeGetGraph, Node, &Child))
      replaceKernels(Child, Made);
    KernelNode Given = {};
    if (!hasType(Node, NodeType::Kernel) ||
        !SUCCEEDS(cuGraphKernelNodeGetParams_v2, Node, &Given))
      continue;
    Replacement &Next = Made.emplace_back();
    if (!Next.find(Node, Given) ||
        !SUCCEEDS(cuGraphKernelNodeSetParams_v2, Node, &Next.Variant))
      Made.pop_back();
  }
}

int withVariants(void *Graph, const std::function<int()> &Call) {
  std::list<Replacement> Made;
  replaceKernels(Graph, Made);
  const int Status = Call();
  for (Replacement &Next : Made)
    CALL_REAL(cuGraphKernelNodeSetParams_v2, Next.Node, &Next.Generic);
  return Status == 0 || Made.empty() ? Status : Call();
}

int withVariant(void *Node, const KernelNode &Given,
                const std::function<int(const KernelNode &)> &Call) {
  // The driver ignores a kernel beside a function. A program that has read a
  // node's parameters, and changed the function, leaves the old kernel there.
  KernelNode Meant = Given;
  if (Meant.Function)
    Meant.Kernel = nullptr;
  Replacement Found;
  return Found.find(Node, Meant) && Call(Found.Variant) == 0 ? 0 : Call(Given);
}

} // namespace warpheat::driver

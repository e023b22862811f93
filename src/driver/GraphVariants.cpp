// A program can read a graph's nodes, but not those of the executable graph
// that is made from it. So the graph keeps its generic kernels, whether it was
// captured or built by hand. Variants replace them only during the calls that
// copy it into an executable graph, and guards are checked at each such call.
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

bool hasType(void *Node, NodeType Expected) {
  int Type = -1;
  return SUCCEEDS(cuGraphNodeGetType, Node, &Type) &&
         Type == static_cast<int>(Expected);
}

bool isPlainLaunch(void *Node, const KernelNode &Params) {
  enum : uint8_t { Cooperative = 2, ClusterSize = 4, DeviceUpdatable = 13 };
  auto IsSet = [&](int Attribute) {
    runtime::LaunchAttribute Answer = {};
    // An older driver does not know all of these attributes.
    return SUCCEEDS(cuGraphKernelNodeGetAttribute, Node, Attribute,
                    &Answer.Value[0]) &&
           Answer.Value[0] != 0;
  };
  void *Current = nullptr;
  return !IsSet(Cooperative) && !IsSet(ClusterSize) &&
         !IsSet(DeviceUpdatable) && SUCCEEDS(cuCtxGetCurrent, &Current) &&
         (!Params.Context || Params.Context == Current);
}

namespace {

/// A node's parameters for a variant, and the original ones to restore.
class Replacement {
public:
  /// Chooses a variant for the node. Returns false if the generic kernel must
  /// stay.
  bool find(void *Changed, const KernelNode &Params);

  void *Node = nullptr;
  KernelNode Generic = {};
  KernelNode Variant = {};

private:
  void copyArguments(const abi::KernelEntry &Kernel, void **Originals);

  /// The arguments are copied, since the node frees its own when it changes.
  std::vector<std::string> Values;
  std::vector<void *> Pointers;
  runtime::VariantLaunch Bound;
};

} // namespace

void Replacement::copyArguments(const abi::KernelEntry &Kernel,
                                void **Originals) {
  for (const abi::Parameter &Next : Kernel.Parameters)
    Values.emplace_back(static_cast<const char *>(*Originals++), Next.Size);
  for (std::string &Value : Values)
    Pointers.push_back(Value.data());
}

bool Replacement::find(void *Changed, const KernelNode &Params) {
  Instance *Target =
      findInstance(Params.Function ? Params.Function : Params.Kernel);
  if (!Target && Params.Kernel)
    Target = findInstance(Params.Kernel);
  // Arguments that are packed into one buffer could not be restored in that
  // form.
  if (!Target || Params.Extra ||
      !Arguments(Target->Entry, Params.Pointers, nullptr).areUnderstood() ||
      !isPlainLaunch(Changed, Params) || Target->runsInClusters())
    return false;
  copyArguments(Target->Entry, Params.Pointers);
  Node = Changed;
  Generic = Params;
  Generic.Pointers = Pointers.data();

  const abi::Kernel &Record = Target->Record;
  const auto &[Grid, Block] = std::pair(Params.Grid, Params.Block);
  const runtime::Launch Launch = {
      {{Grid.X, Grid.Y, Grid.Z}, {Block.X, Block.Y, Block.Z}}, Pointers.data()};
  const uint64_t DeviceBit = runtime::deviceBit(Record);
  for (abi::Variant &Next : std::span(Record.Variants, Record.NumVariants)) {
    if (!Next.Enabled || DeviceBit == 0 || !Target->fitsInGraphs(Next) ||
        !runtime::guardHolds(Next, Launch) ||
        !runtime::isUsable(Record, Next, Launch, DeviceBit) ||
        !Bound.bind(Record, Next, Launch,
                    {Grid, Block, Params.SharedBytes, nullptr, nullptr, 0}) ||
        Bound.Config.SharedBytes > UINT32_MAX)
      continue;
    Variant = {.Function = Target->Loaded.of(Record, Next),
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

static void replaceKernels(void *Graph, std::list<Replacement> &Replacements) {
  for (void *Node : nodesOf(Graph)) {
    if (void *Child = nullptr;
        hasType(Node, NodeType::Child) &&
        SUCCEEDS(cuGraphChildGraphNodeGetGraph, Node, &Child))
      replaceKernels(Child, Replacements);
    KernelNode Params = {};
    if (!hasType(Node, NodeType::Kernel) ||
        !SUCCEEDS(cuGraphKernelNodeGetParams_v2, Node, &Params))
      continue;
    Replacement &Next = Replacements.emplace_back();
    if (!Next.find(Node, Params) ||
        !SUCCEEDS(cuGraphKernelNodeSetParams_v2, Node, &Next.Variant))
      Replacements.pop_back();
  }
}

int withVariants(void *Graph, const std::function<int()> &Call) {
  std::list<Replacement> Replacements;
  replaceKernels(Graph, Replacements);
  const int Status = Call();
  for (Replacement &Next : Replacements)
    CALL_REAL(cuGraphKernelNodeSetParams_v2, Next.Node, &Next.Generic);
  return Status == 0 || Replacements.empty() ? Status : Call();
}

int withVariant(void *Node, const KernelNode &Params,
                const std::function<int(const KernelNode &)> &Call) {
  // The driver ignores Kernel if Function is set. A program that has read a
  // node's parameters and changed the function leaves the old kernel there.
  KernelNode Effective = Params;
  if (Effective.Function)
    Effective.Kernel = nullptr;
  Replacement Replaced;
  return Replaced.find(Node, Effective) && Call(Replaced.Variant) == 0
             ? 0
             : Call(Params);
}

} // namespace warpheat::driver

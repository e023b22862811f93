// The driver's calls that make, change or launch an executable graph.
//
// No call shows what an executable graph holds. So while launches are studied,
// each executable graph has a *shadow*: a private clone of its graph, which is
// kept up to date. After a change that the shadow cannot follow, the real
// executable graph is launched again.

#include "driver/Driver.h"
#include "driver/Graphs.h"
#include "driver/Job.h"
#include "driver/Modules.h"
#include "runtime/cuda/Variants.h"

#include <map>
#include <memory>
#include <mutex>

using namespace warpheat;
using namespace warpheat::driver;

namespace {

/// The driver's CUgraphNodeParams, as it is for a kernel node.
struct AnyNode {
  int Type;
  int Reserved[3];
  KernelNode Kernel;
  char Padding[168];
};
static_assert(sizeof(AnyNode) == 256);

struct Shadow {
  /// The clone. After a change that it cannot follow, this is null until the
  /// whole graph is next updated.
  std::shared_ptr<void> Graph;
  /// Launches the clone's nodes one by one. It is null if that is not possible.
  std::shared_ptr<StreamWork> LaunchNodes;
  /// The stream in which the graph was last launched.
  std::optional<void *> LastStream;
};

/// Maps each executable graph to its shadow.
class Shadows {
public:
  static Shadows &all() {
    static auto *Only = new Shadows;
    return *Only;
  }

  void add(void *Executable) {
    const std::scoped_lock Held(Lock);
    ByExecutable[Executable] = {};
  }
  Shadow get(void *Executable) {
    const std::scoped_lock Held(Lock);
    return ByExecutable.contains(Executable) ? ByExecutable.at(Executable)
                                             : Shadow();
  }
  /// Applies \p Change, and returns the old shadow. Destroying that calls the
  /// driver, which must not happen under the lock.
  Shadow change(void *Executable, const auto &Change) {
    const std::scoped_lock Held(Lock);
    if (!ByExecutable.contains(Executable))
      return {};
    Shadow Old = ByExecutable.at(Executable);
    Change(ByExecutable.at(Executable));
    return Old;
  }
  auto remove(void *Executable) {
    const std::scoped_lock Held(Lock);
    return ByExecutable.extract(Executable);
  }

private:
  std::mutex Lock;
  std::map<void *, Shadow> ByExecutable;
};

} // namespace

static void setShadow(void *Executable, const std::shared_ptr<void> &Graph) {
  StreamWork Linear = Graph ? linearizeGraph(Graph.get()) : nullptr;
  const auto LaunchNodes =
      Linear ? std::make_shared<StreamWork>(std::move(Linear)) : nullptr;
  Shadows::all().change(Executable, [&](Shadow &Entry) {
    Entry.Graph = Graph;
    Entry.LaunchNodes = LaunchNodes;
  });
}

/// Clones \p Graph, which the executable graph now holds, as its shadow. A null
/// \p Graph means that the contents are unknown.
static void updateShadow(void *Executable, void *Graph) {
  void *Clone = nullptr;
  std::shared_ptr<void> Copy;
  if (Graph && mode() == abi::DriverMode::Tune &&
      SUCCEEDS(cuGraphClone, &Clone, Graph))
    Copy = {Clone, [](void *Gone) { CALL_REAL(cuGraphDestroy, Gone); }};
  setShadow(Executable, Copy);
}

static int instantiate(void **Executable, void *Graph, const auto &Call) {
  const int Status = withVariants(Graph, Call);
  if (Status == 0 && mode() == abi::DriverMode::Tune) {
    Shadows::all().remove(*Executable);
    Shadows::all().add(*Executable);
    updateShadow(*Executable, Graph);
  }
  return Status;
}

static int update(void *Executable, void *Graph, const auto &Call) {
  const int Status = withVariants(Graph, Call);
  if (Status == 0)
    updateShadow(Executable, Graph);
  return Status;
}

static int setKernel(void *Executable, void *Node, const KernelNode &Params,
                     const auto &Call) {
  const int Status = withVariant(Node, Params, Call);
  const Shadow Current = Shadows::all().get(Executable);
  if (void *ClonedNode = nullptr; Status == 0 && Current.Graph)
    setShadow(Executable, SUCCEEDS(cuGraphNodeFindInClone, &ClonedNode, Node,
                                   Current.Graph.get()) &&
                                  SUCCEEDS(cuGraphKernelNodeSetParams_v2,
                                           ClonedNode, &Params)
                              ? Current.Graph
                              : nullptr);
  return Status;
}

static int launch(void *Executable, void *Stream, const auto &LaunchWhole) {
  noteLaunch();
  if (mode() != abi::DriverMode::Tune)
    return LaunchWhole();
  const Shadow Current = Shadows::all().get(Executable);
  if (!runtime::backend::isKnownNotCapturing(Stream))
    return LaunchWhole();
  // The launches of one executable graph run in order, even across streams.
  if (Current.LastStream.value_or(Stream) != Stream)
    CALL_REAL(cuCtxSynchronize);
  Shadows::all().change(Executable,
                        [&](Shadow &Next) { Next.LastStream = Stream; });
  if (Current.LaunchNodes)
    return (*Current.LaunchNodes)(Stream);
  const int Status = LaunchWhole();
  if (Status == 0 && Current.Graph)
    recordLaunches(Current.Graph.get());
  return Status;
}

// NOLINTBEGIN(readability-identifier-naming,misc-use-internal-linkage)
#define INSTANTIATE_CALL(Name, ...)                                            \
  instantiate(Executable, Graph,                                               \
              [&] { return CALL_REAL(Name, Executable, Graph, __VA_ARGS__); })

DRIVER_ENTRY cuGraphInstantiate(void **Executable, void *Graph, void **BadNode,
                                char *Log, size_t Room) {
  return INSTANTIATE_CALL(cuGraphInstantiate, BadNode, Log, Room);
}

DRIVER_ENTRY cuGraphInstantiate_v2(void **Executable, void *Graph,
                                   void **BadNode, char *Log, size_t Room) {
  return INSTANTIATE_CALL(cuGraphInstantiate_v2, BadNode, Log, Room);
}

DRIVER_ENTRY cuGraphInstantiateWithFlags(void **Executable, void *Graph,
                                         uint64_t Flags) {
  return INSTANTIATE_CALL(cuGraphInstantiateWithFlags, Flags);
}

DRIVER_ENTRY cuGraphInstantiateWithParams(void **Executable, void *Graph,
                                          void *Options) {
  return INSTANTIATE_CALL(cuGraphInstantiateWithParams, Options);
}

DRIVER_ENTRY cuGraphInstantiateWithParams_ptsz(void **Executable, void *Graph,
                                               void *Options) {
  return INSTANTIATE_CALL(cuGraphInstantiateWithParams_ptsz, Options);
}

DRIVER_ENTRY cuGraphExecUpdate(void *Executable, void *Graph, void **BadNode,
                               int *Outcome) {
  return update(Executable, Graph, [&] {
    return CALL_REAL(cuGraphExecUpdate, Executable, Graph, BadNode, Outcome);
  });
}

DRIVER_ENTRY cuGraphExecUpdate_v2(void *Executable, void *Graph,
                                  void *Outcome) {
  return update(Executable, Graph, [&] {
    return CALL_REAL(cuGraphExecUpdate_v2, Executable, Graph, Outcome);
  });
}

DRIVER_ENTRY cuGraphExecKernelNodeSetParams_v2(void *Executable, void *Node,
                                               const KernelNode *Params) {
  auto Call = [&](const KernelNode *Effective) {
    return CALL_REAL(cuGraphExecKernelNodeSetParams_v2, Executable, Node,
                     Effective);
  };
  return Params ? setKernel(Executable, Node, *Params,
                            [&](const KernelNode &Effective) {
                              return Call(&Effective);
                            })
                : Call(Params);
}

DRIVER_ENTRY cuGraphExecChildGraphNodeSetParams(void *Executable, void *Node,
                                                void *Child) {
  updateShadow(Executable, nullptr);
  return withVariants(Child, [&] {
    return CALL_REAL(cuGraphExecChildGraphNodeSetParams, Executable, Node,
                     Child);
  });
}

DRIVER_ENTRY cuGraphExecNodeSetParams(void *Executable, void *Node,
                                      AnyNode *Params) {
  auto Call = [&](AnyNode *Effective) {
    return CALL_REAL(cuGraphExecNodeSetParams, Executable, Node, Effective);
  };
  if (!Params || Params->Type != static_cast<int>(NodeType::Kernel)) {
    updateShadow(Executable, nullptr);
    return Call(Params);
  }
  return setKernel(Executable, Node, Params->Kernel,
                   [&](const KernelNode &Effective) {
                     AnyNode Changed = *Params;
                     Changed.Kernel = Effective;
                     return Call(&Changed);
                   });
}

// The second of these calls is CUDA 11's version, whose node gets the generic
// kernel.
#define UNFOLLOWED_CALL(Name)                                                  \
  DRIVER_ENTRY Name(void *Executable, void *Node, void *Params) {              \
    updateShadow(Executable, nullptr);                                         \
    return CALL_REAL(Name, Executable, Node, Params);                          \
  }
UNFOLLOWED_CALL(cuGraphExecHostNodeSetParams)
UNFOLLOWED_CALL(cuGraphExecKernelNodeSetParams)

DRIVER_ENTRY cuGraphExecMemcpyNodeSetParams(void *Executable, void *Node,
                                            void *Params, void *Context) {
  updateShadow(Executable, nullptr);
  return CALL_REAL(cuGraphExecMemcpyNodeSetParams, Executable, Node, Params,
                   Context);
}

DRIVER_ENTRY cuGraphExecMemsetNodeSetParams(void *Executable, void *Node,
                                            void *Params, void *Context) {
  updateShadow(Executable, nullptr);
  return CALL_REAL(cuGraphExecMemsetNodeSetParams, Executable, Node, Params,
                   Context);
}

// A node stays disabled through updates, so the shadow is gone for good.
DRIVER_ENTRY cuGraphNodeSetEnabled(void *Executable, void *Node,
                                   unsigned IsEnabled) {
  Shadows::all().remove(Executable);
  return CALL_REAL(cuGraphNodeSetEnabled, Executable, Node, IsEnabled);
}

DRIVER_ENTRY cuGraphExecDestroy(void *Executable) {
  Shadows::all().remove(Executable);
  return CALL_REAL(cuGraphExecDestroy, Executable);
}

DRIVER_ENTRY cuGraphLaunch(void *Executable, void *Stream) {
  return launch(Executable, Stream,
                [&] { return CALL_REAL(cuGraphLaunch, Executable, Stream); });
}

DRIVER_ENTRY cuGraphLaunch_ptsz(void *Executable, void *Stream) {
  return launch(
      Executable, resolve(Stream, runtime::DefaultStream::PerThread),
      [&] { return CALL_REAL(cuGraphLaunch_ptsz, Executable, Stream); });
}
// NOLINTEND(readability-identifier-naming,misc-use-internal-linkage)

// The driver's calls that make, change or launch an executable graph.
//
// No call shows what an executable graph holds. So while launches are studied,
// each has a *shadow*: a private copy of its graph, that follows its changes.
// After a change that it cannot follow, the real one is launched again.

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
  /// Null until the whole graph is next updated.
  std::shared_ptr<void> Graph;
  /// Null unless that can be launched step by step.
  std::shared_ptr<Step> Steps;
  /// The stream in which its nodes were last launched one by one.
  std::optional<void *> LastStream;
};

/// By executable graph.
class Shadows {
public:
  static Shadows &all() {
    static auto *Only = new Shadows;
    return *Only;
  }

  void add(void *Executable) {
    const std::scoped_lock Held(Lock);
    Known[Executable] = {};
  }
  Shadow get(void *Executable) {
    const std::scoped_lock Held(Lock);
    return Known.contains(Executable) ? Known.at(Executable) : Shadow();
  }
  /// The old shadow is returned, since its end calls the driver, and that must
  /// not happen under the lock.
  Shadow change(void *Executable, const auto &Change) {
    const std::scoped_lock Held(Lock);
    if (!Known.contains(Executable))
      return {};
    Shadow Old = Known.at(Executable);
    Change(Known.at(Executable));
    return Old;
  }
  auto remove(void *Executable) {
    const std::scoped_lock Held(Lock);
    return Known.extract(Executable);
  }

private:
  std::mutex Lock;
  std::map<void *, Shadow> Known;
};

} // namespace

static void setShadow(void *Executable, const std::shared_ptr<void> &Graph) {
  Step All = Graph ? stepByStep(Graph.get()) : nullptr;
  const auto Steps = All ? std::make_shared<Step>(std::move(All)) : nullptr;
  Shadows::all().change(Executable, [&](Shadow &Own) {
    Own.Graph = Graph;
    Own.Steps = Steps;
  });
}

/// \p Graph is what the executable graph now holds; null if that is not known.
static void follow(void *Executable, void *Graph) {
  void *Clone = nullptr;
  std::shared_ptr<void> Copy;
  if (Graph && mode() == abi::DriverMode::Study &&
      SUCCEEDS(cuGraphClone, &Clone, Graph))
    Copy = {Clone, [](void *Gone) { CALL_REAL(cuGraphDestroy, Gone); }};
  setShadow(Executable, Copy);
}

static int instantiate(void **Executable, void *Graph, const auto &Call) {
  const int Status = withVariants(Graph, Call);
  if (Status == 0 && mode() == abi::DriverMode::Study) {
    Shadows::all().remove(*Executable);
    Shadows::all().add(*Executable);
    follow(*Executable, Graph);
  }
  return Status;
}

static int update(void *Executable, void *Graph, const auto &Call) {
  const int Status = withVariants(Graph, Call);
  if (Status == 0)
    follow(Executable, Graph);
  return Status;
}

static int setKernel(void *Executable, void *Node, const KernelNode &Given,
                     const auto &Call) {
  const int Status = withVariant(Node, Given, Call);
  const Shadow Own = Shadows::all().get(Executable);
  if (void *Twin = nullptr; Status == 0 && Own.Graph)
    setShadow(Executable,
              SUCCEEDS(cuGraphNodeFindInClone, &Twin, Node, Own.Graph.get()) &&
                      SUCCEEDS(cuGraphKernelNodeSetParams_v2, Twin, &Given)
                  ? Own.Graph
                  : nullptr);
  return Status;
}

static int launch(void *Executable, void *Stream, const auto &LaunchWhole) {
  noteLaunch();
  if (mode() != abi::DriverMode::Study)
    return LaunchWhole();
  const Shadow Own = Shadows::all().get(Executable);
  if (!runtime::backend::isKnownNotCapturing(Stream))
    return LaunchWhole();
  // The launches of one executable graph follow each other, in any streams.
  if (Own.LastStream.value_or(Stream) != Stream)
    CALL_REAL(cuCtxSynchronize);
  Shadows::all().change(Executable,
                        [&](Shadow &Next) { Next.LastStream = Stream; });
  if (Own.Steps)
    return (*Own.Steps)(Stream);
  const int Status = LaunchWhole();
  if (Status == 0 && Own.Graph)
    recordLaunches(Own.Graph.get());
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
                                               const KernelNode *Given) {
  auto Call = [&](const KernelNode *Set) {
    return CALL_REAL(cuGraphExecKernelNodeSetParams_v2, Executable, Node, Set);
  };
  return Given ? setKernel(Executable, Node, *Given,
                           [&](const KernelNode &Set) { return Call(&Set); })
               : Call(Given);
}

DRIVER_ENTRY cuGraphExecChildGraphNodeSetParams(void *Executable, void *Node,
                                                void *Child) {
  follow(Executable, nullptr);
  return withVariants(Child, [&] {
    return CALL_REAL(cuGraphExecChildGraphNodeSetParams, Executable, Node,
                     Child);
  });
}

DRIVER_ENTRY cuGraphExecNodeSetParams(void *Executable, void *Node,
                                      AnyNode *Given) {
  auto Call = [&](AnyNode *Set) {
    return CALL_REAL(cuGraphExecNodeSetParams, Executable, Node, Set);
  };
  if (!Given || Given->Type != static_cast<int>(NodeType::Kernel)) {
    follow(Executable, nullptr);
    return Call(Given);
  }
  return setKernel(Executable, Node, Given->Kernel, [&](const KernelNode &Set) {
    AnyNode Changed = *Given;
    Changed.Kernel = Set;
    return Call(&Changed);
  });
}

// The second is the form of CUDA 11, whose node gets the generic kernel.
#define UNFOLLOWED_CALL(Name)                                                  \
  DRIVER_ENTRY Name(void *Executable, void *Node, void *Given) {               \
    follow(Executable, nullptr);                                               \
    return CALL_REAL(Name, Executable, Node, Given);                           \
  }
UNFOLLOWED_CALL(cuGraphExecHostNodeSetParams)
UNFOLLOWED_CALL(cuGraphExecKernelNodeSetParams)

DRIVER_ENTRY cuGraphExecMemcpyNodeSetParams(void *Executable, void *Node,
                                            void *Given, void *Context) {
  follow(Executable, nullptr);
  return CALL_REAL(cuGraphExecMemcpyNodeSetParams, Executable, Node, Given,
                   Context);
}

DRIVER_ENTRY cuGraphExecMemsetNodeSetParams(void *Executable, void *Node,
                                            void *Given, void *Context) {
  follow(Executable, nullptr);
  return CALL_REAL(cuGraphExecMemsetNodeSetParams, Executable, Node, Given,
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

#ifndef WARPHEAT_DRIVER_INSTANCE_H
#define WARPHEAT_DRIVER_INSTANCE_H

#include "abi/ModuleTable.h"
#include "runtime/cuda/Functions.h"

#include <atomic>

namespace warpheat::driver {

/// Returns a flag that becomes true once the program has asked for the
/// variable's address. Until then, the program cannot have written to a
/// constant variable. A program can get a module's handle in many ways, so the
/// flag depends on the variable's name alone.
std::atomic<bool> &exposureOf(const std::string &Variable);

/// One of the program's kernels in one context, with its variants loaded. The
/// runtime keeps a pointer to it forever, so it is never destroyed.
class Instance {
public:
  /// \p Entry must last as long as the process.
  Instance(const abi::KernelEntry &Entry, uint64_t Context, void *Generic);

  static const Instance &of(const abi::Kernel &Record) {
    return *static_cast<const Instance *>(Record.Stub);
  }

  /// Call it after the program has set any attribute of the generic kernel.
  void forgetAttributes(int CachePreference);
  bool runsInClusters() const;
  /// Frees the variants, if their context is current.
  void unload();

  /// Implements runtime::backend::refreshVariables.
  bool refreshConstants(const abi::Variant &Variant, void *Stream) const;
  /// Returns false if the variant has copies of constants, since a graph cannot
  /// refresh them.
  bool fitsInGraphs(const abi::Variant &Variant) const {
    return moduleOf(Variant).Constants.empty();
  }

  const abi::KernelEntry &Entry;
  /// A copy of the entry's descriptor, for this context. It holds Record.
  std::string Descriptor;
  abi::Kernel &Record;
  runtime::Functions Loaded = {};

private:
  struct ConstantCopy {
    uint64_t Original = 0;
    uint64_t Copy = 0;
    size_t Size = 0;
    const std::atomic<bool> *IsExposed = nullptr;
  };

  struct LoadedModule {
    /// This is null if the module could not be loaded.
    void *Handle = nullptr;
    std::vector<ConstantCopy> Constants;
  };

  static LoadedModule load(const abi::SideModule &Side, void *Original);
  const LoadedModule &moduleOf(const abi::Variant &Variant) const {
    return SideModules[Entry.ModuleOfVariant[&Variant - Record.Variants]];
  }
  bool ownsCopies(void *Stream) const;

  std::vector<void *> VariantFunctions;
  std::vector<LoadedModule> SideModules;
  /// Identifies the one stream that uses the copies. It is zero until there is
  /// one.
  mutable std::atomic<uintptr_t> CopiesOwner = 0;
  /// This is negative until the driver has been queried.
  mutable std::atomic<int> ClusterWidth = -1;
};

} // namespace warpheat::driver

#endif

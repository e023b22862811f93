// Compiles variants for the kernels that a program loads at run time.

#ifndef WARPHEAT_CODEGEN_SIDEMODULES_H
#define WARPHEAT_CODEGEN_SIDEMODULES_H

#include "abi/ModuleTable.h"
#include "profile/BuiltKernels.h"
#include "ptx/Module.h"

namespace warpheat::codegen {

/// What is wanted of the kernels with some stable names, in whichever module.
struct TableOrder {
  /// The kernels whose launch facts are to be recorded.
  std::vector<std::string> Recorded;
  Candidates Wanted;
  /// A kernel that is listed here gets variants only if its code is one of
  /// those that were tuned.
  std::map<std::string, std::vector<std::string>> Fingerprints;
  /// The variables whose addresses the program is known to ask for.
  std::vector<std::string> Exposed;

  void members(auto &Map) {
    Map("recorded", Recorded);
    Map("wanted", Wanted);
    Map("fingerprints", Fingerprints);
  }
};

using warpheat::fromJSON;
using warpheat::toJSON;

struct LoadedKernel {
  const ptx::Module *Ptx;
  const ptx::Symbol *Symbol;
};

/// A kernel as the library in front of the driver sees it, and as the tuner
/// does.
struct CompiledKernel {
  std::string StableName;
  abi::KernelEntry Entry;
  BuiltKernel Built;
};

/// Some candidates of one kernel, and the module of those that were built.
struct SideVariants {
  BuiltKernel Built;
  std::optional<abi::SideModule> Side;
};

class SideCompiler {
public:
  /// \p Architecture is the GPU's compute capability, such as 90.
  explicit SideCompiler(unsigned Architecture) : Architecture(Architecture) {}

  /// Returns a result for each of \p Kernels, which must outlive this. What is
  /// wrong with a kernel is told in its result. An error is a fault of the
  /// machine, which a later try may not have.
  llvm::Expected<std::vector<CompiledKernel>>
  compile(llvm::ArrayRef<LoadedKernel> Kernels, const TableOrder &Order);

private:
  const unsigned Architecture;
  /// By kernel, and by what was asked for. Tuning asks for its best candidates
  /// again and again.
  std::map<std::pair<const ptx::Symbol *, std::string>, SideVariants> Known;
};

} // namespace warpheat::codegen

#endif

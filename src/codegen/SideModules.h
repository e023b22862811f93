// Compiles variants for the kernels that a program loads at run time.

#ifndef WARPHEAT_CODEGEN_SIDEMODULES_H
#define WARPHEAT_CODEGEN_SIDEMODULES_H

#include "abi/ModuleTable.h"
#include "profile/BuiltKernels.h"
#include "ptx/Module.h"

namespace warpheat::codegen {

/// What to compile for some kernels. They are identified by stable name,
/// whichever module they are in.
struct TableRequest {
  /// The kernels whose launch facts are to be recorded.
  std::vector<std::string> Recorded;
  Candidates Proposals;
  /// A kernel that is listed here gets variants only if its code is one of
  /// those that were tuned.
  std::map<std::string, std::vector<std::string>> Fingerprints;
  /// The device variables whose addresses the program is known to query.
  std::vector<std::string> Exposed;

  void members(auto &Map) {
    Map("recorded", Recorded);
    Map("wanted", Proposals);
    Map("fingerprints", Fingerprints);
  }
};

using warpheat::fromJSON;
using warpheat::toJSON;

struct LoadedKernel {
  const ptx::Module *Ptx;
  const ptx::Symbol *Symbol;
};

/// The result for one kernel: its entry for the driver library, and its record
/// for the tuner.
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

  /// Returns a result for each of \p Kernels, which must outlive this object. A
  /// problem with one kernel is reported in its result. An error means a
  /// problem with the machine, which a later attempt may not have.
  llvm::Expected<std::vector<CompiledKernel>>
  compile(llvm::ArrayRef<LoadedKernel> Kernels, const TableRequest &Request);

private:
  const unsigned Architecture;
  /// Earlier results, by kernel and candidates. Tuning requests its best
  /// candidates repeatedly.
  std::map<std::pair<const ptx::Symbol *, std::string>, SideVariants> Cache;
};

} // namespace warpheat::codegen

#endif

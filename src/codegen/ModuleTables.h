// Compiles the variants for a module that a program loads at run time.

#ifndef WARPHEAT_CODEGEN_MODULETABLES_H
#define WARPHEAT_CODEGEN_MODULETABLES_H

#include "abi/DriverJob.h"
#include "profile/BuiltKernels.h"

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

struct CompiledTable {
  abi::ModuleTable Table;
  /// By stable name.
  BuiltKernels Kernels;
};

/// Returns a result for each of \p Images, which are as ptx::findPtx takes
/// them. What is wrong with an image or a kernel is told in its table. An error
/// is a fault of the machine, which a later try may not have.
llvm::Expected<std::vector<CompiledTable>>
compileTables(llvm::ArrayRef<std::string> Images, unsigned Architecture,
              const TableOrder &Order);

} // namespace warpheat::codegen

#endif

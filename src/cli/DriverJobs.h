// `warpheat`'s side of abi/DriverJob.h.

#ifndef WARPHEAT_CLI_DRIVERJOBS_H
#define WARPHEAT_CLI_DRIVERJOBS_H

#include "codegen/ModuleTables.h"
#include "profile/Wanted.h"
#include "support/Process.h"

namespace warpheat {

/// By compute capability, such as "90".
using TableOrders = std::map<std::string, codegen::TableOrder>;

/// Returns an order for each of the profile's NVIDIA GPUs that has variants.
TableOrders ordersFor(const Profile &Contents, VariantSet Which);

/// Makes \p Folder a job. Any number of processes may do that at once.
llvm::Error writeJob(llvm::StringRef Folder, abi::Purpose For,
                     const TableOrders &Orders);
/// Returns the job that applies \p Orders, in the user's cache. Its tables last
/// from one run to the next.
llvm::Expected<std::string> cachedJob(const TableOrders &Orders);
/// Has the programs that are run with \p Variables do that job.
void useJob(llvm::StringRef Folder, Environment &Variables);

/// Adds to a job the tables for images that a survey has saved, so that no run
/// waits for them.
llvm::Expected<std::vector<codegen::CompiledTable>>
addTables(llvm::StringRef Folder, const TableOrders &Orders,
          llvm::ArrayRef<std::string> ImagePaths);
/// Does abi::CompileCommand.
llvm::Error compileModule(llvm::StringRef ImagePath);

} // namespace warpheat

#endif

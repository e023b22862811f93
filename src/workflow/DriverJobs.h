// Prepares runs with the driver library, and compiles its tables
// (abi/ModuleTable.h).

#ifndef WARPHEAT_WORKFLOW_DRIVERJOBS_H
#define WARPHEAT_WORKFLOW_DRIVERJOBS_H

#include "codegen/SideModules.h"
#include "profile/Wanted.h"
#include "tune/RunSettings.h"

namespace warpheat {

/// By compute capability, such as "90".
using TableOrders = std::map<std::string, codegen::TableOrder>;

codegen::TableOrder orderFor(const Profile &Contents, llvm::StringRef Target,
                             VariantSet Which);
/// Returns an order for each of the profile's NVIDIA GPUs that has variants.
TableOrders ordersFor(const Profile &Contents, VariantSet Which);

/// A folder of tables, and what the driver library is to do with them.
struct DriverJob {
  std::string Folder;
  abi::DriverMode Mode = abi::DriverMode::Off;
  TableOrders Orders;

  /// Returns the job that applies \p Orders, with its folder in the user's
  /// cache. Its tables last from one run to the next.
  static llvm::Expected<DriverJob> cached(const TableOrders &Orders);

  /// Makes the folder. Any number of processes may do that at once.
  llvm::Error prepareFolder() const;
  /// Has the programs that are run with \p Settings do this job.
  void addTo(RunSettings &Settings) const;
};

/// Returns the compute capability in the name of a module's file.
unsigned architectureOf(llvm::StringRef Path);
/// Returns the PTX in a saved image. An error is as from ptx::findPtx.
llvm::Expected<ptx::Module> ptxInImage(llvm::StringRef Path,
                                       llvm::StringRef Image);
/// Adds to the job in \p Folder the table for the image with that path.
llvm::Error writeTable(llvm::StringRef Folder, llvm::StringRef ImagePath,
                       const abi::ModuleTable &Table);
/// Returns the job of the run that this process is part of, or an empty one.
RunJob inheritedRunJob();
/// Does abi::CompileCommand.
llvm::Error compileModule(llvm::StringRef ImagePath);

llvm::Expected<std::string> findRealDriver();
/// Makes the links in \p Folder that put a library of Warpheat's in front of
/// \p Driver. The next function has a run preload it from there.
llvm::Error linkBeforeDriver(llvm::StringRef Folder, llvm::StringRef Library,
                             llvm::StringRef Driver);
void preloadBeforeDriver(llvm::StringRef Folder, Environment &Variables);
/// Has a run look for libraries in \p Folder first.
void addLibraryFolder(Environment &Variables, llvm::StringRef Folder);

} // namespace warpheat

#endif

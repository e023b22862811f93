// Prepares runs with the driver library, and compiles its tables
// (abi/ModuleTable.h).

#ifndef WARPHEAT_WORKFLOW_DRIVERJOBS_H
#define WARPHEAT_WORKFLOW_DRIVERJOBS_H

#include "codegen/SideModules.h"
#include "profile/VariantSet.h"
#include "tune/RunSettings.h"

namespace warpheat {

/// The kernels and variants to compile for each compute capability, such as
/// "90".
using TableRequests = std::map<std::string, codegen::TableRequest>;

codegen::TableRequest requestFor(const Profile &Contents,
                                 llvm::StringRef Target, VariantSet Set);
/// Returns the variants to compile for each of the profile's NVIDIA GPUs that
/// has any.
TableRequests requestsFor(const Profile &Contents, VariantSet Set);

/// A folder of tables, and what the driver library is to do with them.
struct DriverJob {
  std::string Folder;
  abi::DriverMode Mode = abi::DriverMode::Off;
  TableRequests Requests;

  /// Returns the job that applies \p Requests, with its folder in the user's
  /// cache. Its tables last from one run to the next.
  static llvm::Expected<DriverJob> cached(const TableRequests &Requests);

  /// Makes the folder. Any number of processes may do that at once.
  llvm::Error prepareFolder() const;
  /// Changes \p Settings so that the programs of a run do this job.
  void addTo(RunSettings &Settings) const;
  /// Returns the variables with which this process's children do a cached job.
  llvm::Expected<Environment> variables() const;
};

/// Returns the job of the run that this process is part of, or an empty one.
RunJob inheritedRunJob();

/// Returns the compute capability in the name of a module's file.
unsigned architectureOf(llvm::StringRef Path);
/// Returns the PTX in a saved image, or the error of ptx::findPtx.
llvm::Expected<ptx::Module> ptxInImage(llvm::StringRef Path,
                                       llvm::StringRef Image);
/// Writes the table for the image at \p ImagePath into a job's \p Folder.
llvm::Error writeTable(llvm::StringRef Folder, llvm::StringRef ImagePath,
                       const abi::ModuleTable &Table);
/// Compiles an image's variants, and writes their table beside the image. This
/// implements abi::CompileCommand.
llvm::Error compileModule(llvm::StringRef ImagePath);

/// Returns the real path of NVIDIA's libcuda.so.1.
llvm::Expected<std::string> findRealDriver();
/// Makes the links in \p Folder that put Warpheat's \p Library in front of
/// \p Driver.
llvm::Error linkBeforeDriver(llvm::StringRef Folder, llvm::StringRef Library,
                             llvm::StringRef Driver);
/// Makes a run preload the library that linkBeforeDriver put in \p Folder.
void preloadBeforeDriver(llvm::StringRef Folder, Environment &Variables);
/// Puts \p Folder first in a run's LD_LIBRARY_PATH.
void addLibraryFolder(Environment &Variables, llvm::StringRef Folder);

} // namespace warpheat

#endif

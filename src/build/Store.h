// `optimize` goes back and forth between builds of one tree. It does so with
// the user's own build command, so that whatever links or copies an object is
// updated too. To make that quick, each compile stores its outputs. When it
// runs again, they are copied from the store, unless an input has changed.

#ifndef WARPHEAT_BUILD_STORE_H
#define WARPHEAT_BUILD_STORE_H

#include "build/BuildJob.h"
#include "launcher/Compiled.h"
#include "profile/Json.h"

namespace warpheat {

/// Ends the name of the stored copy of an output.
constexpr char StoredOutputSuffix[] = ".output";
/// Names the store's symbolic link to Clang's runtime for host counters.
constexpr char ProfileRuntimeName[] = "profile-runtime.a";
/// Follows a compile's key. The file holds the path of another store, whose
/// outputs for that compile are valid for this build too.
constexpr char ReuseSuffix[] = ".reuse";

std::string storedOutput(llvm::StringRef Store, llvm::StringRef Key,
                         size_t Index);

/// Records a compile whose outputs depend on the flags. It lists sources only
/// if those must look changed for the compile to run again.
struct CompileRecord : Compiled {
  /// A hash of the command and its working folder.
  std::string Key;
  /// make's target, if it is a stamp file and not one of the outputs.
  std::string Stamp;

  void members(auto &Map) {
    Map("key", Key);
    Map("stamp", Stamp);
    Map("sources", Sources);
    Map("outputs", Outputs);
    Map("depfile", Depfile);
    Map("has_device_code", HasDeviceCode);
    Map("has_code_object", HasCodeObject);
    Map("lists_kernels", ListsKernels);
    Map("kernels", Kernels);
    Map("relocatable", IsRelocatable);
  }
};

llvm::Expected<std::vector<CompileRecord>> readRecords(llvm::StringRef Folder);

/// Returns true if the command is GCC's, and gets gcov's counters.
bool coversWithGcc(const Command &Words, const BuildJob &Job);

/// Compiles with the job's flags and stores the outputs, or copies them from
/// the store. Returns the exit status.
llvm::Expected<int> compileThroughStore(const Command &Words, BuildJob Job);

} // namespace warpheat

#endif

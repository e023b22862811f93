// Finds NVIDIA's files on the user's machine, since Warpheat comes with none.
// The toolkits are tried in this order:
//
// - the toolkit of the user's compiler command;
// - the toolkits whose ptxas or nvcc is in PATH;
// - CUDA_HOME, CUDA_PATH and CONDA_PREFIX, and the prefix of Warpheat itself;
// - without CUDA_HOME, /usr/local/cuda and /usr/local/cuda-VERSION;
// - NVIDIA's and Triton's wheels, for the Python of the user's command and the
//   one in PATH.

#ifndef WARPHEAT_SUPPORT_TOOLKITS_H
#define WARPHEAT_SUPPORT_TOOLKITS_H

#include "support/Process.h"

namespace warpheat {

/// Returns the toolkits' folders and the Python programs that the user's
/// commands name. The search starts with these.
std::vector<std::string> &namedToolkits();
/// Adds the toolkits and Python programs that \p Words name to namedToolkits().
void noteToolkitsOf(const Command &Words);

/// Returns the folder of the toolkit that has \p Program, or else nothing.
std::string toolkitOf(llvm::StringRef Program);

using AcceptsFile = llvm::function_ref<bool(const std::string &Path)>;

/// Returns the first ptxas that \p Accepts, or the last one if it accepts none.
llvm::Expected<std::string> findPtxas(AcceptsFile Accepts = nullptr);

/// Runs each ptxas of this machine in turn, until one knows the version of the
/// PTX and the GPU. Sets \p Ptxas to the path of the last one that ran.
llvm::Expected<Logged> runPtxas(const Command &Arguments,
                                const std::string &Log, std::string &Ptxas);

/// Returns the first library called \p Name that \p Accepts, or else nothing.
std::string findToolkitLibrary(llvm::StringRef Name, AcceptsFile Accepts);

} // namespace warpheat

#endif

#ifndef WARPHEAT_CPU_DRIVER_IMAGES_H
#define WARPHEAT_CPU_DRIVER_IMAGES_H

#include "cpu/driver/Api.h"
#include "ptx/Module.h"

namespace warpheat::cpu {

/// The driver's linker joins its inputs' PTX with this line.
constexpr llvm::StringLiteral LinkedPartStart = "\n// warpheat: next input\n";

/// Returns the bytes of the fat binary, cubin or PTX that starts at \p Address.
llvm::StringRef imageAt(const void *Address);

/// Prints why an image cannot be loaded, and returns \p Code.
cudaError_t refuseImage(llvm::Error Reason, cudaError_t Code);
/// Sets \p Text to the image's PTX for this device, or refuses the image.
cudaError_t findRunnablePtx(llvm::StringRef Image, std::string &Text);

/// Parses PTX, and fails for errors that would otherwise stop the program at
/// its first launch. If \p IsStandalone, the PTX must define every variable
/// that it uses.
llvm::Expected<warpheat::ptx::Module> parseLoadable(llvm::StringRef Text,
                                                    bool IsStandalone);

/// Empties the log buffers among the JIT options. The options are for NVIDIA's
/// compiler, which does not run.
void clearLogs(llvm::ArrayRef<CUjit_option> Options, void **Values);

} // namespace warpheat::cpu

#endif

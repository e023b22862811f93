#ifndef WARPHEAT_CPU_DRIVER_IMAGES_H
#define WARPHEAT_CPU_DRIVER_IMAGES_H

#include "cpu/driver/Api.h"
#include "ptx/Module.h"

namespace warpheat::cpu {

/// The driver's linker joins its inputs' PTX with this line.
constexpr llvm::StringLiteral LinkedPartStart = "\n// warpheat: next input\n";

/// Returns the bytes of the fat binary, cubin or PTX that starts there.
llvm::StringRef imageAt(const void *Address);

/// Says why an image cannot be loaded, and returns \p Code.
cudaError_t refuseImage(llvm::Error Reason, cudaError_t Code);
/// Sets \p Text to the image's PTX for this device, or refuses the image.
cudaError_t findRunnablePtx(llvm::StringRef Image, std::string &Text);

/// Fails for what would otherwise stop the program at its first launch. PTX
/// that \p IsStandalone must define all of its variables.
llvm::Expected<warpheat::ptx::Module> parseLoadable(llvm::StringRef Text,
                                                    bool IsStandalone);

/// The options steer NVIDIA's compiler, which does not run. Its logs are empty.
void clearLogs(llvm::ArrayRef<CUjit_option> Options, void **Values);

} // namespace warpheat::cpu

#endif

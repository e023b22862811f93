#ifndef WARPHEAT_CPU_DRIVER_IMAGES_H
#define WARPHEAT_CPU_DRIVER_IMAGES_H

#include "ptx/Module.h"

namespace warpheat::cpu {

/// Returns the bytes of an image for which the program gave only an address.
llvm::StringRef imageAt(const void *Address);

/// Returns true for a fat binary or a cubin.
bool isBinaryImage(llvm::StringRef Image);

/// Parses PTX, and fails if loading it would stop the program.
llvm::Expected<warpheat::ptx::Module> parseLoadable(llvm::StringRef Text);

} // namespace warpheat::cpu

#endif

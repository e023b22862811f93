// The forms in which a program hands device code to the driver.

#ifndef WARPHEAT_PTX_IMAGES_H
#define WARPHEAT_PTX_IMAGES_H

#include "llvm/Support/Error.h"

#include <string>

namespace warpheat::ptx {

/// Returns the PTX of the code that the driver would run from \p Image, on a
/// GPU with the compute capability \p Architecture, such as 90. The image is a
/// fat binary, a cubin or PTX text. If it has no such PTX, the error gives the
/// cause and the fix as a clause: "its module has no PTX; ...".
llvm::Expected<std::string> findPtx(llvm::StringRef Image,
                                    unsigned Architecture);

/// Returns the machine code that the driver would take from a fat binary, or an
/// empty string.
std::string findCubin(llvm::StringRef Image, unsigned Architecture);

} // namespace warpheat::ptx

#endif

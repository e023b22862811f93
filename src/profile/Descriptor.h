#ifndef WARPHEAT_PROFILE_DESCRIPTOR_H
#define WARPHEAT_PROFILE_DESCRIPTOR_H

#include "profile/BuiltKernels.h"

namespace warpheat {

/// Returns the kernel's variants that were not declined, in the order in which
/// its descriptor has them.
std::vector<const BuiltVariant *> variantsBuiltOf(const BuiltKernel &Kernel);

/// Returns the bytes that abi/Descriptor.h lays out. With \p GenericOnly, no
/// launch uses a variant.
std::string descriptorOf(llvm::StringRef Name, const BuiltKernel &Kernel,
                         bool GenericOnly = false);

} // namespace warpheat

#endif

#ifndef WARPHEAT_RUNTIME_GUARD_H
#define WARPHEAT_RUNTIME_GUARD_H

#include "runtime/Launch.h"

namespace warpheat::runtime {

/// Returns true if this launch meets all of the variant's assumptions.
bool guardHolds(const abi::Variant &Variant, const Launch &Request);

/// Returns the grid and block with which the variant replaces a launch that
/// passed its guard.
abi::Shape shapeFor(const abi::Variant &Variant, const Launch &Request);
/// Returns the size of the dynamic shared memory to launch the variant with.
size_t sharedBytesFor(const abi::Variant &Variant, size_t Bytes);

} // namespace warpheat::runtime

#endif

#ifndef WARPHEAT_RUNTIME_GUARD_H
#define WARPHEAT_RUNTIME_GUARD_H

#include "runtime/Launch.h"

namespace warpheat::runtime {

/// True if all that the variant assumes is so for this launch.
bool guardHolds(const abi::Variant &Variant, const Launch &Given);

/// The shape in which the variant does the work of a launch that passed its
/// guard.
abi::Shape shapeFor(const abi::Variant &Variant, const Launch &Given);
/// The dynamic shared memory to launch it with.
size_t sharedBytesFor(const abi::Variant &Variant, size_t Given);

} // namespace warpheat::runtime

#endif

// Only the build knows where it builds. So each make, ninja, compiler and
// linker asks the warpheat command above it to claim what it will write
// (build/Claims.h), and waits for the answer.

#ifndef WARPHEAT_BUILD_INTERCEPT_REQUESTS_H
#define WARPHEAT_BUILD_INTERCEPT_REQUESTS_H

namespace warpheat {

/// Returns once \p Path is claimed; "" is the whole current folder. Exits if
/// the claim is refused, or if the command has been killed.
void claim(const char *Path);

} // namespace warpheat

#endif

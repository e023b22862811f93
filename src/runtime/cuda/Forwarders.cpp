// These functions serve host code that nvcc compiles, which no plugin sees. The
// launcher redirects that code's calls here, and links its object with this
// one; see launcher/nvcc/HostCode.cpp. This file is compiled with the plugin,
// so it gets the hooks and the runtime as a user's file would.

#include "abi/ForwardedCalls.h"
#include "runtime/Dispatch.h"

#include <stddef.h>

using warpheat::runtime::Dim3;

#define JOINED(Prefix, Name) Prefix##Name
#define FORWARDER(Prefix, Name) JOINED(Prefix, Name)
// NOLINTBEGIN(bugprone-macro-parentheses)
#define FORWARD(Name, Parameters, Arguments)                                   \
  int Name Parameters;                                                         \
  __attribute__((used)) inline int FORWARDER(PREFIX, Name) Parameters {        \
    return Name Arguments;                                                     \
  }
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {
WARPHEAT_FORWARDED_CALLS(FORWARD)
}

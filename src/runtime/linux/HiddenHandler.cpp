// The handler that saves the counts takes the place of a signal's default
// action, and a program must not notice. Python, for one, handles Ctrl-C only
// if it finds the default there. And many a handler ends with
//
//   signal(Signal, SIG_DFL);
//   raise(Signal);
//
// which would lose the counts. So `sigaction` and `signal` are defined here, in
// front of the C library's, and translate between the two. They are weak, since
// the program or a sanitizer may define those names too.

#include "runtime/linux/HiddenHandler.h"

#include <dlfcn.h>

// Older C libraries have these only in libdl, which a program need not link.
#pragma weak dlerror
#pragma weak dlsym

// A sanitizer calls `sigaction` before it has started.
#pragma clang attribute push(                                                  \
    __attribute__((disable_sanitizer_instrumentation)), apply_to = function)

namespace warpheat::runtime {

// NOLINTBEGIN(misc-use-internal-linkage)
int librarysSigaction(int Signal, const struct sigaction *New,
                      struct sigaction *Old) asm("__sigaction");
__attribute__((weak, visibility("default"))) int
ownSigaction(int Signal, const struct sigaction *New,
             struct sigaction *Old) asm("sigaction");
__attribute__((weak, visibility("default"))) sighandler_t
ownSignal(int Signal, sighandler_t New) asm("signal");
/// In strict ISO C, `signal` has this name.
__attribute__((weak, visibility("default"))) sighandler_t
ownIsoSignal(int Signal, sighandler_t New) asm("__sysv_signal");
// NOLINTEND(misc-use-internal-linkage)

static const HostPart *Hidden;

/// Returns the definition that the one in this file displaces. A static program
/// has none to look up, so \p Alias is another name of the C library's.
template <auto *Alias> static auto *displaced(const char *Name) {
  static decltype(Alias) Known;
  auto *Found = __atomic_load_n(&Known, __ATOMIC_RELAXED);
  if (Found)
    return Found;
  void *Next = dlsym ? dlsym(RTLD_NEXT, Name) : nullptr;
  if (!Next && dlerror)
    dlerror();
  Found = Next ? reinterpret_cast<decltype(Alias)>(Next) : Alias;
  __atomic_store_n(&Known, Found, __ATOMIC_RELAXED);
  return Found;
}

static auto *nextSigaction() {
  return displaced<librarysSigaction>("sigaction");
}
static auto *nextSignal() { return displaced<ssignal>("signal"); }
static auto *nextIsoSignal() { return displaced<sysv_signal>("__sysv_signal"); }

void hideHandlerOf(const HostPart &Server) {
  // A handler may call these, and must not use the loader.
  nextSigaction();
  nextSignal();
  nextIsoSignal();
  __atomic_store_n(&Hidden, &Server, __ATOMIC_RELEASE);
}

int trueSigaction(int Signal, const struct sigaction *New,
                  struct sigaction *Old) {
  return nextSigaction()(Signal, New, Old);
}

/// Finishes a call that has returned \p Old, and returns what the program sees.
static sighandler_t translate(int Signal, bool SetsDefault, sighandler_t Old) {
  const HostPart *Server = __atomic_load_n(&Hidden, __ATOMIC_ACQUIRE);
  if (!Server)
    return Old;
  if (SetsDefault)
    Server->ReplaceDefault(Signal);
  return Old == Server->Handler ? SIG_DFL : Old;
}

int ownSigaction(int Signal, const struct sigaction *New,
                 struct sigaction *Old) {
  const bool SetsDefault = New && New->sa_handler == SIG_DFL;
  if (trueSigaction(Signal, New, Old) != 0)
    return -1;
  const sighandler_t Before = Old ? Old->sa_handler : SIG_DFL;
  if (translate(Signal, SetsDefault, Before) != Before)
    *Old = {};
  return 0;
}

sighandler_t ownSignal(int Signal, sighandler_t New) {
  return translate(Signal, New == SIG_DFL, nextSignal()(Signal, New));
}

sighandler_t ownIsoSignal(int Signal, sighandler_t New) {
  return translate(Signal, New == SIG_DFL, nextIsoSignal()(Signal, New));
}

} // namespace warpheat::runtime

#pragma clang attribute pop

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

// A sanitizer calls `sigaction` before it is initialized.
#pragma clang attribute push(                                                  \
    __attribute__((disable_sanitizer_instrumentation)), apply_to = function)

namespace warpheat::runtime {

// NOLINTBEGIN(misc-use-internal-linkage)
int libcSigaction(int Signal, const struct sigaction *New,
                  struct sigaction *Old) asm("__sigaction");
__attribute__((weak, visibility("default"))) int
interposedSigaction(int Signal, const struct sigaction *New,
                    struct sigaction *Old) asm("sigaction");
__attribute__((weak, visibility("default"))) sighandler_t
interposedSignal(int Signal, sighandler_t New) asm("signal");
/// In strict ISO C, `signal` has this name.
__attribute__((weak, visibility("default"))) sighandler_t
interposedIsoSignal(int Signal, sighandler_t New) asm("__sysv_signal");
// NOLINTEND(misc-use-internal-linkage)

static const HostCallbacks *Hidden;

/// Returns the definition that the one in this file overrides. A static program
/// cannot look that up, and uses \p Alias, another name for the C library's
/// function.
template <auto *Alias> static auto *nextDefinition(const char *Name) {
  static decltype(Alias) Cache;
  auto *Function = __atomic_load_n(&Cache, __ATOMIC_RELAXED);
  if (Function)
    return Function;
  void *Next = dlsym ? dlsym(RTLD_NEXT, Name) : nullptr;
  if (!Next && dlerror)
    dlerror();
  Function = Next ? reinterpret_cast<decltype(Alias)>(Next) : Alias;
  __atomic_store_n(&Cache, Function, __ATOMIC_RELAXED);
  return Function;
}

static auto *nextSigaction() {
  return nextDefinition<libcSigaction>("sigaction");
}
static auto *nextSignal() { return nextDefinition<ssignal>("signal"); }
static auto *nextIsoSignal() {
  return nextDefinition<sysv_signal>("__sysv_signal");
}

void hideHandlerOf(const HostCallbacks &Server) {
  // A signal handler must not call dlsym, so these are looked up now.
  nextSigaction();
  nextSignal();
  nextIsoSignal();
  __atomic_store_n(&Hidden, &Server, __ATOMIC_RELEASE);
}

int trueSigaction(int Signal, const struct sigaction *New,
                  struct sigaction *Old) {
  return nextSigaction()(Signal, New, Old);
}

/// Finishes a call that has returned the handler \p Old, and returns the
/// handler that the program should see.
static sighandler_t translate(int Signal, bool SetsDefault, sighandler_t Old) {
  const HostCallbacks *Server = __atomic_load_n(&Hidden, __ATOMIC_ACQUIRE);
  if (!Server)
    return Old;
  if (SetsDefault)
    Server->ReplaceDefault(Signal);
  return Old == Server->Handler ? SIG_DFL : Old;
}

int interposedSigaction(int Signal, const struct sigaction *New,
                        struct sigaction *Old) {
  const bool SetsDefault = New && New->sa_handler == SIG_DFL;
  if (trueSigaction(Signal, New, Old) != 0)
    return -1;
  const sighandler_t Before = Old ? Old->sa_handler : SIG_DFL;
  if (translate(Signal, SetsDefault, Before) != Before)
    *Old = {};
  return 0;
}

sighandler_t interposedSignal(int Signal, sighandler_t New) {
  return translate(Signal, New == SIG_DFL, nextSignal()(Signal, New));
}

sighandler_t interposedIsoSignal(int Signal, sighandler_t New) {
  return translate(Signal, New == SIG_DFL, nextIsoSignal()(Signal, New));
}

} // namespace warpheat::runtime

#pragma clang attribute pop

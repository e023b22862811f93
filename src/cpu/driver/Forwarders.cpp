// All of libcuda.so.1: it passes each call on to the function of the same name
// in cpu.so, which holds the state of the CPU device.
//
// This library opens cpu.so with dlopen, at the first call. A RUNPATH would not
// find cpu.so when this library is reached through a symbolic link, since
// $ORIGIN would be the link's folder. dlopen also hides cpu.so's runtime
// functions from the program.

#include "runtime/linux/Notes.h"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <filesystem>
#include <string_view>

// NOLINTBEGIN(readability-identifier-naming,misc-use-internal-linkage)
#define EXPORT extern "C" __attribute__((visibility("default")))

namespace {

/// The values of CUresult that are returned here. This file avoids cuda.h,
/// whose macros and prototypes allow only one version of each function.
enum Result : uint16_t {
  Success = 0,
  InvalidValue = 1,
  NotFound = 500,
  NotSupported = 801
};

/// The values of CUdriverProcAddressQueryResult.
enum LookupResult : uint8_t { SymbolFound, NoSuchSymbol, VersionTooOld };

struct Export {
  std::string_view Name;
  int Since;
  bool IsPerThread;
  void *Address;
};

} // namespace

static const std::string &deviceLibraryPath() {
  static const auto *Path = [] {
    Dl_info Self = {};
    dladdr(reinterpret_cast<void *>(&deviceLibraryPath), &Self);
    std::error_code Ignored;
    return new std::string(std::filesystem::canonical(Self.dli_fname, Ignored)
                               .parent_path()
                               .parent_path() /
                           "cpu.so");
  }();
  return *Path;
}

/// Resolves the path at load time, since it may be relative and the program may
/// change its working directory.
__attribute__((constructor)) static void findDeviceLibrary() {
  deviceLibraryPath();
}

/// Opens cpu.so. There is one for each major version of CUDA, and a program
/// that also calls cudart must use the same one for both APIs.
static void *openDevice() {
  using namespace warpheat;
  const void *NotePath = nullptr;
  runtime::forEachLibrary([&](const dl_phdr_info &Library) {
    NotePath = runtime::findNote(Library, abi::RuntimeKind::CpuDevice);
    return NotePath != nullptr;
  });
  return dlopen(NotePath ? static_cast<const char *>(NotePath)
                         : deviceLibraryPath().c_str(),
                RTLD_NOW | RTLD_NODELETE);
}

/// Returns null for a function that is newer than the toolkit of this build.
static void *findInDevice(const char *Symbol) {
  static std::atomic<void *> Opened;
  void *Library = Opened ? Opened.load() : Opened = openDevice();
  if (!Library) {
    (void)std::fprintf(
        stderr,
        "warpheat: cannot load the CPU device: %s; use a symbolic link to "
        "Warpheat's libcuda.so.1 instead of a copy\n",
        dlerror());
    std::_Exit(EXIT_FAILURE);
  }
  return dlsym(Library, Symbol);
}

template <typename... Words>
static int forward(std::atomic<void *> &Target, const char *Symbol,
                   Words... Arguments) {
  if (!Target)
    Target = findInDevice(Symbol);
  auto *Function = reinterpret_cast<int (*)(Words...)>(Target.load());
  return Function ? Function(Arguments...) : NotSupported;
}

// Each of these functions takes at most eleven integers or pointers. So one
// signature serves for all, and a function ignores the extra arguments.
#define FORWARD(Exported, Symbol)                                              \
  EXPORT int Exported(void *A, void *B, void *C, void *D, void *E, void *F,    \
                      void *G, void *H, void *I, void *J, void *K) {           \
    static std::atomic<void *> Target;                                         \
    return forward(Target, #Symbol, A, B, C, D, E, F, G, H, I, J, K);          \
  }
#define CALL(Name, Suffix, Since) FORWARD(Name##Suffix, Name##Suffix)
// The CPU device treats both kinds of default stream alike.
#define PER_THREAD(Name, Suffix, Since, End)                                   \
  FORWARD(Name##Suffix##End, Name##Suffix)
#include "cpu/driver/Calls.def"

EXPORT int cuGetProcAddress(const char *Name, void **Address, int Version,
                            uint64_t Flags);

EXPORT int cuGetProcAddress_v2(const char *Name, void **Address, int Version,
                               uint64_t Flags, int *Status) {
#define CALL(Name, Suffix, Since)                                              \
  {#Name, Since, false, reinterpret_cast<void *>(Name##Suffix)},
#define PER_THREAD(Name, Suffix, Since, End)                                   \
  {#Name, Since, true, reinterpret_cast<void *>(Name##Suffix##End)},
  static const Export Exports[] = {CALL(cuGetProcAddress, , 11030)
                                       CALL(cuGetProcAddress, _v2, 12000)
#include "cpu/driver/Calls.def"
  };
  constexpr uint64_t PerThreadDefaultStream = 2;
  if (!Name || !Address || Flags > PerThreadDefaultStream)
    return InvalidValue;
  *Address = nullptr;
  LookupResult Outcome = NoSuchSymbol;
  for (const Export &Entry : Exports) {
    if (Entry.Name != Name ||
        (Entry.IsPerThread && Flags != PerThreadDefaultStream))
      continue;
    if (Entry.Since <= Version)
      *Address = Entry.Address;
    Outcome = *Address ? SymbolFound : VersionTooOld;
  }
  if (Status)
    *Status = Outcome;
  return Success;
}

/// Only this older form fails for a function that it does not find.
EXPORT int cuGetProcAddress(const char *Name, void **Address, int Version,
                            uint64_t Flags) {
  if (const int Failure =
          cuGetProcAddress_v2(Name, Address, Version, Flags, nullptr))
    return Failure;
  return *Address ? Success : NotFound;
}
// NOLINTEND(readability-identifier-naming,misc-use-internal-linkage)

// A program reaches NVRTC and nvJitLink in two ways. If it links them, the
// dynamic linker finds this preloaded library's functions first. Python's
// frameworks instead open the library by its path, and ask dlsym for each
// function, which no preloaded symbol can intercept. So dlsym is replaced too.
//
// A process may hold several versions of a library, as when PyTorch brings CUDA
// 12 and CuPy brings 13. A hook must call the one that the program meant. So
// dlsym returns a different entry point for each library, and an exported
// function looks among its caller's dependencies.

#include "driver/Driver.h"
#include "driver/Files.h"
#include "driver/RunJob.h"
#include "driver/jit/Hooks.h"

#include <array>
#include <atomic>
#include <dlfcn.h>
#include <link.h>
#include <map>
#include <mutex>
#include <vector>

using namespace warpheat::driver;

using Dlsym = void *(*)(void *, const char *);

/// A sanitizer calls dlsym before any constructor has run, and before the C
/// library's other functions work.
static Dlsym realDlsym() {
#ifdef __aarch64__
  constexpr const char *FirstVersion = "GLIBC_2.17";
#else
  constexpr const char *FirstVersion = "GLIBC_2.2.5";
#endif
  static constinit std::atomic<Dlsym> Real = nullptr;
  if (!Real)
    Real = reinterpret_cast<Dlsym>(dlvsym(RTLD_NEXT, "dlsym", FirstVersion));
  return Real;
}

void *RealLibrary::find(const std::string &Name) const {
  const std::string Symbol = Version.empty() ? Name : "__" + Name + Version;
  return Handle ? realDlsym()(Handle, Symbol.c_str()) : nullptr;
}

static void *openLoaded(const std::string &Path) {
  return Path.empty() ? nullptr : dlopen(Path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
}

static bool isOurs(const void *Function) {
  return fileAt(Function) == fileAt(reinterpret_cast<void *>(&realDlsym));
}

/// Looks in the file at \p Path and in its dependencies.
static void *findFrom(const std::string &Path, const char *Symbol) {
  void *Handle = openLoaded(Path);
  if (!Handle)
    return nullptr;
  void *Function = realDlsym()(Handle, Symbol);
  dlclose(Handle);
  return isOurs(Function) ? nullptr : Function;
}

/// Returns the function that \p Caller would find without this library.
static void *findFor(const void *Caller, const char *Symbol) {
  void *Function = findFrom(fileAt(Caller), Symbol);
  return Function ? Function : realDlsym()(RTLD_NEXT, Symbol);
}

/// One library may take a function's address, and another call it.
static void *findAnywhere(const char *Symbol) {
  std::vector<std::string> Paths;
  dl_iterate_phdr(
      [](dl_phdr_info *Loaded, size_t, void *Into) {
        static_cast<decltype(&Paths)>(Into)->emplace_back(Loaded->dlpi_name);
        return 0;
      },
      &Paths);
  for (const std::string &Path : Paths)
    if (void *Function = findFrom(Path, Symbol))
      return Function;
  return nullptr;
}

static RealLibrary libraryWith(const void *Function, std::string_view Symbol) {
  const size_t Suffix =
      Symbol.starts_with("__") ? Symbol.find('_', 2) : std::string_view::npos;
  return {openLoaded(fileAt(Function)),
          std::string(Symbol.substr(std::min(Suffix, Symbol.size())))};
}

static RealLibrary libraryOfCall(const char *Symbol, const void *Caller) {
  const void *Function = findFor(Caller, Symbol);
  RealLibrary Library =
      libraryWith(Function ? Function : findAnywhere(Symbol), Symbol);
  Library.Caller = Caller;
  dlerror();
  return Library;
}

/// The functions of any further library are not watched.
constexpr size_t MaxLibraries = 8;
using EntryPoints = std::array<void *, MaxLibraries>;

/// These are never destroyed, since the program's destructors may call them.
static std::array<const RealLibrary *, MaxLibraries> OpenedLibraries;

template <auto Hook, size_t Index, typename... Parameters>
static int enterHook(Parameters... Arguments) {
  RealLibrary Library = *OpenedLibraries[Index];
  Library.Caller = __builtin_return_address(0);
  return Hook(Library, Arguments...);
}

template <auto Hook, typename... Parameters, size_t... Indices>
static EntryPoints entryPoints(int (* /*Hook*/)(const RealLibrary &,
                                                Parameters...),
                               std::index_sequence<Indices...> /*All*/) {
  return {reinterpret_cast<void *>(enterHook<Hook, Indices, Parameters...>)...};
}

template <auto Hook> static EntryPoints entryPointsOf() {
  return entryPoints<Hook>(Hook, std::make_index_sequence<MaxLibraries>());
}

/// Returns the entry point that stands for \p Function, if it has a hook.
static void *hooked(void *Function, std::string_view Symbol) {
  static const auto &Hooks = *new std::map<std::string_view, EntryPoints>{
      {"nvrtcCreateProgram", entryPointsOf<createProgram>()},
      {"nvrtcAddNameExpression", entryPointsOf<addNameExpression>()},
      {"nvrtcCompileProgram", entryPointsOf<compileProgram>()},
      {"nvrtcDestroyProgram", entryPointsOf<destroyProgram>()},
      {"nvJitLinkCreate", entryPointsOf<createLink>()},
      {"nvJitLinkAddData", entryPointsOf<addLinkData>()},
      {"nvJitLinkAddFile", entryPointsOf<addLinkFile>()},
      {"nvJitLinkComplete", entryPointsOf<completeLink>()},
      {"nvJitLinkDestroy", entryPointsOf<destroyLink>()}};
  const std::string_view Name = Symbol.substr(Symbol.starts_with("__") ? 2 : 0);
  const auto Hook = Hooks.find(Name.substr(0, Name.find('_')));
  if (Hook == Hooks.end())
    return Function;
  const RealLibrary Library = libraryWith(Function, Symbol);
  static std::mutex Lock;
  const std::scoped_lock Held(Lock);
  for (size_t Index = 0; Library.Handle && Index < MaxLibraries; ++Index) {
    const RealLibrary *&Opened = OpenedLibraries[Index];
    if (!Opened)
      Opened = new RealLibrary(Library);
    if (Opened->Handle == Library.Handle && Opened->Version == Library.Version)
      return Hook->second[Index];
  }
  return Function;
}

static bool startsWith(const char *Text, const char *Start) {
  for (; *Start && *Start == *Text; ++Start)
    ++Text;
  return !*Start;
}

static void *findCompilerFunction(void *Handle, const char *Symbol,
                                  const void *Caller) {
  void *Function =
      Handle == RTLD_DEFAULT ? nullptr : realDlsym()(Handle, Symbol);
  // A program that probes for NVRTC must not take this library for it.
  if (Handle == RTLD_DEFAULT || (Function && isOurs(Function)))
    Function = findFor(Caller, Symbol);
  if (!Function)
    return nullptr;
  if (runJob().RecordsFolder)
    Function = hooked(Function, Symbol);
  dlerror();
  return Function;
}

// NOLINTBEGIN(readability-identifier-naming,misc-use-internal-linkage,bugprone-reserved-identifier)
/// dlsym's answer depends on its return address, so this must be a tail call.
extern "C" __attribute__((visibility("default"))) void *
interposedDlsym(void *Handle, const char *Symbol) asm("dlsym");
void *interposedDlsym(void *Handle, const char *Symbol) {
  if (Handle != RTLD_NEXT &&
      (startsWith(Symbol, "nvrtc") || startsWith(Symbol, "nvJitLink") ||
       startsWith(Symbol, "__nvJitLink")))
    return findCompilerFunction(Handle, Symbol, __builtin_return_address(0));
  [[clang::musttail]] return realDlsym()(Handle, Symbol);
}

#define CALLED_LIBRARY libraryOfCall(__func__, __builtin_return_address(0))

DRIVER_ENTRY nvrtcCreateProgram(void **Program, const char *Source,
                                const char *Name, int NumHeaders,
                                const char *const *Headers,
                                const char *const *HeaderNames) {
  return createProgram(CALLED_LIBRARY, Program, Source, Name, NumHeaders,
                       Headers, HeaderNames);
}

DRIVER_ENTRY nvrtcAddNameExpression(void *Program, const char *Expression) {
  return addNameExpression(CALLED_LIBRARY, Program, Expression);
}

DRIVER_ENTRY nvrtcCompileProgram(void *Program, int NumOptions,
                                 const char *const *Options) {
  return compileProgram(CALLED_LIBRARY, Program, NumOptions, Options);
}

DRIVER_ENTRY nvrtcDestroyProgram(void **Program) {
  return destroyProgram(CALLED_LIBRARY, Program);
}

#define LINKER_CALLS(Prefix, Version)                                          \
  DRIVER_ENTRY Prefix##Create##Version(void **Link, uint32_t NumOptions,       \
                                       const char **Options) {                 \
    return createLink(CALLED_LIBRARY, Link, NumOptions, Options);              \
  }                                                                            \
  DRIVER_ENTRY Prefix##AddData##Version(                                       \
      void *Link, int Type, const char *Data, size_t Size, const char *Name) { \
    return addLinkData(CALLED_LIBRARY, Link, Type, Data, Size, Name);          \
  }                                                                            \
  DRIVER_ENTRY Prefix##AddFile##Version(void *Link, int Type,                  \
                                        const char *Path) {                    \
    return addLinkFile(CALLED_LIBRARY, Link, Type, Path);                      \
  }                                                                            \
  DRIVER_ENTRY Prefix##Complete##Version(void *Link) {                         \
    return completeLink(CALLED_LIBRARY, Link);                                 \
  }                                                                            \
  DRIVER_ENTRY Prefix##Destroy##Version(void **Link) {                         \
    return destroyLink(CALLED_LIBRARY, Link);                                  \
  }
#define LINKER_VERSIONS(Minor)                                                 \
  LINKER_CALLS(__nvJitLink, _12_##Minor)                                       \
  LINKER_CALLS(__nvJitLink, _13_##Minor)
LINKER_CALLS(nvJitLink, )
LINKER_VERSIONS(0)
LINKER_VERSIONS(1)
LINKER_VERSIONS(2)
LINKER_VERSIONS(3)
LINKER_VERSIONS(4)
LINKER_VERSIONS(5)
LINKER_VERSIONS(6)
LINKER_VERSIONS(7)
LINKER_VERSIONS(8)
LINKER_VERSIONS(9)
// NOLINTEND(readability-identifier-naming,misc-use-internal-linkage,bugprone-reserved-identifier)

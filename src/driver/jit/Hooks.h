// The calls of NVRTC and nvJitLink that the driver libraries watch. Each hook
// makes the real call, and returns its status. Interpose.cpp routes the
// program's calls here.

#ifndef WARPHEAT_DRIVER_JIT_HOOKS_H
#define WARPHEAT_DRIVER_JIT_HOOKS_H

#include <cstdint>
#include <string>

namespace warpheat::driver {

/// The copy of NVRTC or nvJitLink that a call was meant for.
struct RealLibrary {
  /// The handle from dlopen.
  void *Handle = nullptr;
  /// nvJitLink's header turns a call of nvJitLinkCreate into one of
  /// __nvJitLinkCreate_13_0. For such a call, this is "_13_0".
  std::string Version;
  /// An address in the code that made the call.
  const void *Caller = nullptr;

  void *find(const std::string &Name) const;

  /// Returns the function's status, or -1 if the library lacks it.
  int call(const std::string &Name, auto... Arguments) const {
    auto *Function =
        reinterpret_cast<int (*)(decltype(Arguments)...)>(find(Name));
    return Function ? Function(Arguments...) : -1;
  }

  /// Returns what a pair such as nvrtcGetPTXSize and nvrtcGetPTX gives, or an
  /// empty string.
  std::string output(const std::string &Getter, void *Object) const {
    size_t Size = 0;
    if (call(Getter + "Size", Object, &Size) != 0 || Size <= 1)
      return "";
    std::string Bytes(Size, '\0');
    return call(Getter, Object, Bytes.data()) == 0 ? Bytes : "";
  }
};

int createProgram(const RealLibrary &Nvrtc, void **Program, const char *Source,
                  const char *Name, int NumHeaders, const char *const *Headers,
                  const char *const *HeaderNames);
int addNameExpression(const RealLibrary &Nvrtc, void *Program,
                      const char *Expression);
int compileProgram(const RealLibrary &Nvrtc, void *Program, int NumOptions,
                   const char *const *Options);
int destroyProgram(const RealLibrary &Nvrtc, void **Program);

int createLink(const RealLibrary &Linker, void **Link, uint32_t NumOptions,
               const char **Options);
int addLinkData(const RealLibrary &Linker, void *Link, int Type,
                const char *Data, size_t Size, const char *Name);
int addLinkFile(const RealLibrary &Linker, void *Link, int Type,
                const char *Path);
int completeLink(const RealLibrary &Linker, void *Link);
int destroyLink(const RealLibrary &Linker, void **Link);

} // namespace warpheat::driver

#endif

// The calls that the plugin adds to host code, and the runtime defines.

#ifndef WARPHEAT_ABI_HOSTHOOKS_H
#define WARPHEAT_ABI_HOSTHOOKS_H

#include "abi/Descriptor.h"

namespace warpheat::abi {

/// Ends the name of a file that exists while a run has unsaved counts.
constexpr char UnsavedSuffix[] = ".unsaved";
/// `cover` builds in a file name pattern with this ending. Such a pattern
/// overrides LLVM_PROFILE_FILE, so that all counts reach the report even if a
/// test sets that variable.
constexpr char FixedPatternEnd[] = "/%m.cover.profraw";

/// The object of each instrumented source file has one of these.
struct HostModule {
  HostModule *Next;
  /// The host's name for the device variable that points to the manifest.
  const void *Symbol;
};

/// Flags that describe how a launch call passes its stream. With InLaunchList,
/// the list's length is in the bits above StreamFormBits.
enum StreamForm : uint8_t {
  InLaunchConfig = 1,
  NullIsPerThread = 2,
  InLaunchList = 4
};
constexpr unsigned StreamFormBits = 8;

/// Only runtimes of the same kind share state. The numbers change with the
/// layout of that state.
enum class RuntimeKind : uint32_t {
  Cuda = 1,
  Hip = 0x10001,
  OpenMp = 0x20001,
  /// The part that saves counts on a signal, which belongs to no GPU API.
  Signals = 0x30001,
  /// The library that saves the counts of modules that a program loads itself.
  CudaDriver = 0x40001,
  /// The note points to the path of the CPU device that the program's stubs
  /// load.
  CpuDevice = 0x50001
};

/// An ELF note, by which the runtimes of a process find each other.
struct RuntimeNote {
  uint32_t NameSize = sizeof("Warpheat");
  uint32_t ContentSize = sizeof(int32_t);
  RuntimeKind Kind;
  char Name[12] = "Warpheat";
  /// The distance from this member to __warpheat_process or __warpheat_part.
  int32_t Offset = 0;
};

} // namespace warpheat::abi

extern "C" {
/// Runs from a constructor of each object that has the runtime, before the
/// GPU's API is initialized. \p DefaultPattern names the raw file unless
/// LLVM_PROFILE_FILE does (but see FixedPatternEnd), and is null in a build
/// that does not train. \p Module may be null.
///
/// The version in the name changes with the layout of the arguments. The linker
/// keeps one runtime for each version, so none reads another layout.
void __warpheat_register_v3(warpheat::abi::HostModule *Module,
                            const warpheat::abi::RegisteredKernel *Kernels,
                            uint32_t NumKernels, const char *DefaultPattern);
/// These surround each call that may start a kernel.
void __warpheat_before_launch();
void __warpheat_after_launch(int Result, void *Stream, uint32_t Form);
void __warpheat_before_reset();
/// Replaces LLVM 23's __llvm_profile_hip_collect_device_data.
int __warpheat_collect_device_data();
/// Runs from a constructor of each object with counters, on Linux. From then
/// on, a signal that asks the program to end saves the counts first.
void __warpheat_catch_v1();
}

#endif

// The files that `warpheat` and the driver library exchange, in the
// TablesFolder of a RunJob.

#ifndef WARPHEAT_ABI_MODULETABLE_H
#define WARPHEAT_ABI_MODULETABLE_H

#include "abi/Descriptor.h"

#include <string>
#include <vector>

namespace warpheat::abi {

/// The name under which the library depends on the real driver. A rehearsal
/// recognizes the driver's threads by the start of this name.
constexpr char RealDriverName[] = "libcuda.real.so";

/// A module's files are named after the hash of its image and the GPU, as in
/// "5d1c0f3e9a7b2468-90.table". This one holds its ModuleTable.
constexpr char TableSuffix[] = ".table";
/// This file holds the bytes that the program gave the driver.
constexpr char ImageSuffix[] = ".image";
/// This file has a line for each kernel that the program looked up: its symbol,
/// a tab, and the file that the module came from.
constexpr char KernelsSuffix[] = ".used";
/// In a survey, this file gets a line for each variable whose address the
/// program asked for.
constexpr char VariablesFile[] = "variables";
/// Given this subcommand and an image's path, `warpheat` writes the module's
/// table beside the image.
constexpr char CompileCommand[] = "compile-module";

/// The constant array in which a SideModule expects its globals' addresses.
constexpr char AddressTable[] = "__warpheat_addresses";

/// Some variants of one kernel, to be loaded beside the program's module.
struct SideModule {
  std::string Code;
  /// These lists are the same as in ptx::Detached.
  std::vector<std::string> Globals;
  std::vector<std::string> Constants;

  void members(auto &Visit) { Visit(Code, Globals, Constants); }
};

/// Where an argument lies when all are packed into one buffer.
struct Parameter {
  uint32_t Offset;
  uint32_t Size;
};

struct KernelEntry {
  std::string Symbol;
  /// Explains to the user why the kernel lacks variants that the profile has.
  /// It is empty if none is missing.
  std::string Warning;
  std::vector<Parameter> Parameters;
  /// The bytes that abi/Descriptor.h describes.
  std::string Descriptor;
  std::vector<SideModule> Modules;
  /// For each variant, the index of the side module that has it.
  std::vector<uint32_t> ModuleOfVariant;

  void members(auto &Visit) {
    Visit(Symbol, Warning, Parameters, Descriptor, Modules, ModuleOfVariant);
  }
};

struct ModuleTable {
  std::vector<KernelEntry> Kernels;
  /// The reason why none of the kernels can have variants, or empty.
  std::string Obstacle;

  void members(auto &Visit) { Visit(Kernels, Obstacle); }
};

} // namespace warpheat::abi

#endif

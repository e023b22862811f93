// What `warpheat` and the library in front of the driver tell each other,
// through the files of one folder.

#ifndef WARPHEAT_ABI_DRIVERJOB_H
#define WARPHEAT_ABI_DRIVERJOB_H

#include "abi/Bounds.h"

#include <string>
#include <vector>

namespace warpheat::abi {

/// Names the folder.
constexpr char DriverJobVariable[] = "WARPHEAT_DRIVER_JOB";
/// The name under which the library depends on the real driver. A rehearsal
/// tells the driver's threads by the start of it.
constexpr char RealDriverName[] = "libcuda.real.so";

/// Holds a DriverJob.
constexpr char JobFile[] = "job";
/// A module's files are named after the hash of its image and the GPU, as in
/// "5d1c0f3e9a7b2468-90.table". This one holds its ModuleTable.
constexpr char TableSuffix[] = ".table";
/// The bytes that the program gave the driver.
constexpr char ImageSuffix[] = ".image";
/// A line for each kernel that the program looked up: its symbol, a tab, and
/// the file that the module came from.
constexpr char KernelsSuffix[] = ".used";
/// A line for each variable whose address the program asked for, in a survey.
constexpr char VariablesFile[] = "variables";
/// Given this and the path of an image, `warpheat` writes its table beside it.
constexpr char CompileCommand[] = "compile-module";

/// The constant array in which a SideModule expects its globals' addresses.
constexpr char AddressTable[] = "__warpheat_addresses";

enum class Purpose : uint8_t {
  /// Saves the modules whose kernels the program uses, and changes nothing.
  Survey,
  /// Records launch facts or holds rehearsals, so a graph's kernels are
  /// launched one by one.
  Study,
  Apply
};

struct DriverJob {
  Purpose For = Purpose::Survey;
  /// The path of `warpheat`.
  std::string Tool;
  /// The stable names of the kernels that a table may have.
  std::vector<std::string> Kernels;

  void members(auto &Visit) { Visit(For, Tool, Kernels); }
};

/// Some variants of one kernel, to be loaded beside the program's module.
struct SideModule {
  std::string Code;
  /// As in ptx::Detached.
  std::vector<std::string> Globals;
  std::vector<std::string> Constants;

  void members(auto &Visit) { Visit(Code, Globals, Constants); }
};

/// A Variant, and what its pointers will lead to.
struct VariantEntry {
  std::string Name;
  std::string Id;
  std::string Symbol;
  std::vector<Condition> Conditions;
  std::vector<Buffer> Buffers;
  std::vector<BoundStep> Bounds;
  Variant Record = {};
  /// An index among its kernel's side modules.
  uint32_t Module = 0;

  void members(auto &Visit) {
    Visit(Name, Id, Symbol, Conditions, Buffers, Bounds, Record, Module);
  }
};

/// Where an argument lies when all are packed into one buffer.
struct Parameter {
  uint32_t Offset;
  uint32_t Size;
};

/// A Kernel, and what its pointers will lead to.
struct KernelEntry {
  std::string Symbol;
  std::string StableName;
  std::string ReadableName;
  /// Tells the user why it lacks variants that the profile has; or is empty.
  std::string Warning;
  bool MayWait = false;
  std::vector<Parameter> Parameters;
  std::vector<Field> Fields;
  std::vector<VariantEntry> Variants;
  std::vector<SideModule> Modules;

  void members(auto &Visit) {
    Visit(Symbol, StableName, ReadableName, Warning, MayWait, Parameters,
          Fields, Variants, Modules);
  }
};

struct ModuleTable {
  std::vector<KernelEntry> Kernels;
  /// Why none of its kernels can have variants; empty if they can.
  std::string Obstacle;

  void members(auto &Visit) { Visit(Kernels, Obstacle); }
};

} // namespace warpheat::abi

#endif

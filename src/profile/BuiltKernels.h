// The description of its kernels that a device compile writes for the host
// compile and the tuner. These files last only for one command.

#ifndef WARPHEAT_PROFILE_BUILTKERNELS_H
#define WARPHEAT_PROFILE_BUILTKERNELS_H

#include "abi/Bounds.h"
#include "profile/Candidate.h"
#include "profile/KernelEffects.h"

namespace warpheat {

constexpr char BuiltKernelsSuffix[] = ".kernels";

struct Field : abi::Field {
  void members(auto &Map) {
    // JSON has one size of integer.
    std::vector<unsigned> Parts = {Argument, Offset, Size,
                                   static_cast<unsigned>(Kind)};
    Map("at", Parts);
    *this = {{static_cast<uint16_t>(Parts.at(0)),
              static_cast<uint16_t>(Parts.at(1)),
              static_cast<uint8_t>(Parts.at(2)),
              static_cast<abi::FieldKind>(Parts.at(3))}};
  }
};

/// A number that a kernel reads at a fixed offset in a variable, or in a buffer
/// that an argument points to.
struct MemoryField {
  /// The variable's symbol; empty for a pointer.
  std::string Variable;
  Field Pointer = {};
  unsigned Offset = 0;
  unsigned Size = 0;

  /// Returns the variable or buffer, such as "Settings", "*arg2" or "*arg0+8".
  std::string source() const;
  /// Returns a name such as "Settings@24:i32", which has an 'i' even for a
  /// float.
  std::string name() const;

  void members(auto &Map) {
    Map("variable", Variable);
    Map("pointer", Pointer);
    Map("offset", Offset);
    Map("size", Size);
  }
};

/// Mirrors abi::Condition.
struct Condition : Range {
  Field Of = {};

  void members(auto &Map) {
    Range::members(Map);
    Map("of", Of);
  }
};

/// Mirrors abi::Distance.
struct Distance {
  Field Of = {};
  int64_t Bytes = 0;
  bool CountsBack = false;
  Field Times = {};
  unsigned BlockAxis = 0;

  void members(auto &Map) {
    Map("of", Of);
    Map("bytes", Bytes);
    Map("counts_back", CountsBack);
    Map("times", Times);
    Map("block_axis", BlockAxis);
  }
};

/// Mirrors abi::Buffer.
struct Buffer {
  Field Of = {};
  unsigned Group = 0;
  bool Written = false;
  bool Forward = false;
  std::vector<Distance> Distances;
  unsigned LeastBytes = 0;
  unsigned RangeStep = 0;

  void members(auto &Map) {
    Map("of", Of);
    Map("group", Group);
    Map("written", Written);
    Map("forward", Forward);
    Map.optional("distances", Distances);
    Map.optional("least_bytes", LeastBytes);
    Map.optional("range_step", RangeStep);
  }
};

struct BoundStep : abi::BoundStep {
  BoundStep(const abi::BoundStep &Record = {}) : abi::BoundStep(Record) {}

  void members(auto &Map) {
    auto Words = std::bit_cast<std::array<int64_t, 4>>(abi::BoundStep(*this));
    std::vector<int64_t> Listed(Words.begin(), Words.end());
    Map("words", Listed);
    Listed.resize(Words.size());
    llvm::copy(Listed, Words.begin());
    *this = std::bit_cast<abi::BoundStep>(Words);
  }
};

struct Guard {
  std::vector<Condition> Conditions;
  std::vector<Buffer> Buffers;
  std::vector<BoundStep> Bounds;
  /// The memory fields that the variant checks by itself, as it starts.
  std::vector<std::string> OnDevice;

  void members(auto &Map) {
    Map("conditions", Conditions);
    Map("buffers", Buffers);
    Map.optional("bounds", Bounds);
    Map.optional("on_device", OnDevice);
  }
};

/// Returns text such as "block.x = 256, arg0 = 1000, 2 buffers apart".
std::string describe(const Guard &Assumed);
/// Returns text such as "arg0 = 1000" or "grid.x in 1..40".
std::string describe(llvm::StringRef FieldName, const Range &Values);

struct BuiltVariant {
  /// The candidate's name.
  std::string Name;
  bool Chosen = false;
  /// Why the variant was not built. If this is set, the members below are not.
  std::string Declined;
  std::string Symbol;
  Guard Assumed;
  /// These four members mirror those of abi::Variant.
  unsigned Number = 0;
  unsigned ThreadsPerOldBlock = 0;
  unsigned Threads = 0;
  unsigned Blocks = 1;
  /// How many constant variables are copied before each launch of the variant.
  unsigned NumCopies = 0;

  void members(auto &Map) {
    Map("name", Name);
    Map("chosen", Chosen);
    Map("declined", Declined);
    Map("symbol", Symbol);
    Map("guard", Assumed);
    Map("number", Number);
    Map("threads_per_old_block", ThreadsPerOldBlock);
    Map("threads", Threads);
    Map("blocks", Blocks);
  }
};

/// Mirrors abi::Kernel.
struct BuiltKernel {
  std::vector<Field> Fields;
  std::vector<BuiltVariant> Variants;
  unsigned NumArguments = 0;
  bool NamesVariables = false;
  /// Whether the kernel's variants are lifted from its PTX.
  bool Grafted = false;
  KernelEffects Effects;
  /// The pointer arguments, recorded or not, except those in Outputs.
  std::vector<Field> Pointers;
  /// The pointer arguments that the kernel never reads through.
  std::vector<Field> Outputs;
  /// The names of the fields that steer the kernel; see FieldFacts::Steers.
  std::vector<std::string> Steering;
  /// The settings in memory that are worth reading before a launch.
  std::vector<MemoryField> MemoryFields;
  /// The fingerprint of the kernel's PTX in each module that has it; see
  /// ptx/Fingerprint.h.
  std::vector<std::string> Fingerprints;
  /// See KernelResult::Line.
  unsigned Line = 0;

  void members(auto &Map) {
    Map("fields", Fields);
    Map("variants", Variants);
    Map("arguments", NumArguments);
    Map("names_variables", NamesVariables);
    Map("grafted", Grafted);
    Map("effects", Effects);
    Map.optional("pointers", Pointers);
    Map.optional("outputs", Outputs);
    Map.optional("steering", Steering);
    Map.optional("memory_fields", MemoryFields);
    Map.optional("fingerprints", Fingerprints);
    Map.optional("line", Line);
  }
};

/// Maps each kernel's name to its description.
using BuiltKernels = std::map<std::string, BuiltKernel>;

/// Returns an ID that is the same in every file and for every target.
std::string variantId(llvm::StringRef Kernel, llvm::StringRef CandidateName);
/// Returns the variant's symbol. \p Suffix distinguishes targets, and files of
/// relocatable code.
std::string variantSymbol(llvm::StringRef Kernel, llvm::StringRef CandidateName,
                          llvm::StringRef Suffix);

/// Returns a hash of the variant's guard, and of how it is launched.
std::string guardId(const BuiltVariant &Built);

/// Adds \p More to \p All. A kernel that is in both gets the variants of both.
void addKernels(BuiltKernels &All, const BuiltKernels &More);

/// Reads and merges several files, such as one for each target.
llvm::Expected<BuiltKernels>
readBuiltKernels(llvm::ArrayRef<std::string> Paths);
llvm::Error writeBuiltKernels(llvm::StringRef Path,
                              const BuiltKernels &Kernels);

/// Reads the candidates that the launcher asks a device compile to build.
llvm::Expected<Candidates> readCandidates(llvm::StringRef Path);
llvm::Error writeCandidates(llvm::StringRef Path, const Candidates &ByKernel);

} // namespace warpheat

#endif

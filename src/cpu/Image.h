#ifndef WARPHEAT_CPU_IMAGE_H
#define WARPHEAT_CPU_IMAGE_H

#include "cpu/Vendor.h"
#include "cpu/lower/Counters.h"
#include "cpu/lower/SharedLayout.h"

#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Target/TargetMachine.h"

namespace warpheat::cpu {

/// Starts the name of all that device code defines, so that a device's memcpy
/// or sinf is not taken for the C library's.
constexpr llvm::StringLiteral DefinedPrefix = "device.";

/// What a launch must know of a kernel.
struct KernelShape {
  struct Parameter {
    uint64_t Offset;
    uint64_t Size;
  };
  std::vector<Parameter> Parameters;
  uint64_t ArgumentBytes = 0;
  llvm::Align ArgumentAlignment;
  uint64_t StaticSharedBytes = 0;
  unsigned MaxThreads = MaxThreadsPerBlock;
  bool IsAmd = false;
};

/// One device module, or several linked, compiled for the host in pieces: the
/// variables once, and each kernel when it is first wanted.
class Image {
public:
  /// Each of \p Codes is bitcode or PTX.
  Image(llvm::ArrayRef<llvm::StringRef> Codes, llvm::TargetMachine &Host);

  /// Those in global and constant memory.
  std::vector<const llvm::GlobalVariable *> variables() const;
  const SharedLayout &sharedLayout() const { return Shared; }
  const TableLayout &tableLayout() const { return Tables; }
  Vendor vendor() const { return Made; }
  /// Such as "gfx90a"; empty if it has no function.
  llvm::StringRef architecture() const;
  bool hasKernel(llvm::StringRef Name) const;

  /// All devices share a __managed__ variable, which the first one defines.
  void noteLoaded(const llvm::GlobalVariable &Variable, void *Address);
  /// Returns the addresses of those that are defined so far, by their names.
  const llvm::StringMap<void *> &managed() const { return Managed; }

  /// An object with the variables, and the functions that pointers can name.
  std::unique_ptr<llvm::MemoryBuffer> compileData();
  /// An object that defines the kernel's entry.
  std::unique_ptr<llvm::MemoryBuffer> compileKernel(llvm::StringRef Name,
                                                    KernelShape &Shape);

private:
  std::unique_ptr<llvm::MemoryBuffer> compile(llvm::Module &Piece);

  llvm::TargetMachine &Host;
  llvm::LLVMContext Context;
  std::unique_ptr<llvm::Module> Whole;
  Vendor Made;
  SharedLayout Shared;
  TableLayout Tables;
  llvm::StringMap<void *> Managed;
  uint64_t NextStep = 0;
};

/// The symbol of a kernel's entry.
inline std::string entryName(llvm::StringRef Kernel) {
  return ("entry." + Kernel).str();
}

} // namespace warpheat::cpu

#endif

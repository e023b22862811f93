#ifndef WARPHEAT_CPU_IMAGE_H
#define WARPHEAT_CPU_IMAGE_H

#include "cpu/Vendor.h"
#include "cpu/lower/Counters.h"
#include "cpu/lower/SharedLayout.h"

#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Target/TargetMachine.h"

namespace warpheat::cpu {

/// Prefixes every symbol that device code defines, so that a device's memcpy or
/// sinf is not mistaken for the C library's.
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

/// One device module, or several linked together. It is compiled for the host
/// in submodules: one for the variables, and one for each kernel on first use.
class Image {
public:
  /// Each of \p Codes is bitcode or PTX.
  Image(llvm::ArrayRef<llvm::StringRef> Codes, llvm::TargetMachine &Host);

  /// Returns the variables in global and constant memory.
  std::vector<const llvm::GlobalVariable *> variables() const;
  const SharedLayout &sharedLayout() const { return Shared; }
  const TableLayout &tableLayout() const { return Tables; }
  Vendor vendor() const { return Gpu; }
  /// Returns a name such as "gfx90a", or "" if no function names its target.
  llvm::StringRef architecture() const;
  bool hasKernel(llvm::StringRef Name) const;

  /// Records the address of \p Variable if it is __managed__. All devices share
  /// such a variable, and the first to load the image defines it.
  void noteLoaded(const llvm::GlobalVariable &Variable, void *Address);
  /// Returns the addresses of the __managed__ variables defined so far, by
  /// name.
  const llvm::StringMap<void *> &managed() const { return Managed; }

  /// Returns an object file with the variables and the address-taken functions.
  std::unique_ptr<llvm::MemoryBuffer> compileData();
  /// Returns an object file with the kernel's entry function, and sets
  /// \p Shape.
  std::unique_ptr<llvm::MemoryBuffer> compileKernel(llvm::StringRef Name,
                                                    KernelShape &Shape);

private:
  std::unique_ptr<llvm::MemoryBuffer> compile(llvm::Module &Submodule);

  llvm::TargetMachine &Host;
  llvm::LLVMContext Context;
  std::unique_ptr<llvm::Module> FullModule;
  Vendor Gpu;
  SharedLayout Shared;
  TableLayout Tables;
  llvm::StringMap<void *> Managed;
  uint64_t NextOrdinal = 0;
};

/// Returns the symbol of a kernel's entry function.
inline std::string entryName(llvm::StringRef Kernel) {
  return ("entry." + Kernel).str();
}

} // namespace warpheat::cpu

#endif

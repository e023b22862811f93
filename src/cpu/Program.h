#ifndef WARPHEAT_CPU_PROGRAM_H
#define WARPHEAT_CPU_PROGRAM_H

#include "cpu/Image.h"

namespace llvm::orc {
class JITDylib;
} // namespace llvm::orc

namespace warpheat::cpu {

llvm::TargetMachine &hostMachine();

/// An image loaded on one device, with variables of its own.
class Program {
public:
  struct Kernel {
    KernelShape Shape;
    /// A launch with everything set except what the host chooses each time.
    Launch Prototype;
    Program *Owner = nullptr;
  };

  explicit Program(Image &Code);

  /// Returns null if there is no such kernel. The first call for a kernel
  /// compiles it.
  const Kernel *findKernel(llvm::StringRef Name);
  /// Returns no bytes if there is no such variable.
  llvm::MutableArrayRef<char> findVariable(llvm::StringRef Name) const;
  std::vector<llvm::MutableArrayRef<char>> variables() const;
  void resetVariables();

private:
  struct Variable {
    llvm::MutableArrayRef<char> Bytes;
    /// The initial bytes, or empty if they are all zero.
    std::string Initial;
  };

  void findTables();

  Image &Code;
  llvm::orc::JITDylib &Library;
  llvm::StringMap<Variable> Variables;
  llvm::StringMap<Kernel> Kernels;
  std::vector<CounterTable> Tables;
};

} // namespace warpheat::cpu

#endif

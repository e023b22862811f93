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
    /// All but what the host chooses at each launch.
    Launch Prototype;
    Program *Home = nullptr;
  };

  explicit Program(Image &Code);

  /// Null if there is none. The first call for a kernel compiles it.
  const Kernel *findKernel(llvm::StringRef Name);
  /// Empty if there is none.
  llvm::MutableArrayRef<char> findVariable(llvm::StringRef Name) const;
  std::vector<llvm::MutableArrayRef<char>> variables() const;
  void resetVariables();

private:
  struct Variable {
    llvm::MutableArrayRef<char> Bytes;
    /// Empty for zeros.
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

// Lifts PTX, from any compiler, to LLVM IR with the same meaning.
//
// PTX defines what C++ and LLVM leave undefined: a shift may be too wide, a sum
// may wrap, and a cast saturates. So an instruction becomes LLVM's own only
// where the two agree on every input. Any other stays as inline PTX, described
// to LLVM from the table in ptx/Effects.h:
//
//   mul.wide.s32    %rd3, %r1, 4;       %offset = mul i64 %index, 4
//   add.s64         %rd4, %rd2, %rd3;   %at = getelementptr i8, %data, %offset
//   ld.global.f32   %f1, [%rd4];        %x = load float, ptr addrspace(1) %at
//   cvt.rzi.s32.f32 %r2, %f1;           %n = call asm "cvt.rzi.s32.f32 ..."(%x)
//
// Nothing is marked inbounds, nsw or mustprogress, and no value is undefined.
// A multiply or add that ptxas may fuse has the `contract` flag, and goes back
// to ptxas unfused; see codegen/Unrounded.cpp.

#ifndef WARPHEAT_LIFT_LIFT_H
#define WARPHEAT_LIFT_LIFT_H

#include "ptx/Module.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/IR/Module.h"

namespace warpheat::lift {

/// Lifts kernels so that their copies can be grafted into the original PTX.
/// Variables in global and constant memory are only declared, and so are
/// functions whose addresses are taken. Several threads may use one lifter at
/// once.
class KernelLifter {
public:
  explicit KernelLifter(const ptx::Module &Ptx);

  /// Returns a module with the kernel and its callees. If they make an indirect
  /// call, the module also has copies of either all possible targets or none.
  llvm::Expected<std::unique_ptr<llvm::Module>>
  lift(const ptx::Symbol &Kernel, llvm::LLVMContext &Context) const;

private:
  llvm::Expected<std::unique_ptr<llvm::Module>>
  lift(const ptx::Symbol &Kernel, llvm::LLVMContext &Context,
       llvm::ArrayRef<const ptx::Symbol *> Copied) const;

  const ptx::Module &Ptx;
  /// The functions and shared variables that must not be copied.
  llvm::DenseSet<const ptx::Symbol *> Unique;
  std::vector<const ptx::Symbol *> PointerTargets;
};

/// Lifts all of \p Ptx to a standalone module, with its variables and source
/// lines. A function that cannot be lifted only calls a declaration, which
/// gives the reason in its NotLiftedAttribute.
llvm::Expected<std::unique_ptr<llvm::Module>>
liftModule(const ptx::Module &Ptx, llvm::LLVMContext &Context);

} // namespace warpheat::lift

#endif

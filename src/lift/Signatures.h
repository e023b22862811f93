// Lifted code and the original call each other, and the host launches both with
// the same bytes. So each type here is one that LLVM prints with the size and
// alignment of the original parameter.

#ifndef WARPHEAT_LIFT_SIGNATURES_H
#define WARPHEAT_LIFT_SIGNATURES_H

#include "ptx/Module.h"

#include "llvm/IR/Module.h"

namespace warpheat::lift {

/// How a device function is called.
struct Signature {
  llvm::FunctionType *FunctionTy = nullptr;
  llvm::AttributeList Attributes;

  static llvm::Expected<Signature>
  of(llvm::ArrayRef<ptx::Declaration> Results,
     llvm::ArrayRef<ptx::Declaration> Parameters, llvm::LLVMContext &Context);
};

/// Adds a kernel or a device function to \p M, without a body.
llvm::Expected<llvm::Function *> declareFunction(const ptx::Symbol &Function,
                                                 const ptx::Module &Ptx,
                                                 llvm::Module &M);

} // namespace warpheat::lift

#endif

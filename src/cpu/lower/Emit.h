// Helpers that let generated code reach the runtime. The code is compiled in
// the process that runs it, so host functions and strings are plain addresses.

#ifndef WARPHEAT_CPU_LOWER_EMIT_H
#define WARPHEAT_CPU_LOWER_EMIT_H

#include "cpu/run/Calls.h"

#include "llvm/IR/IRBuilder.h"

namespace warpheat::cpu {

/// Marks the function that a thread starts in. The thread is its first
/// argument.
constexpr llvm::StringLiteral EntryAttribute = "warpheat-entry";

llvm::Constant *hostAddress(llvm::LLVMContext &Context, const void *Address);

template <typename T> llvm::Type *typeFor(llvm::IRBuilderBase &B) {
  if constexpr (std::is_void_v<T>)
    return B.getVoidTy();
  else if constexpr (std::is_reference_v<T> || std::is_pointer_v<T>)
    return B.getPtrTy();
  else if constexpr (std::is_floating_point_v<T>)
    return llvm::Type::getScalarTy<T>(B.getContext());
  else
    return B.getIntNTy(std::max<unsigned>(32, sizeof(T) * CHAR_BIT));
}

/// Widens a value with zeros, or makes a constant of a host value.
template <typename T>
llvm::Value *argumentFor(llvm::IRBuilderBase &B, llvm::Type *ParamType,
                         T Argument) {
  if constexpr (std::is_convertible_v<T, llvm::Value *>)
    return ParamType->isIntegerTy() ? B.CreateZExtOrTrunc(Argument, ParamType)
                                    : Argument;
  else if constexpr (std::is_pointer_v<T>)
    return hostAddress(B.getContext(), Argument);
  else
    return llvm::ConstantInt::get(ParamType, static_cast<uint64_t>(Argument));
}

template <typename Result, typename... Parameters, typename... Arguments>
llvm::CallInst *callHost(llvm::IRBuilderBase &B,
                         Result (*Callee)(Parameters...), Arguments... Args) {
  return B.CreateCall(
      llvm::FunctionType::get(typeFor<Result>(B), {typeFor<Parameters>(B)...},
                              false),
      hostAddress(B.getContext(), reinterpret_cast<const void *>(Callee)),
      {argumentFor(B, typeFor<Parameters>(B), Args)...});
}

template <typename Signature>
bool callsHost(const llvm::CallBase &Call, Signature *Callee) {
  return Call.getCalledOperand() ==
         hostAddress(Call.getContext(), reinterpret_cast<const void *>(Callee));
}

/// Returns true for a direct or indirect call of other device code.
bool callsDeviceCode(const llvm::Instruction &I);

/// Returns a pointer to the running Thread.
llvm::Value *self(llvm::IRBuilderBase &B);
/// Loads a field of the running Thread.
llvm::Value *threadField(llvm::IRBuilderBase &B, llvm::Type *Type,
                         size_t Offset);
/// Loads a field of the running thread's BlockFacts.
llvm::Value *blockField(llvm::IRBuilderBase &B, llvm::Type *Type,
                        size_t Offset);
llvm::Value *sharedWindow(llvm::IRBuilderBase &B);
/// Returns the mask of the lanes in this thread's last warp-level operation.
llvm::Value *participatingLanes(llvm::IRBuilderBase &B);

/// Returns "file:line: Description" for the builder's debug location. The text
/// is never freed.
const char *where(const llvm::IRBuilderBase &B, const llvm::Twine &Description);

void emitUnsupported(llvm::IRBuilderBase &B, const llvm::Twine &Construct);

/// Runs what \p Emit emits only if \p Condition holds. The builder must be at
/// an instruction, and is left there.
void emitIf(llvm::IRBuilderBase &B, llvm::Value *Condition,
            llvm::function_ref<void()> Emit, bool Rare = false);

} // namespace warpheat::cpu

#endif

// How generated code reaches the runtime. It is compiled in the process that
// runs it, so host functions and strings are plain addresses.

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
llvm::Value *argumentFor(llvm::IRBuilderBase &B, llvm::Type *Wanted, T Given) {
  if constexpr (std::is_convertible_v<T, llvm::Value *>)
    return Wanted->isIntegerTy() ? B.CreateZExtOrTrunc(Given, Wanted) : Given;
  else if constexpr (std::is_pointer_v<T>)
    return hostAddress(B.getContext(), Given);
  else
    return llvm::ConstantInt::get(Wanted, static_cast<uint64_t>(Given));
}

template <typename Result, typename... Parameters, typename... Arguments>
llvm::CallInst *callHost(llvm::IRBuilderBase &B,
                         Result (*Callee)(Parameters...), Arguments... Given) {
  return B.CreateCall(
      llvm::FunctionType::get(typeFor<Result>(B), {typeFor<Parameters>(B)...},
                              false),
      hostAddress(B.getContext(), reinterpret_cast<const void *>(Callee)),
      {argumentFor(B, typeFor<Parameters>(B), Given)...});
}

template <typename Signature>
bool callsHost(const llvm::CallBase &Call, Signature *Callee) {
  return Call.getCalledOperand() ==
         hostAddress(Call.getContext(), reinterpret_cast<const void *>(Callee));
}

/// True for a direct or indirect call of other device code.
bool callsDeviceCode(const llvm::Instruction &I);

/// The running thread, and its or its block's field at an offset.
llvm::Value *self(llvm::IRBuilderBase &B);
llvm::Value *threadField(llvm::IRBuilderBase &B, llvm::Type *Type,
                         size_t Offset);
llvm::Value *blockField(llvm::IRBuilderBase &B, llvm::Type *Type,
                        size_t Offset);
llvm::Value *sharedWindow(llvm::IRBuilderBase &B);
/// The lanes that took part in this thread's last meeting.
llvm::Value *lanesMet(llvm::IRBuilderBase &B);

/// "file:line: What", at the builder's location. The text is never freed.
const char *where(const llvm::IRBuilderBase &B, const llvm::Twine &What);

void emitUnsupported(llvm::IRBuilderBase &B, const llvm::Twine &Construct);

/// Runs what \p Emit emits only if \p Condition holds. The builder must be at
/// an instruction, and is left there.
void emitIf(llvm::IRBuilderBase &B, llvm::Value *Condition,
            llvm::function_ref<void()> Emit, bool Rare = false);

} // namespace warpheat::cpu

#endif

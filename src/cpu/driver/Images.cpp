// Measures and checks the images that a program hands to the driver.

#include "cpu/driver/Images.h"

#include "abi/CudaImage.h"
#include "cpu/cudart/Registry.h"
#include "cpu/lower/SharedLayout.h"
#include "lift/Lift.h"
#include "ptx/Images.h"
#include "support/Messages.h"

#include <cstring>

using namespace llvm;

namespace warpheat::cpu {

static bool copyBytes(void *To, const void *From, size_t Size) {
  std::memcpy(To, From, Size);
  return true;
}

StringRef imageAt(const void *Address) {
  const char *Start = abi::unwrapImage(Address, copyBytes);
  return {Start, abi::sizeOfImage(Start, copyBytes)};
}

cudaError_t refuseImage(Error Reason, cudaError_t Code) {
  say("the CPU device cannot load an image: {0}", toString(std::move(Reason)));
  return Code;
}

/// A GPU prefers its own machine code to PTX for an earlier GPU. The CPU device
/// cannot run machine code, so it falls back to the earlier GPU's PTX.
cudaError_t findRunnablePtx(StringRef Image, std::string &Text) {
  const unsigned Capability = deviceComputeCapability();
  Error Failure = warpheat::ptx::findPtx(Image, Capability).moveInto(Text);
  if (!Failure)
    return cudaSuccess;
  if (!errorToBool(
          warpheat::ptx::findPtx(Image, Capability - 1).moveInto(Text))) {
    consumeError(std::move(Failure));
    return cudaSuccess;
  }
  const bool IsBinary =
      Image.starts_with(abi::FatBinaryMagic) || Image.starts_with(ELFMAG);
  return refuseImage(std::move(Failure), IsBinary
                                             ? cudaErrorNoKernelImageForDevice
                                             : cudaErrorInvalidKernelImage);
}

void clearLogs(ArrayRef<CUjit_option> Options, void **Values) {
  auto ValueOf = [&](CUjit_option Option) -> void * {
    const size_t Index = find(Options, Option) - Options.begin();
    return Index < Options.size() ? Values[Index] : nullptr;
  };
  if (ValueOf(CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES))
    store(static_cast<char *>(ValueOf(CU_JIT_INFO_LOG_BUFFER)), '\0');
  if (ValueOf(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES))
    store(static_cast<char *>(ValueOf(CU_JIT_ERROR_LOG_BUFFER)), '\0');
}

Expected<warpheat::ptx::Module> parseLoadable(StringRef Text,
                                              bool IsStandalone) {
  Expected<warpheat::ptx::Module> Ptx = warpheat::ptx::Module::parse(Text);
  if (!Ptx)
    return Ptx;
  if (Ptx->Target == 0)
    return failure("it is not PTX, since it has no .target directive");
  LLVMContext Context;
  Expected<std::unique_ptr<Module>> Lifted = lift::liftModule(*Ptx, Context);
  if (!Lifted)
    return Lifted.takeError();
  for (const GlobalVariable &Variable : (*Lifted)->globals())
    if (IsStandalone && Variable.isDeclaration() && !isShared(Variable) &&
        !Variable.hasExternalWeakLinkage() && !Variable.use_empty())
      return failure("it uses the variable {0}, and does not define it",
                     demangle(Variable.getName()));
  return Ptx;
}

} // namespace warpheat::cpu

// Measures and checks the images that a program hands to the driver.

#include "cpu/driver/Images.h"

#include "abi/CudaImage.h"
#include "cpu/lower/SharedLayout.h"
#include "lift/Lift.h"
#include "support/Messages.h"

#include <cstring>

using namespace llvm;

namespace warpheat::cpu {

static bool copyPlainly(void *To, const void *From, size_t Size) {
  std::memcpy(To, From, Size);
  return true;
}

StringRef imageAt(const void *Address) {
  const char *Start = abi::unwrapImage(Address, copyPlainly);
  return {Start, abi::sizeOfImage(Start, copyPlainly)};
}

bool isBinaryImage(StringRef Image) {
  return Image.starts_with(abi::FatBinaryMagic) || Image.starts_with(ELFMAG);
}

Expected<warpheat::ptx::Module> parseLoadable(StringRef Text) {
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
    if (Variable.isDeclaration() && !isShared(Variable) &&
        !Variable.hasExternalWeakLinkage() && !Variable.use_empty())
      return failure("it uses the variable {0}, and does not define it",
                     demangle(Variable.getName()));
  return Ptx;
}

} // namespace warpheat::cpu

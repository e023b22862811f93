// Measures and checks the images that a program hands to the driver.

#include "cpu/driver/Images.h"

#include "abi/CpuImage.h"
#include "cpu/lower/SharedLayout.h"
#include "lift/Lift.h"
#include "support/Messages.h"

#include "llvm/BinaryFormat/ELF.h"
#include "llvm/Support/Endian.h"

#include <cstring>

using namespace llvm;

namespace warpheat::cpu {

static constexpr StringLiteral WrapperMagic = "\xb1\x43\x62\x46";
static constexpr StringLiteral FatBinaryMagic = "\x50\xed\x55\xba";
static constexpr StringLiteral CubinMagic = "\177ELF";

/// A cubin ends with its table of sections or its table of segments.
static size_t sizeOfCubin(const char *Start) {
  ELF::Elf64_Ehdr Header = {};
  std::memcpy(&Header, Start, sizeof(Header));
  return std::max<size_t>(
      {sizeof(Header),
       Header.e_shoff + (size_t{Header.e_shnum} * Header.e_shentsize),
       Header.e_phoff + (size_t{Header.e_phnum} * Header.e_phentsize)});
}

StringRef imageAt(const void *Address) {
  const auto *Start = static_cast<const char *>(Address);
  // Text may be shorter than a magic number.
  const StringRef Magic(Start, Start ? strnlen(Start, 4) : 0);
  if (Magic == WrapperMagic)
    return imageAt(static_cast<const abi::FatbinWrapper *>(Address)->Image);
  // The header's own size is at byte 6, and the size of the rest at byte 8.
  if (Magic == FatBinaryMagic)
    return {Start, support::endian::read16le(Start + 6) +
                       support::endian::read64le(Start + 8)};
  if (Magic == CubinMagic)
    return {Start, sizeOfCubin(Start)};
  return Start;
}

bool isBinaryImage(StringRef Image) {
  return Image.starts_with(FatBinaryMagic) || Image.starts_with(CubinMagic);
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

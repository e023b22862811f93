#include "passes/count/MoveMappings.h"

#include "profile/Mappings.h"
#include "support/Files.h"

#include "llvm/IR/Constants.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace warpheat {

/// Mappings hold only integers, in structures with no padding between them.
static void appendBytes(std::string &Bytes, const Constant &Value) {
  if (const auto *Number = dyn_cast<ConstantInt>(&Value)) {
    const uint64_t Bits = Number->getZExtValue();
    Bytes.append(reinterpret_cast<const char *>(&Bits),
                 Number->getBitWidth() / CHAR_BIT);
    return;
  }
  for (unsigned I = 0; const Constant *Part = Value.getAggregateElement(I); ++I)
    appendBytes(Bytes, *Part);
}

/// Erases a section's variables, and returns the bytes that the linker would
/// put in the section.
static std::string takeSection(Module &M, InstrProfSectKind Kind) {
  const std::string Section = getInstrProfSectionName(Kind, Triple::ELF);
  removeFromUsedLists(M, [&](Constant *Used) {
    return cast<GlobalValue>(Used)->getSection() == Section;
  });
  std::string Bytes;
  for (GlobalVariable &Variable : make_early_inc_range(M.globals())) {
    if (Variable.getSection() != Section)
      continue;
    appendBytes(Bytes, *Variable.getInitializer());
    Bytes.resize(alignTo(Bytes.size(), 8));
    Variable.removeDeadConstantUsers();
    Variable.eraseFromParent();
  }
  return Bytes;
}

Error saveMappings(Module &M, StringRef Target, const CounterLayout &Layout,
                   StringRef Path) {
  const std::string Files = takeSection(M, IPSK_covmap);
  const std::string Functions = takeSection(M, IPSK_covfun);
  if (Functions.empty())
    return writeFile(Path, "");
  Mapping Saved = {.Target = Target.str()};
  if (Error Failure =
          packMapping(Layout, Files, Functions).moveInto(Saved.Bytes))
    return Failure;
  return writeFile(Path, encode(Saved));
}

Error embedMappings(Module &M, ArrayRef<std::string> Paths) {
  for (const std::string &Path : Paths) {
    Expected<std::string> Bytes = readFile(Path);
    if (!Bytes)
      return Bytes.takeError();
    if (Bytes->empty())
      continue;
    Constant *Contents =
        ConstantDataArray::getString(M.getContext(), *Bytes, /*AddNull=*/false);
    auto *Variable = new GlobalVariable(
        M, Contents->getType(), /*isConstant=*/true,
        GlobalValue::PrivateLinkage, Contents, "warpheat.mappings");
    Variable->setSection(abi::MappingSection);
    Variable->setAlignment(Align(1));
    appendToUsed(M, Variable);
  }
  return Error::success();
}

} // namespace warpheat

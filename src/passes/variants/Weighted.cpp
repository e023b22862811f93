#include "passes/variants/Weighted.h"

#include "support/Files.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/DebugInfo.h"

using namespace llvm;

namespace warpheat {

Error saveWeighted(Module &M, StringRef Path) {
  // A module for a GPU may have only one compile unit.
  StripDebugInfo(M);
  std::string Bitcode;
  raw_string_ostream Out(Bitcode);
  WriteBitcodeToFile(M, Out);
  // The rest of this compile is not needed.
  for (GlobalAlias &Alias : make_early_inc_range(M.aliases())) {
    Alias.replaceAllUsesWith(Alias.getAliasee());
    Alias.eraseFromParent();
  }
  for (Function &F : M) {
    F.deleteBody();
    F.setComdat(nullptr);
  }
  return writeFile(Path, Bitcode);
}

Expected<std::unique_ptr<Module>> loadWeighted(StringRef Path,
                                               LLVMContext &Context) {
  Expected<std::string> Bitcode = readFile(Path);
  if (!Bitcode)
    return Bitcode.takeError();
  return parseBitcodeFile(MemoryBufferRef(*Bitcode, Path), Context);
}

} // namespace warpheat

// A profile knows a function by its name, but the programs of one project each
// have a `main`, and often kernels of one name too. One program's counts would
// be taken for another's.

#include "passes/count/UniqueNames.h"

#include "passes/SourcePath.h"
#include "passes/count/MappingRecords.h"

#include "llvm/ProfileData/InstrProf.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace warpheat {

void makeNamesUnique(Module &M) {
  const MappingRecords Mappings = findMappings(M);
  for (Function &F : M) {
    const auto *Counter = F.getSubprogram() ? firstIncrement(F) : nullptr;
    if (!Counter)
      continue;
    const StringRef Old = getPGOFuncNameVarInitializer(Counter->getName());
    // Not found if another function with these counters has renamed them.
    const MappingRecord Mapping = Mappings.lookup(MD5Hash(Old));
    if (!Mapping.Variable)
      continue;
    // LLVM's reader strips a leading path, and may then keep only the empty
    // record of a file that has no use for this function.
    const std::string New =
        "in " + pathOf(*F.getSubprogram()) + ":" + Old.str();
    Counter->getName()->replaceInitializer(
        ConstantDataArray::getString(M.getContext(), New, /*AddNull=*/false));
    Mapping.set(
        MappingRecord::NameHash,
        ConstantInt::get(Type::getInt64Ty(M.getContext()), MD5Hash(New)));
    // The linker would keep one of a/u.cpp's and b/u.cpp's.
    if (F.hasLocalLinkage()) {
      Mapping.Variable->setComdat(nullptr);
      Mapping.Variable->setLinkage(GlobalValue::InternalLinkage);
    }
  }
}

void needProfileRuntime(Module &M) {
  if (none_of(M, firstIncrement))
    return;
  GlobalVariable *Runtime = M.getOrInsertGlobal(
      getInstrProfRuntimeHookVarName(), Type::getInt32Ty(M.getContext()));
  Runtime->setVisibility(GlobalValue::HiddenVisibility);
  appendToUsed(M, new GlobalVariable(M, Runtime->getType(), /*isConstant=*/true,
                                     GlobalValue::PrivateLinkage, Runtime,
                                     "warpheat.profile_runtime"));
}

} // namespace warpheat

// A profile knows a function by its name, but the programs of one project each
// have a `main`, and often kernels of one name too. One program's counts would
// be taken for another's.

#include "plugin/count/UniqueNames.h"

#include "plugin/SourcePath.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/ProfileData/InstrProf.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace warpheat {

static GlobalVariable *nameOf(Function &F) {
  for (Instruction &Step : instructions(F))
    if (auto *Increment = dyn_cast<InstrProfIncrementInst>(&Step))
      return Increment->getName();
  return nullptr;
}

/// A mapping starts with the hash of its function's name.
static DenseMap<uint64_t, GlobalVariable *> findMappings(Module &M) {
  const std::string Section = getInstrProfSectionName(IPSK_covfun, Triple::ELF);
  DenseMap<uint64_t, GlobalVariable *> Found;
  for (GlobalVariable &Variable : M.globals())
    if (Variable.getSection() == Section)
      Found[Variable.getInitializer()
                ->getAggregateElement(0U)
                ->getUniqueInteger()
                .getZExtValue()] = &Variable;
  return Found;
}

void makeNamesUnique(Module &M) {
  DenseMap<uint64_t, GlobalVariable *> Mappings = findMappings(M);
  for (Function &F : M) {
    GlobalVariable *Name = F.getSubprogram() ? nameOf(F) : nullptr;
    if (!Name)
      continue;
    const StringRef Old = getPGOFuncNameVarInitializer(Name);
    // Not found if another function with these counters has renamed them.
    GlobalVariable *Mapping = Mappings.lookup(MD5Hash(Old));
    if (!Mapping)
      continue;
    // LLVM's reader strips a leading path, and may then keep only the empty
    // record of a file that has no use for this function.
    const std::string New =
        "in " + pathOf(*F.getSubprogram()) + ":" + Old.str();
    Name->replaceInitializer(
        ConstantDataArray::getString(M.getContext(), New, /*AddNull=*/false));

    auto &Record = *cast<ConstantStruct>(Mapping->getInitializer());
    SmallVector<Constant *> Members;
    for (Value *Member : Record.operands())
      Members.push_back(cast<Constant>(Member));
    Members[0] = ConstantInt::get(Members[0]->getType(), MD5Hash(New));
    Mapping->setInitializer(ConstantStruct::get(Record.getType(), Members));
    // The linker would keep one of a/u.cpp's and b/u.cpp's.
    if (F.hasLocalLinkage()) {
      Mapping->setComdat(nullptr);
      Mapping->setLinkage(GlobalValue::InternalLinkage);
    }
  }
}

void needProfileRuntime(Module &M) {
  if (none_of(M, nameOf))
    return;
  GlobalVariable *Runtime = M.getOrInsertGlobal(
      getInstrProfRuntimeHookVarName(), Type::getInt32Ty(M.getContext()));
  Runtime->setVisibility(GlobalValue::HiddenVisibility);
  appendToUsed(M, new GlobalVariable(M, Runtime->getType(), /*isConstant=*/true,
                                     GlobalValue::PrivateLinkage, Runtime));
}

} // namespace warpheat

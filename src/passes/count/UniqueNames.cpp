// A profile knows a function by its name, but the programs of one project each
// have a `main`, and often kernels of one name too. One program's counts would
// be taken for another's. So would those of one source that is built in two
// ways.

#include "passes/count/UniqueNames.h"

#include "abi/HostHooks.h"
#include "passes/SourcePath.h"
#include "passes/count/MappingRecords.h"
#include "profile/Counts.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/ProfileData/InstrProf.h"
#include "llvm/Support/DataExtractor.h"
#include "llvm/Support/xxhash.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace warpheat {

/// Equal in all files that compile the function alike.
static uint64_t hashRegions(const MappingRecord &Mapping) {
  const DataExtractor Bytes(
      cast<ConstantDataSequential>(Mapping.get(MappingRecord::Regions))
          ->getRawDataValues(),
      /*IsLittleEndian=*/true, sizeof(void *));
  // They start with indices into a list of headers, which differs by file.
  uint64_t Offset = 0;
  for (uint64_t NumFiles = Bytes.getULEB128(&Offset); NumFiles != 0; --NumFiles)
    Bytes.getULEB128(&Offset);
  return xxh3_64bits(Bytes.getData().substr(Offset)) ^
         Mapping.get(MappingRecord::FunctionHash)
             ->getUniqueInteger()
             .getZExtValue();
}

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
    const std::string New =
        coveredName(Old, pathOf(*F.getSubprogram()), hashRegions(Mapping),
                    F.hasKernelCallingConv());
    Counter->getName()->replaceInitializer(
        ConstantDataArray::getString(M.getContext(), New, /*AddNull=*/false));
    Mapping.set(
        MappingRecord::NameHash,
        ConstantInt::get(Type::getInt64Ty(M.getContext()), MD5Hash(New)));
    // The linker would keep one mapping and one set of counters for each of the
    // old names.
    Mapping.Variable->setComdat(nullptr);
    Mapping.Variable->setLinkage(GlobalValue::InternalLinkage);
    Counter->getName()->setName(Counter->getName()->getName() + "_" +
                                Twine::utohexstr(MD5Hash(New)));
  }
}

static void fixRawFile(Module &M, StringRef Pattern) {
  IRBuilder<> B(M.getContext());
  Function *Constructor = Function::Create(
      FunctionType::get(B.getVoidTy(), /*isVarArg=*/false),
      GlobalValue::InternalLinkage, "warpheat.name_raw_file", M);
  B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", Constructor));
  B.CreateCall(M.getOrInsertFunction("__llvm_profile_set_filename",
                                     B.getVoidTy(), B.getPtrTy()),
               B.CreateGlobalString(Pattern));
  B.CreateRetVoid();
  // LLVM's runtime starts later, and would make the file that the variable
  // names.
  appendToGlobalCtors(M, Constructor, /*Priority=*/1);
}

void needProfileRuntime(Module &M, StringRef RawPattern) {
  if (none_of(M, firstIncrement))
    return;
  if (RawPattern.ends_with(abi::FixedPatternEnd))
    fixRawFile(M, RawPattern);
  GlobalVariable *Runtime = M.getOrInsertGlobal(
      getInstrProfRuntimeHookVarName(), Type::getInt32Ty(M.getContext()));
  Runtime->setVisibility(GlobalValue::HiddenVisibility);
  appendToUsed(M, new GlobalVariable(M, Runtime->getType(), /*isConstant=*/true,
                                     GlobalValue::PrivateLinkage, Runtime,
                                     "warpheat.profile_runtime"));
}

} // namespace warpheat

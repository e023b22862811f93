// A profile identifies a function by its name, but the programs of one project
// each have a `main`, and often kernels with the same name too. One program's
// counts would be mistaken for another's. So would the counts of one source
// that is built in two configurations.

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

/// Returns a hash that is equal in all files that compile the function alike.
static uint64_t hashRegions(const MappingRecord &Mapping) {
  const DataExtractor Bytes(
      cast<ConstantDataSequential>(Mapping.get(MappingRecord::Regions))
          ->getRawDataValues(),
      /*IsLittleEndian=*/true, sizeof(void *));
  // The encoded regions start with indices into a list of headers, which
  // differs by file.
  uint64_t Offset = 0;
  for (uint64_t NumFiles = Bytes.getULEB128(&Offset); NumFiles != 0; --NumFiles)
    Bytes.getULEB128(&Offset);
  return xxh3_64bits(Bytes.getData().substr(Offset)) ^
         Mapping.get(MappingRecord::FunctionHash)
             ->getUniqueInteger()
             .getZExtValue();
}

void makeNamesUnique(Module &M) {
  for (const auto &[Code, Mapping] : findMappings(M)) {
    if (!Code || !Code->getSubprogram())
      continue;
    Function &F = *Code;
    const InstrProfIncrementInst *Counter = firstIncrement(F);
    const StringRef Old = getPGOFuncNameVarInitializer(Counter->getName());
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

static void forceRawFileName(Module &M, StringRef Pattern) {
  IRBuilder<> B(M.getContext());
  Function *Constructor = Function::Create(
      FunctionType::get(B.getVoidTy(), /*isVarArg=*/false),
      GlobalValue::InternalLinkage, "warpheat.name_raw_file", M);
  B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", Constructor));
  B.CreateCall(M.getOrInsertFunction("__llvm_profile_set_filename",
                                     B.getVoidTy(), B.getPtrTy()),
               B.CreateGlobalString(Pattern));
  B.CreateRetVoid();
  // Run before LLVM's runtime starts, since it would create the file that
  // LLVM_PROFILE_FILE names.
  appendToGlobalCtors(M, Constructor, /*Priority=*/1);
}

/// Resets the counters in a forked child, so that what ran before the fork does
/// not count in both processes. The constructor is in a comdat, so each
/// executable or library has one copy.
static void resetCountsInChild(Module &M) {
  IRBuilder<> B(M.getContext());
  auto *Procedure = FunctionType::get(B.getVoidTy(), /*isVarArg=*/false);
  Function *Constructor =
      Function::Create(Procedure, GlobalValue::LinkOnceODRLinkage,
                       "__warpheat_reset_in_child", M);
  Constructor->setVisibility(GlobalValue::HiddenVisibility);
  Constructor->setComdat(M.getOrInsertComdat(Constructor->getName()));
  B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", Constructor));
  Value *Null = ConstantPointerNull::get(B.getPtrTy());
  B.CreateCall(
      M.getOrInsertFunction("pthread_atfork", B.getInt32Ty(), B.getPtrTy(),
                            B.getPtrTy(), B.getPtrTy()),
      {Null, Null,
       M.getOrInsertFunction("__llvm_profile_reset_counters", Procedure)
           .getCallee()});
  B.CreateRetVoid();
  appendToGlobalCtors(M, Constructor, /*Priority=*/1, Constructor);
}

void requireProfileRuntime(Module &M, StringRef RawPattern) {
  if (none_of(M, firstIncrement))
    return;
  if (RawPattern.ends_with(abi::FixedPatternEnd))
    forceRawFileName(M, RawPattern);
  if (M.getTargetTriple().isOSLinux())
    resetCountsInChild(M);
  GlobalVariable *Runtime = M.getOrInsertGlobal(
      getInstrProfRuntimeHookVarName(), Type::getInt32Ty(M.getContext()));
  Runtime->setVisibility(GlobalValue::HiddenVisibility);
  appendToUsed(M, new GlobalVariable(M, Runtime->getType(), /*isConstant=*/true,
                                     GlobalValue::PrivateLinkage, Runtime,
                                     "warpheat.profile_runtime"));
}

} // namespace warpheat

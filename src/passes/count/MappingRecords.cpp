#include "passes/count/MappingRecords.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/ProfileData/InstrProf.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace warpheat {

void MappingRecord::set(Member Index, Constant *Value) const {
  SmallVector<Constant *> Members;
  for (unsigned Next = NameHash; Next <= Regions; ++Next)
    Members.push_back(Next == Index ? Value : get(static_cast<Member>(Next)));
  Variable->replaceInitializer(
      ConstantStruct::getAnon(Members, /*Packed=*/true));
}

static uint64_t hashOfName(const InstrProfIncrementInst &Counter) {
  return MD5Hash(getPGOFuncNameVarInitializer(Counter.getName()));
}

std::vector<MappedFunction> findMappings(Module &M) {
  DenseMap<uint64_t, Function *> ByNameHash;
  for (Function &F : M)
    if (const InstrProfIncrementInst *Counter = firstIncrement(F))
      ByNameHash.try_emplace(hashOfName(*Counter), &F);
  const std::string Section = getInstrProfSectionName(IPSK_covfun, Triple::ELF);
  std::vector<MappedFunction> Mappings;
  for (GlobalVariable &Variable : M.globals())
    if (const MappingRecord Record = {&Variable};
        Variable.getSection() == Section)
      Mappings.push_back({ByNameHash.lookup(Record.get(MappingRecord::NameHash)
                                                ->getUniqueInteger()
                                                .getZExtValue()),
                          Record});
  return Mappings;
}

MappingRecord addRecord(Function &F, const MappingRecord &Model) {
  const MappingRecord Added = {
      new GlobalVariable(*F.getParent(), Model.Variable->getValueType(),
                         /*isConstant=*/true, GlobalValue::InternalLinkage,
                         Model.Variable->getInitializer(), "warpheat.mapping")};
  Added.Variable->setSection(Model.Variable->getSection());
  Added.Variable->setAlignment(Model.Variable->getAlign());
  appendToUsed(*F.getParent(), Added.Variable);
  const InstrProfIncrementInst &Counter = *firstIncrement(F);
  Added.set(
      MappingRecord::NameHash,
      ConstantInt::get(Counter.getHash()->getType(), hashOfName(Counter)));
  Added.set(MappingRecord::FunctionHash, Counter.getHash());
  return Added;
}

InstrProfIncrementInst *firstIncrement(Function &F) {
  for (Instruction &Inst : instructions(F))
    if (auto *Increment = dyn_cast<InstrProfIncrementInst>(&Inst))
      return Increment;
  return nullptr;
}

} // namespace warpheat

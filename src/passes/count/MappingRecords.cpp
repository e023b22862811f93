#include "passes/count/MappingRecords.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/ProfileData/InstrProf.h"

using namespace llvm;

namespace warpheat {

void MappingRecord::set(Member Which, Constant *Value) const {
  SmallVector<Constant *> Members;
  for (unsigned Next = NameHash; Next <= Regions; ++Next)
    Members.push_back(Next == Which ? Value : get(static_cast<Member>(Next)));
  Variable->replaceInitializer(
      ConstantStruct::getAnon(Members, /*Packed=*/true));
}

MappingRecords findMappings(Module &M) {
  const std::string Section = getInstrProfSectionName(IPSK_covfun, Triple::ELF);
  MappingRecords Found;
  for (GlobalVariable &Variable : M.globals())
    if (const MappingRecord Record = {&Variable};
        Variable.getSection() == Section)
      Found[Record.get(MappingRecord::NameHash)
                ->getUniqueInteger()
                .getZExtValue()] = Record;
  return Found;
}

InstrProfIncrementInst *firstIncrement(Function &F) {
  for (Instruction &Step : instructions(F))
    if (auto *Increment = dyn_cast<InstrProfIncrementInst>(&Step))
      return Increment;
  return nullptr;
}

} // namespace warpheat

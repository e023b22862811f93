#include "plugin/Bitcode.h"
#include "plugin/GpuTarget.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace warpheat {
namespace {

class NvptxTarget : public GpuTarget {
public:
  unsigned warpSize() const override { return 32; }

  unsigned globalAddressSpace() const override {
    return NVPTXAS::ADDRESS_SPACE_GLOBAL;
  }

  bool hasWarpSum(const Function &F) const override {
    StringRef Name = F.getFnAttribute("target-cpu").getValueAsString();
    unsigned Version = 0;
    return Name.consume_front("sm_") && !Name.consumeInteger(10, Version) &&
           Version >= 80;
  }

  bool endsThread(const CallBase &Call) const override {
    // In inline PTX, a return from a kernel ends the thread too.
    static const Regex Leaves(
        "(^|[^[:alnum:]_.$%])(exit|ret(\\.uni)?)[[:space:]]*;");
    if (const auto *Asm = dyn_cast<InlineAsm>(Call.getCalledOperand()))
      return Leaves.match(Asm->getAsmString());
    return Call.getIntrinsicID() == Intrinsic::nvvm_exit;
  }

  StringRef deviceLibrary() const override { return nvptxLibraryBitcode(); }
};

} // namespace

const GpuTarget &nvptxTarget() {
  static const NvptxTarget Target;
  return Target;
}

} // namespace warpheat

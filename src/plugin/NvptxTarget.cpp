#include "plugin/Bitcode.h"
#include "plugin/GpuTarget.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace warpheat {

static constexpr Intrinsic::ID IndexReads[4][3] = {
    {Intrinsic::nvvm_read_ptx_sreg_tid_x, Intrinsic::nvvm_read_ptx_sreg_tid_y,
     Intrinsic::nvvm_read_ptx_sreg_tid_z},
    {Intrinsic::nvvm_read_ptx_sreg_ntid_x, Intrinsic::nvvm_read_ptx_sreg_ntid_y,
     Intrinsic::nvvm_read_ptx_sreg_ntid_z},
    {Intrinsic::nvvm_read_ptx_sreg_ctaid_x,
     Intrinsic::nvvm_read_ptx_sreg_ctaid_y,
     Intrinsic::nvvm_read_ptx_sreg_ctaid_z},
    {Intrinsic::nvvm_read_ptx_sreg_nctaid_x,
     Intrinsic::nvvm_read_ptx_sreg_nctaid_y,
     Intrinsic::nvvm_read_ptx_sreg_nctaid_z}};

/// True for PTX that only computes its outputs from its inputs. Clang takes the
/// programmer's word for that, but people leave `volatile` off loads and
/// shuffles.
static bool isArithmetic(StringRef Ptx) {
  static const Regex Statement(
      "^(\\.reg|(@!?[[:alnum:]_]+[[:space:]]+)?(abs|add|and|bfe|bfi|bfind|brev|"
      "clz|copysign|cos|cvt|div|dp2a|dp4a|ex2|fma|lg2|lop3|mad|mad24|max|min|"
      "mov|mul|mul24|neg|not|or|popc|prmt|rcp|rem|rsqrt|sad|selp|set|setp|shf|"
      "shl|shr|sin|slct|sqrt|sub|tanh|xor))[. ]");
  // Special registers, the carry flag, and names that outlive the statement.
  if (Ptx.contains('%') || Ptx.contains(".cc") ||
      (Ptx.contains(".reg") && !Ptx.ltrim().starts_with("{")))
    return false;
  // Empty assembly is there to hold the compiler back.
  return !Ptx.trim().empty() && all_of(split(Ptx, ';'), [](StringRef Text) {
    Text = Text.trim("{} \t\r\n");
    return Text.empty() || Statement.match(Text);
  });
}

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

  unsigned counterRegisters() const override { return UINT_MAX; }

  bool endsThread(const CallBase &Call) const override {
    // In inline PTX, a return from a kernel ends the thread too.
    static const Regex Leaves(
        "(^|[^[:alnum:]_.$%])(exit|ret(\\.uni)?)[[:space:]]*;");
    if (const auto *Asm = dyn_cast<InlineAsm>(Call.getCalledOperand()))
      return Leaves.match(Asm->getAsmString());
    return Call.getIntrinsicID() == Intrinsic::nvvm_exit;
  }

  StringRef deviceLibrary() const override { return nvptxLibraryBitcode(); }
  void mayReadIndices(Function & /*F*/) const override {}
  bool variablesAreAllocations() const override { return false; }

  unsigned sharedAddressSpace() const override {
    return NVPTXAS::ADDRESS_SPACE_SHARED;
  }

  std::optional<Index> indexIn(const Value &Value) const override {
    if (const auto *Call = dyn_cast<IntrinsicInst>(&Value))
      for (const auto [Kind, Axes] : enumerate(IndexReads))
        for (const auto [Axis, Read] : enumerate(Axes))
          if (Call->getIntrinsicID() == Read)
            return Index{static_cast<Index::Kind>(Kind),
                         static_cast<unsigned>(Axis)};
    return std::nullopt;
  }

  CallInst *read(IRBuilderBase &B, Index Wanted) const override {
    return B.CreateIntrinsic(IndexReads[Wanted.Of][Wanted.Axis], {});
  }

  Intrinsic::ID dynamicSharedSize() const override {
    return Intrinsic::nvvm_read_ptx_sreg_dynamic_smem_size;
  }

  Reach reachOf(const CallBase &Call) const override {
    if (const auto *Asm = dyn_cast<InlineAsm>(Call.getCalledOperand()))
      return isArithmetic(Asm->getAsmString()) ? Reach::Thread
                                               : Reach::Anything;
    StringRef Name = Call.getCalledFunction()->getName();
    Name.consume_front("llvm.nvvm.");
    if (startsWithAny(Name, {"activemask", "bar.warp.", "elect.", "ldmatrix.",
                             "match.", "mma.", "movmatrix", "redux.",
                             "read.ptx.sreg.lane", "shfl.", "vote."}) ||
        (Name.starts_with("wmma.") && Call.onlyReadsMemory()))
      return Reach::Warp;
    if (startsWithAny(Name, {"barrier.cta.", "barrier0"}))
      return Reach::Block;
    if (Name.consume_front("read.ptx.sreg."))
      return indexIn(Call) || Name == "warpsize" ? Reach::Thread
                                                 : Reach::Anything;
    return Call.onlyReadsMemory() && !Call.getCalledFunction()->isConvergent()
               ? Reach::Thread
               : Reach::Anything;
  }

  bool isPartOfBarrier(const FenceInst & /*Fence*/) const override {
    return false;
  }

  bool isApproximate(const CallBase &Call) const override {
    const auto *Asm = dyn_cast<InlineAsm>(Call.getCalledOperand());
    const StringRef Text =
        Asm ? Asm->getAsmString() : Call.getCalledFunction()->getName();
    return Text.contains(".approx") || Text.contains(".full") ||
           isTranscendental(Text);
  }

  bool declaresNames(const Instruction &Step) const override {
    const auto *Call = dyn_cast<CallBase>(&Step);
    if (!Call || !Call->isInlineAsm())
      return false;
    std::string Unscoped;
    int Depth = 0;
    for (const char Next :
         cast<InlineAsm>(Call->getCalledOperand())->getAsmString()) {
      Depth += Next == '{' ? 1 : 0;
      if (Depth == 0)
        Unscoped += Next;
      Depth -= Next == '}' ? 1 : 0;
    }
    static const Regex DirectiveOrLabel(
        "(^|[;\n])[[:space:]]*(\\.|[[:alnum:]_$%]+:)");
    return DirectiveOrLabel.match(Unscoped);
  }

  bool runsInClusters(const Function &Kernel) const override {
    return any_of(Kernel.getAttributes().getFnAttrs(), [](Attribute Given) {
      return Given.isStringAttribute() &&
             Given.getKindAsString().contains("cluster");
    });
  }

  void limit(Function &Kernel, unsigned Threads,
             unsigned Registers) const override {
    // The least number of blocks was asked for with the old size in mind.
    if (Registers != 0 ||
        Kernel.getFnAttribute("nvvm.maxntid").getValueAsString() !=
            utostr(Threads))
      Kernel.removeFnAttr("nvvm.minctasm");
    Kernel.removeFnAttr("nvvm.reqntid");
    Kernel.addFnAttr("nvvm.maxntid", utostr(Threads));
    if (Registers != 0)
      Kernel.addFnAttr("nvvm.maxnreg", utostr(Registers));
  }

  void disregardOccupancy(Function &Kernel) const override {
    Kernel.addFnAttr("nvvm.minctasm", "1");
  }
};

} // namespace

const GpuTarget &nvptxTarget() {
  static const NvptxTarget Target;
  return Target;
}

} // namespace warpheat

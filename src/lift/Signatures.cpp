#include "lift/Signatures.h"

#include "lift/Symbols.h"
#include "ptx/Numbers.h"
#include "support/LiftedMarks.h"
#include "support/Messages.h"

using namespace llvm;

namespace warpheat::lift {

/// A structure is passed to a device function as one LLVM value, so its size is
/// limited.
static constexpr uint64_t MaxPassedBytes = 64 << 10;

static Expected<Type *> passedType(const ptx::Declaration &Parameter,
                                   AttrBuilder &Attributes,
                                   LLVMContext &Context) {
  if (Parameter.Type.empty() && Parameter.Space == ".reg")
    return failure("the parameter {0}, which is a predicate", Parameter.Name);
  if (Error Failure = checkLayout(Parameter))
    return Failure;
  if (Parameter.Bytes == 0 || Parameter.Bytes > MaxPassedBytes ||
      Parameter.Alignment > 256)
    return failure("the size of the parameter {0}", Parameter.Name);
  if (!Parameter.IsArray)
    return Type::getIntNTy(Context, Parameter.Bytes * 8);
  const uint64_t Word =
      MinAlign(MinAlign(Parameter.Bytes, Parameter.Alignment), 8);
  Attributes.addStackAlignmentAttr(Align(Parameter.Alignment));
  return ArrayType::get(Type::getIntNTy(Context, Word * 8),
                        Parameter.Bytes / Word);
}

Expected<Signature> Signature::of(ArrayRef<ptx::Declaration> Results,
                                  ArrayRef<ptx::Declaration> Parameters,
                                  LLVMContext &Context) {
  if (Results.size() > 1)
    return failure("a function with several results");
  Signature Sig;
  Type *Result = Type::getVoidTy(Context);
  if (AttrBuilder Builder(Context); !Results.empty()) {
    if (Error Failure =
            passedType(Results.front(), Builder, Context).moveInto(Result))
      return Failure;
    Sig.Attributes = Sig.Attributes.addRetAttributes(Context, Builder);
  }
  SmallVector<Type *> Types;
  for (const auto [Index, Parameter] : enumerate(Parameters)) {
    AttrBuilder Builder(Context);
    if (Error Failure = passedType(Parameter, Builder, Context)
                            .moveInto(Types.emplace_back()))
      return Failure;
    Sig.Attributes = Sig.Attributes.addParamAttributes(Context, Index, Builder);
  }
  Sig.FunctionTy = FunctionType::get(Result, Types, /*isVarArg=*/false);
  return Sig;
}

/// Returns the names that a kernel uses outside square brackets.
static DenseSet<StringRef> findAddressesTaken(const ptx::Symbol &Kernel) {
  DenseSet<StringRef> Names;
  for (const ptx::Statement &Statement : Kernel.Body)
    if (Statement.is("mov") || Statement.is("cvta"))
      if (const StringRef Source = Statement.operand(1);
          !Source.starts_with("%"))
        Names.insert_range(ptx::wordsOf(Source));
  return Names;
}

static Expected<Signature> kernelSignature(const ptx::Symbol &Kernel,
                                           LLVMContext &Context) {
  const DenseSet<StringRef> AddressTaken = findAddressesTaken(Kernel);
  Signature Sig;
  SmallVector<Type *> Types;
  for (const auto [Index, Parameter] : enumerate(Kernel.Parameters)) {
    if (Error Failure = checkLayout(Parameter))
      return Failure;
    AttrBuilder Builder(Context);
    Builder.addAttribute(Attribute::NoUndef);
    if (Parameter.IsArray || Parameter.Bytes > sizeof(uint64_t) ||
        Parameter.Bytes != Parameter.Alignment ||
        AddressTaken.contains(Parameter.Name)) {
      // PTX cannot write a kernel's parameter, so no thread needs a copy.
      Builder.addByValAttr(
          ArrayType::get(Type::getInt8Ty(Context), Parameter.Bytes));
      Builder.addAlignmentAttr(Align(Parameter.Alignment));
      Builder.addAttribute(Attribute::ReadOnly);
      Builder.addAttribute("nvvm.grid_constant");
      Types.push_back(PointerType::getUnqual(Context));
    } else if (Parameter.Type == ".f32") {
      Types.push_back(Type::getFloatTy(Context));
    } else if (Parameter.Type == ".f64") {
      Types.push_back(Type::getDoubleTy(Context));
    } else {
      Types.push_back(Type::getIntNTy(Context, Parameter.Bytes * 8));
    }
    Sig.Attributes = Sig.Attributes.addParamAttributes(Context, Index, Builder);
  }
  Sig.FunctionTy = FunctionType::get(Type::getVoidTy(Context), Types, false);
  return Sig;
}

/// Each kernel directive, and LLVM's attribute for it.
static constexpr std::pair<StringLiteral, StringLiteral> Directives[] = {
    {".maxntid", "nvvm.maxntid"},
    {".reqntid", "nvvm.reqntid"},
    {".minnctapersm", "nvvm.minctasm"},
    {".maxnreg", "nvvm.maxnreg"},
    {".reqnctapercluster", "nvvm.cluster_dim"},
    {".explicitcluster", "nvvm.cluster_dim"},
    {".maxclusterrank", "nvvm.maxclusterrank"},
    {".blocksareclusters", "nvvm.blocksareclusters"}};

static void addDirectives(const ptx::Symbol &Kernel, Function &F) {
  const StringRef AfterName(Kernel.Name.end(),
                            Kernel.Header.end() - Kernel.Name.end());
  const SmallVector<StringRef> Words = ptx::wordsOf(AfterName);
  for (const auto &[Directive, Attribute] : Directives) {
    const StringRef *Word = find(Words, Directive);
    if (Word == Words.end() || F.hasFnAttribute(Attribute))
      continue;
    SmallVector<std::string> Numbers;
    for (++Word; Word != Words.end() && isDigit(Word->front()); ++Word)
      Numbers.push_back(utostr(ptx::integerIn(*Word).value_or(0)));
    // In LLVM, a cluster size of zero means that the launch gives the size.
    if (Directive == ".explicitcluster")
      Numbers = {"0"};
    F.addFnAttr(Attribute, join(Numbers, ","));
  }
}

Expected<Function *> declareFunction(const ptx::Symbol &Function,
                                     const ptx::Module &Ptx, Module &M) {
  Expected<Signature> Sig =
      Function.isKernel() ? kernelSignature(Function, M.getContext())
                          : Signature::of(Function.Results, Function.Parameters,
                                          M.getContext());
  if (!Sig)
    return Sig.takeError();
  llvm::Function *F = llvm::Function::Create(
      Sig->FunctionTy, GlobalValue::ExternalLinkage, Function.Name, M);
  F->setAttributes(Sig->Attributes);
  F->setConvergent();
  F->setDoesNotThrow();
  // Shared memory starts at zero, and any integer may be part of an address.
  F->addFnAttr(Attribute::NullPointerIsValid);
  // Without this, LLVM turns an integer xor into fneg, and a GPU's fneg changes
  // a NaN's bits.
  F->addFnAttr(Attribute::NoImplicitFloat);
  F->addFnAttr(LiftedAttribute);
  F->addFnAttr("target-cpu", Ptx.TargetName);
  if (Function.isKernel()) {
    F->setCallingConv(CallingConv::PTX_Kernel);
    addDirectives(Function, *F);
  }
  return F;
}

} // namespace warpheat::lift

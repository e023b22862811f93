#include "lift/Signatures.h"

#include "lift/Symbols.h"
#include "ptx/Numbers.h"
#include "support/LiftedMarks.h"
#include "support/Messages.h"

using namespace llvm;

namespace warpheat::lift {

/// A device function takes a structure as one LLVM value.
static constexpr uint64_t MaxPassedBytes = 64 << 10;

static Expected<Type *> passedType(const ptx::Declaration &Passed,
                                   AttrBuilder &Attributes,
                                   LLVMContext &Context) {
  if (Passed.Type.empty() && Passed.Space == ".reg")
    return failure("the parameter {0}, which is a predicate", Passed.Name);
  if (Error Failure = checkLayout(Passed))
    return Failure;
  if (Passed.Bytes == 0 || Passed.Bytes > MaxPassedBytes ||
      Passed.Alignment > 256)
    return failure("the size of the parameter {0}", Passed.Name);
  if (!Passed.IsArray)
    return Type::getIntNTy(Context, Passed.Bytes * 8);
  const uint64_t Word = MinAlign(MinAlign(Passed.Bytes, Passed.Alignment), 8);
  Attributes.addStackAlignmentAttr(Align(Passed.Alignment));
  return ArrayType::get(Type::getIntNTy(Context, Word * 8),
                        Passed.Bytes / Word);
}

Expected<Signature> Signature::of(ArrayRef<ptx::Declaration> Results,
                                  ArrayRef<ptx::Declaration> Parameters,
                                  LLVMContext &Context) {
  if (Results.size() > 1)
    return failure("a function with several results");
  Signature Made;
  Type *Result = Type::getVoidTy(Context);
  if (AttrBuilder Added(Context); !Results.empty()) {
    if (Error Failure =
            passedType(Results.front(), Added, Context).moveInto(Result))
      return Failure;
    Made.Attributes = Made.Attributes.addRetAttributes(Context, Added);
  }
  SmallVector<Type *> Types;
  for (const auto [Index, Parameter] : enumerate(Parameters)) {
    AttrBuilder Added(Context);
    if (Error Failure = passedType(Parameter, Added, Context)
                            .moveInto(Types.emplace_back()))
      return Failure;
    Made.Attributes = Made.Attributes.addParamAttributes(Context, Index, Added);
  }
  Made.Called = FunctionType::get(Result, Types, /*isVarArg=*/false);
  return Made;
}

/// Returns the names that a kernel uses outside square brackets.
static DenseSet<StringRef> findAddressesTaken(const ptx::Symbol &Kernel) {
  DenseSet<StringRef> Names;
  for (const ptx::Statement &Next : Kernel.Body)
    if (Next.is("mov") || Next.is("cvta"))
      if (const StringRef Source = Next.operand(1); !Source.starts_with("%"))
        Names.insert_range(ptx::wordsOf(Source));
  return Names;
}

static Expected<Signature> kernelSignature(const ptx::Symbol &Kernel,
                                           LLVMContext &Context) {
  const DenseSet<StringRef> AddressTaken = findAddressesTaken(Kernel);
  Signature Made;
  SmallVector<Type *> Types;
  for (const auto [Index, Parameter] : enumerate(Kernel.Parameters)) {
    if (Error Failure = checkLayout(Parameter))
      return Failure;
    AttrBuilder Added(Context);
    Added.addAttribute(Attribute::NoUndef);
    if (Parameter.IsArray || Parameter.Bytes > sizeof(uint64_t) ||
        Parameter.Bytes != Parameter.Alignment ||
        AddressTaken.contains(Parameter.Name)) {
      // PTX cannot write a kernel's parameter, so no thread needs a copy.
      Added.addByValAttr(
          ArrayType::get(Type::getInt8Ty(Context), Parameter.Bytes));
      Added.addAlignmentAttr(Align(Parameter.Alignment));
      Added.addAttribute(Attribute::ReadOnly);
      Added.addAttribute("nvvm.grid_constant");
      Types.push_back(PointerType::getUnqual(Context));
    } else if (Parameter.Type == ".f32") {
      Types.push_back(Type::getFloatTy(Context));
    } else if (Parameter.Type == ".f64") {
      Types.push_back(Type::getDoubleTy(Context));
    } else {
      Types.push_back(Type::getIntNTy(Context, Parameter.Bytes * 8));
    }
    Made.Attributes = Made.Attributes.addParamAttributes(Context, Index, Added);
  }
  Made.Called = FunctionType::get(Type::getVoidTy(Context), Types, false);
  return Made;
}

/// Each directive of a kernel, and LLVM's attribute for it.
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
    // To LLVM, a cluster of no blocks is one whose size the launch gives.
    if (Directive == ".explicitcluster")
      Numbers = {"0"};
    F.addFnAttr(Attribute, join(Numbers, ","));
  }
}

Expected<Function *> declareFunction(const ptx::Symbol &Function,
                                     const ptx::Module &Ptx, Module &M) {
  Expected<Signature> Made =
      Function.isKernel() ? kernelSignature(Function, M.getContext())
                          : Signature::of(Function.Results, Function.Parameters,
                                          M.getContext());
  if (!Made)
    return Made.takeError();
  llvm::Function *F = llvm::Function::Create(
      Made->Called, GlobalValue::ExternalLinkage, Function.Name, M);
  F->setAttributes(Made->Attributes);
  F->setConvergent();
  F->setDoesNotThrow();
  // Shared memory starts at zero, and any integer may be part of an address.
  F->addFnAttr(Attribute::NullPointerIsValid);
  // Or LLVM makes fneg of an integer's xor, and a GPU's fneg changes a NaN.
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

#include "codegen/Kernels.h"

#include "codegen/Compiler.h"
#include "lift/Lift.h"
#include "passes/variants/BuildVariants.h"
#include "passes/variants/SideEffects.h"
#include "ptx/Effects.h"
#include "ptx/Twins.h"
#include "support/LiftedMarks.h"
#include "support/Messages.h"

#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/Parallel.h"

using namespace llvm;

namespace warpheat::codegen {

/// LLVM's analyses recurse along the long chains of unrolled code.
static constexpr unsigned StackBytes = 256 << 20;

/// Runs \p Work on all cores for each index below \p Count, starting them in
/// order. Then calls \p Finish with the index and its error message, which is
/// empty on success. A crash in LLVM costs one kernel its variants, and does
/// not fail the build.
static void forEachKernel(size_t Count, function_ref<Error(size_t)> Work,
                          function_ref<void(size_t, StringRef)> Finish = {}) {
  CrashRecoveryContext::Enable();
  std::atomic<size_t> NumStarted = 0;
  parallelFor(0, Count, [&](size_t /*Position*/) {
    const size_t Index = NumStarted++;
    std::string Failure;
    if (!CrashRecoveryContext().RunSafelyOnThread(
            [&] { Failure = toString(Work(Index)); }, StackBytes))
      Failure = "LLVM crashed on it; please report this";
    if (Finish)
      Finish(Index, Failure);
  });
  CrashRecoveryContext::Disable();
}

BuiltKernel withoutVariants(const ptx::Symbol &Kernel) {
  return {.NumArguments = static_cast<unsigned>(Kernel.Parameters.size()),
          .Grafted = true};
}

BuiltKernels listFields(const ptx::Module &Ptx,
                        ArrayRef<const ptx::Symbol *> Kernels) {
  std::vector<BuiltKernel> Records(Kernels.size());
  const lift::KernelLifter Lifter(Ptx);
  forEachKernel(Kernels.size(), [&](size_t Index) -> Error {
    BuiltKernel &Record = Records[Index] = withoutVariants(*Kernels[Index]);
    for (unsigned I = 0; I < abi::NumShapeFields; ++I)
      Record.Fields.push_back({abi::shapeField(I)});
    // This guess is kept if the kernel cannot be lifted.
    Record.Effects.UsesHeap = Ptx.find("malloc") != nullptr;
    LLVMContext Context;
    Expected<std::unique_ptr<Module>> Lifted =
        Lifter.lift(*Kernels[Index], Context);
    if (!Lifted)
      return Lifted.takeError();
    Record = warpheat::listFields(**Lifted, nvptxTarget())
                 .at(Kernels[Index]->Name.str());
    Record.Grafted = true;
    return Error::success();
  });
  BuiltKernels Listed;
  for (auto [Kernel, Record] : zip_equal(Kernels, Records))
    Listed[Kernel->Name.str()] = std::move(Record);
  return Listed;
}

bool isSelfContained(const ptx::Symbol &Kernel) {
  return none_of(Kernel.Body, [](const ptx::Statement &Statement) {
    return Statement.is("call") || Statement.is("atom") ||
           (Statement.Kind == ptx::Statement::Instruction &&
            ptx::effectsOf(ptx::Operation::of(Statement)).Concerns ==
                Reach::Anything);
  });
}

bool mayWait(const ptx::Module &Ptx, const ptx::Symbol &Kernel) {
  if (isSelfContained(Kernel))
    return false;
  bool Waits = true;
  forEachKernel(1, [&](size_t /*Index*/) {
    LLVMContext Context;
    Expected<std::unique_ptr<Module>> Lifted =
        lift::KernelLifter(Ptx).lift(Kernel, Context);
    if (Lifted)
      Waits = findEffects(*(*Lifted)->getFunction(Kernel.Name), nvptxTarget())
                  .MayWait;
    return Lifted.takeError();
  });
  return Waits;
}

std::string whyNotFromPtx(const Candidate &Proposal, bool IsDebugBuild,
                          StringRef Compiler) {
  if (IsDebugBuild)
    return "it is built with -G";
  if (Proposal.needsCounts() && Proposal.SiteCounts.empty())
    return "no rehearsal has counted its branches";
  if (Proposal.Chosen && !Proposal.Grafted)
    return formatv("it was tuned with another compiler; run `warpheat "
                   "optimize` with {0}",
                   Compiler);
  return "";
}

void CompiledVariants::decline(StringRef Reason) {
  Ptx.reset();
  for (BuiltVariant &Variant : Built.Variants)
    if (Variant.Declined.empty())
      Variant = {.Name = Variant.Name,
                 .Chosen = Variant.Chosen,
                 .Declined = Reason.str()};
}

/// Checks that each variant's parameters are laid out as the generic kernel's.
/// The runtime passes a variant the same arguments, and one more.
static Error checkParameters(const ptx::Symbol &Kernel,
                             const ptx::Module &Compiled) {
  for (const ptx::Symbol *Variant : Compiled.kernels())
    if (!std::ranges::equal(
            Kernel.Parameters, ArrayRef(Variant->Parameters).drop_back(),
            [](const ptx::Declaration &A, const ptx::Declaration &B) {
              return A.Bytes == B.Bytes && A.Alignment == B.Alignment;
            }))
      return failure("LLVM lays out its parameters differently");
  return Error::success();
}

/// The driver describes a managed variable as it does any managed allocation,
/// so no guard can prove that a pointer does not alias it.
static bool namesManagedVariable(const Module &Lifted) {
  return any_of(Lifted.globals(), [](const GlobalVariable &Variable) {
    return Variable.hasAttribute(ManagedAttribute);
  });
}

/// Replaces each variant with its twin. The reference, which is the generic
/// kernel's twin, is made from the original PTX instead of the lifted copy.
static Error makeTwins(const ptx::Module &Ptx, const ptx::Symbol &Kernel,
                       const ptx::Module &Compiled, CompiledVariants &Result) {
  const BuiltVariant &Reference = Result.Built.Variants.front();
  if (!Reference.Declined.empty())
    return failure("{0}", Reference.Declined);
  ptx::Edits Swap(Compiled);
  Swap.replace(Compiled.find(Reference.Symbol)->Text,
               ptx::copyKernel(Ptx, Kernel, Reference.Symbol));
  Expected<ptx::Module> Twins = ptx::Module::parse(std::move(Swap).apply());
  if (!Twins)
    return Twins.takeError();
  return ptx::Module::parse(
             ptx::fixRounding(*Twins, Result.Built.Effects.SumsFloats))
      .moveInto(Result.Ptx);
}

static Error compile(const lift::KernelLifter &Lifter,
                     const VariantRequest &Request, VariantJob Job,
                     CompiledVariants &Result) {
  const ptx::Module &Ptx = *Request.Ptx;
  LLVMContext Context;
  std::unique_ptr<Module> M;
  if (Error Failure = Lifter.lift(*Request.Kernel, Context).moveInto(M))
    return failure("Warpheat cannot lift {0}", toString(std::move(Failure)));
  Compiler Nvptx(Ptx);
  Nvptx.prepare(*M);
  // Variants are named after the kernel, and a profile has its stable name.
  Function &Generic = *M->getFunction(Request.Kernel->Name);
  Generic.setName(Request.Name);
  Job.Proposals[Request.Name] = Request.Proposals;
  if (namesManagedVariable(*M))
    for (Candidate &Proposal : Job.Proposals[Request.Name])
      Proposal.Buffers.clear();
  Job.Simplify = &Nvptx.simplification();
  const BuiltKernels Built =
      buildVariants(*M, nvptxTarget(), Job, Nvptx.analyses());
  Result.Built.Variants = Built.at(Request.Name).Variants;
  Result.Built.NamesVariables = Built.at(Request.Name).NamesVariables;
  Result.Built.Effects = Built.at(Request.Name).Effects;
  if (none_of(Result.Built.Variants, [](const BuiltVariant &Variant) {
        return Variant.Declined.empty();
      }))
    return Error::success();

  // The original stays the generic kernel.
  Nvptx.analyses().clear(Generic, Request.Name);
  Generic.deleteBody();
  Generic.setName(Request.Kernel->Name);
  Expected<std::string> Text =
      Nvptx.finish(*M, "$" + variantId(Request.Kernel->Name, Job.Suffix));
  if (!Text)
    return Text.takeError();
  Expected<ptx::Module> Compiled = ptx::Module::parse(*Text);
  if (!Compiled)
    return Compiled.takeError();
  if (Error Failure = checkParameters(*Request.Kernel, *Compiled))
    return Failure;
  if (Request.Proposals.front().isReference())
    return makeTwins(Ptx, *Request.Kernel, *Compiled, Result);
  Result.Ptx = std::move(*Compiled);
  return Error::success();
}

void compileVariants(
    ArrayRef<VariantRequest> Requests, StringRef Suffix, bool Relocatable,
    function_ref<void(size_t, CompiledVariants &)> OnCompiled) {
  std::vector<CompiledVariants> Results(Requests.size());
  std::map<const ptx::Module *, lift::KernelLifter> Lifters;
  for (auto [Request, Result] : zip_equal(Requests, Results)) {
    Lifters.try_emplace(Request.Ptx, *Request.Ptx);
    Result.Built = withoutVariants(*Request.Kernel);
    for (const Candidate &Proposal : Request.Proposals)
      Result.Built.Variants.push_back(
          {.Name = Proposal.Name, .Chosen = Proposal.Chosen});
  }
  // The largest kernels go first, so that the cores finish together.
  auto Queue = to_vector(seq(Requests.size()));
  sort(Queue, [&](size_t A, size_t B) {
    return Requests[A].Kernel->Body.size() > Requests[B].Kernel->Body.size();
  });
  forEachKernel(
      Queue.size(),
      [&](size_t Position) {
        const size_t Index = Queue[Position];
        return compile(Lifters.at(Requests[Index].Ptx), Requests[Index],
                       {.Suffix = Suffix.str(), .Relocatable = Relocatable},
                       Results[Index]);
      },
      [&](size_t Position, StringRef Failure) {
        CompiledVariants Result = std::move(Results[Queue[Position]]);
        if (!Failure.empty())
          Result.decline(Failure);
        OnCompiled(Queue[Position], Result);
      });
}

} // namespace warpheat::codegen

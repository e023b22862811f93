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

/// Runs \p Work for each number below \p Count, in that order on all cores, and
/// then tells \p Finish what went wrong with it. A fault in LLVM costs one
/// kernel its variants, and not the build.
static void forEachKernel(size_t Count, function_ref<Error(size_t)> Work,
                          function_ref<void(size_t, StringRef)> Finish = {}) {
  CrashRecoveryContext::Enable();
  std::atomic<size_t> NumBegun = 0;
  parallelFor(0, Count, [&](size_t /*Turn*/) {
    const size_t Index = NumBegun++;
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
    // This stands if the kernel cannot be lifted.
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
  return none_of(Kernel.Body, [](const ptx::Statement &Next) {
    return Next.is("call") || Next.is("atom") ||
           (Next.Kind == ptx::Statement::Instruction &&
            ptx::effectsOf(ptx::Operation::of(Next)).Concerns ==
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

std::string whyNotFromPtx(const Candidate &Wanted, bool IsDebugBuild,
                          StringRef Compiler) {
  if (IsDebugBuild)
    return "it is built with -G";
  if (Wanted.needsCounts() && Wanted.SiteCounts.empty())
    return "no rehearsal has counted its branches";
  if (Wanted.Chosen && !Wanted.Grafted)
    return formatv("it was not tried against {0}'s kernel; run `warpheat "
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

/// The runtime passes a variant the generic kernel's arguments, and one more.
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
/// so no guard can tell that a pointer is apart from it.
static bool namesManagedVariable(const Module &Lifted) {
  return any_of(Lifted.globals(), [](const GlobalVariable &Variable) {
    return Variable.hasAttribute(ManagedAttribute);
  });
}

/// Replaces each variant with its twin, and the lifted copy that stands for the
/// reference with one of the original text.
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
                     const VariantOrder &Order, VariantJob Job,
                     CompiledVariants &Result) {
  const ptx::Module &Ptx = *Order.Ptx;
  LLVMContext Context;
  std::unique_ptr<Module> M;
  if (Error Failure = Lifter.lift(*Order.Kernel, Context).moveInto(M))
    return failure("Warpheat cannot lift {0}", toString(std::move(Failure)));
  Compiler Nvptx(Ptx);
  Nvptx.prepare(*M);
  // Variants are named after the kernel, and a profile has its stable name.
  Function &Generic = *M->getFunction(Order.Kernel->Name);
  Generic.setName(Order.Name);
  Job.Wanted[Order.Name] = Order.Wanted;
  if (namesManagedVariable(*M))
    for (Candidate &Wanted : Job.Wanted[Order.Name])
      Wanted.Buffers.clear();
  Job.Simplify = &Nvptx.simplification();
  const BuiltKernels Built =
      buildVariants(*M, nvptxTarget(), Job, Nvptx.analyses());
  Result.Built.Variants = Built.at(Order.Name).Variants;
  Result.Built.NamesVariables = Built.at(Order.Name).NamesVariables;
  Result.Built.Effects = Built.at(Order.Name).Effects;
  if (none_of(Result.Built.Variants,
              [](const BuiltVariant &Next) { return Next.Declined.empty(); }))
    return Error::success();

  // The original stays the generic kernel.
  Nvptx.analyses().clear(Generic, Order.Name);
  Generic.deleteBody();
  Generic.setName(Order.Kernel->Name);
  Expected<std::string> Text =
      Nvptx.finish(*M, "$" + variantId(Order.Kernel->Name, Job.Suffix));
  if (!Text)
    return Text.takeError();
  Expected<ptx::Module> Compiled = ptx::Module::parse(*Text);
  if (!Compiled)
    return Compiled.takeError();
  if (Error Failure = checkParameters(*Order.Kernel, *Compiled))
    return Failure;
  if (Order.Wanted.front().isReference())
    return makeTwins(Ptx, *Order.Kernel, *Compiled, Result);
  Result.Ptx = std::move(*Compiled);
  return Error::success();
}

void compileVariants(ArrayRef<VariantOrder> Orders, StringRef Suffix,
                     bool Relocatable,
                     function_ref<void(size_t, CompiledVariants &)> Take) {
  std::vector<CompiledVariants> Results(Orders.size());
  std::map<const ptx::Module *, lift::KernelLifter> Lifters;
  for (auto [Order, Result] : zip_equal(Orders, Results)) {
    Lifters.try_emplace(Order.Ptx, *Order.Ptx);
    Result.Built = withoutVariants(*Order.Kernel);
    for (const Candidate &Wanted : Order.Wanted)
      Result.Built.Variants.push_back(
          {.Name = Wanted.Name, .Chosen = Wanted.Chosen});
  }
  // The largest go first, so that the cores finish together.
  auto Queue = to_vector(seq(Orders.size()));
  sort(Queue, [&](size_t A, size_t B) {
    return Orders[A].Kernel->Body.size() > Orders[B].Kernel->Body.size();
  });
  forEachKernel(
      Queue.size(),
      [&](size_t Turn) {
        const size_t Index = Queue[Turn];
        return compile(Lifters.at(Orders[Index].Ptx), Orders[Index],
                       {.Suffix = Suffix.str(), .Relocatable = Relocatable},
                       Results[Index]);
      },
      [&](size_t Turn, StringRef Failure) {
        CompiledVariants Result = std::move(Results[Queue[Turn]]);
        if (!Failure.empty())
          Result.decline(Failure);
        Take(Queue[Turn], Result);
      });
}

} // namespace warpheat::codegen

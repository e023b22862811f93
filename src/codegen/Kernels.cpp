#include "codegen/Kernels.h"

#include "codegen/Compiler.h"
#include "lift/Lift.h"
#include "passes/variants/BuildVariants.h"
#include "support/Messages.h"

#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/Parallel.h"

using namespace llvm;

namespace warpheat::codegen {

/// LLVM's analyses recurse along the long chains of unrolled code.
static constexpr unsigned StackBytes = 256 << 20;

/// Runs \p Work for each number below \p Count, and returns what went wrong
/// with each. A fault in LLVM costs one kernel its variants, and not the build.
static std::vector<std::string>
forEachKernel(size_t Count, function_ref<Error(size_t)> Work) {
  std::vector<std::string> Failures(Count);
  CrashRecoveryContext::Enable();
  parallelFor(0, Count, [&](size_t Index) {
    if (!CrashRecoveryContext().RunSafelyOnThread(
            [&] { Failures[Index] = toString(Work(Index)); }, StackBytes))
      Failures[Index] = "LLVM crashed on it; please report this";
  });
  CrashRecoveryContext::Disable();
  return Failures;
}

BuiltKernel withoutVariants(const ptx::Symbol &Kernel) {
  return {.NumArguments = static_cast<unsigned>(Kernel.Parameters.size()),
          .Grafted = true};
}

BuiltKernels listFields(const ptx::Module &Ptx) {
  const SmallVector<const ptx::Symbol *> Kernels = Ptx.kernels();
  std::vector<std::vector<Field>> Fields(Kernels.size());
  const lift::KernelLifter Lifter(Ptx);
  forEachKernel(Kernels.size(), [&](size_t Index) {
    for (unsigned I = 0; I < abi::NumShapeFields; ++I)
      Fields[Index].push_back({abi::shapeField(I)});
    LLVMContext Context;
    Expected<std::unique_ptr<Module>> Lifted =
        Lifter.lift(*Kernels[Index], Context);
    if (Lifted)
      Fields[Index] = warpheat::listFields(**Lifted, nvptxTarget())
                          .at(Kernels[Index]->Name.str())
                          .Fields;
    return Lifted.takeError();
  });
  BuiltKernels Listed;
  for (auto [Kernel, Found] : zip_equal(Kernels, Fields))
    (Listed[Kernel->Name.str()] = withoutVariants(*Kernel)).Fields =
        std::move(Found);
  return Listed;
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

static Error compile(const ptx::Module &Ptx, const lift::KernelLifter &Lifter,
                     const VariantOrder &Order, VariantJob Job,
                     CompiledVariants &Result) {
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
  Job.Simplify = &Nvptx.simplification();
  const BuiltKernels Built =
      buildVariants(*M, nvptxTarget(), Job, Nvptx.analyses());
  Result.Built.Variants = Built.at(Order.Name).Variants;
  Result.Built.NamesVariables = Built.at(Order.Name).NamesVariables;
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
  return checkParameters(*Order.Kernel,
                         Result.Ptx.emplace(std::move(*Compiled)));
}

std::vector<CompiledVariants> compileVariants(const ptx::Module &Ptx,
                                              ArrayRef<VariantOrder> Orders,
                                              StringRef Suffix,
                                              bool Relocatable) {
  std::vector<CompiledVariants> Results(Orders.size());
  for (auto [Order, Result] : zip_equal(Orders, Results)) {
    Result.Built = withoutVariants(*Order.Kernel);
    for (const Candidate &Wanted : Order.Wanted)
      Result.Built.Variants.push_back(
          {.Name = Wanted.Name, .Chosen = Wanted.Chosen});
  }
  const lift::KernelLifter Lifter(Ptx);
  const std::vector<std::string> Failures =
      forEachKernel(Orders.size(), [&](size_t Index) {
        return compile(Ptx, Lifter, Orders[Index],
                       {.Suffix = Suffix.str(), .Relocatable = Relocatable},
                       Results[Index]);
      });
  for (auto [Failure, Result] : zip_equal(Failures, Results))
    if (!Failure.empty())
      Result.decline(Failure);
  return Results;
}

} // namespace warpheat::codegen

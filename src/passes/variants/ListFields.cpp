// Tells the tuner what to record of a kernel's launches. There is room for only
// so many fields, so the most useful go first.

#include "passes/variants/BuildVariants.h"

#include "passes/variants/MemoryFields.h"
#include "passes/variants/ProgrammingModel.h"
#include "passes/variants/SideEffects.h"
#include "passes/variants/Steering.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace warpheat {

static constexpr size_t MaxMemoryFields = 256;

/// Returns those of \p Inputs that steer \p Body.
static SetVector<Value *> findSteering(Function &Body,
                                       ArrayRef<Value *> Inputs) {
  const Steering Steers(Body, Inputs);
  SmallVector<Value *> Results(Steers.Conditions.getArrayRef());
  append_range(Results, Steers.Bounds);
  append_range(Results, Steers.Divisors);
  return Steers.inputsOf(Results);
}

static void listArguments(Function &Kernel, const KernelFields &Fields,
                          BuiltKernel &Built) {
  SmallVector<Value *> Inputs;
  for (const auto &[Name, Info] : Fields)
    append_range(Inputs, Info.Reads);
  const SetVector<Value *> Steers = findSteering(Kernel, Inputs);

  // Pointers come early, since buffers can be told apart only if all the
  // written ones are known.
  enum Use : uint8_t { Shape, Pointer, SteeringNumber, Integer, Float };
  std::multimap<Use, size_t> ByUse;
  for (const auto &[Index, Entry] : enumerate(Fields)) {
    const auto &[Name, Info] = Entry;
    const bool IsSteering =
        !isShapeField(Name) &&
        any_of(Info.Reads, [&](Value *Read) { return Steers.contains(Read); });
    Use Kind = Info.Of.Kind == abi::FieldKind::Float ? Float : Integer;
    if (isShapeField(Name))
      Kind = Shape;
    else if (Info.Of.Kind == abi::FieldKind::Pointer)
      Kind = Pointer;
    else if (IsSteering)
      Kind = SteeringNumber;
    ByUse.emplace(Kind, Index);
    if (IsSteering)
      Built.Steering.push_back(Name);
    if (Kind == Pointer)
      (all_of(make_pointee_range(Info.Reads), isOnlyWrittenThrough)
           ? Built.Outputs
           : Built.Pointers)
          .push_back(Info.Of);
  }
  auto Recorded = to_vector(make_second_range(ByUse));
  Recorded.truncate(std::min<size_t>(Recorded.size(), abi::MaxFields));
  sort(Recorded);
  for (const size_t Index : Recorded)
    Built.Fields.push_back(Fields.begin()[Index].second.Of);
}

/// Lists all that is read from a variable or a buffer, if any of it steers the
/// kernel or a function that it calls.
void ProgrammingModel::listMemory(Function &Kernel, const KernelFields &Fields,
                                  const GpuTarget &Target,
                                  BuiltKernel &Built) const {
  MapVector<std::string, std::pair<MemoryField, bool>, StringMap<unsigned>> All;
  StringSet<> Sources;
  SetVector<Function *> Reached;
  Reached.insert(&Kernel);
  for (size_t I = 0; I < Reached.size(); ++I) {
    Function &Body = *Reached[I];
    for (Instruction &Inst : instructions(Body))
      if (auto *Call = dyn_cast<CallBase>(&Inst);
          Call && Call->getCalledFunction() &&
          !Call->getCalledFunction()->empty())
        Reached.insert(Call->getCalledFunction());
    const MemoryReads Reads =
        findMemoryReads(Body, I == 0 ? Fields : KernelFields(), Target);
    const SetVector<Value *> Steers =
        findSteering(Body, to_vector_of<Value *>(make_first_range(Reads)));
    for (const auto &[Load, Read] : Reads)
      for (const MemoryField &Element : Read.Elements) {
        auto &[Known, IsSteering] = All[Element.name()];
        Known = Element;
        IsSteering |= Steers.contains(Load);
        if (IsSteering)
          Sources.insert(Element.source());
      }
  }
  for (const bool SteeringPass : {true, false})
    for (const auto &[Element, IsSteering] : make_second_range(All))
      if (IsSteering == SteeringPass && Sources.contains(Element.source()) &&
          Built.MemoryFields.size() < MaxMemoryFields)
        Built.MemoryFields.push_back(Element);
}

BuiltKernels listFields(Module &M, const GpuTarget &Target) {
  BuiltKernels Kernels;
  for (Function &Kernel : make_filter_range(M, isKernel)) {
    BuiltKernel &Built = Kernels[Kernel.getName().str()];
    Built.NumArguments = Kernel.arg_size();
    Built.Effects = findEffects(Kernel, Target);
    const KernelFields Fields = findFields(Kernel, Kernel.arg_size(), Target);
    listArguments(Kernel, Fields, Built);
    GpuTarget::modelOf(Kernel).listMemory(Kernel, Fields, Target, Built);
  }
  return Kernels;
}

} // namespace warpheat

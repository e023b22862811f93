// A copy must leave the generic kernel's code as it is in the plain build. So
// it is made after inlining, when another caller no longer matters to a callee,
// and it gets its own copy of the file's private shared variables, which would
// otherwise move out of the generic kernel. Shared variables last for one block
// of one launch, so the program cannot notice.
//
// Branch weights change inlining too, and so come from a second compile.
// Variables, and functions whose address is taken, must be the same in both
// compiles, and are matched by name. No optimization changes what those mean
// unless it renames them, and then the import is given up.

#include "passes/variants/CopyKernel.h"

#include "passes/variants/Cooperation.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace warpheat {

static bool isOnlyInKernels(const Value &Used) {
  return all_of(Used.users(), [](const User *TheUser) {
    if (const auto *Inst = dyn_cast<Instruction>(TheUser))
      return Inst->getFunction()->hasKernelCallingConv();
    return !isa<GlobalValue>(TheUser) && isOnlyInKernels(*TheUser);
  });
}

GlobalVariable *copyShared(const GlobalVariable &Shared, Module &Into) {
  auto *Copy = new GlobalVariable(
      Into, Shared.getValueType(), /*isConstant=*/false,
      GlobalValue::InternalLinkage, UndefValue::get(Shared.getValueType()),
      Shared.getName() + "_variant", nullptr, GlobalValue::NotThreadLocal,
      Shared.getAddressSpace());
  Copy->setAlignment(Shared.getAlign());
  return Copy;
}

static void copySharedVariables(Function &Kernel, Module &Into,
                                const GpuTarget &Target,
                                ValueToValueMapTy &Map) {
  for (const Instruction &Inst : instructions(Kernel))
    forEachVariable(Inst, [&](GlobalVariable &Shared) {
      if (Shared.getAddressSpace() == Target.sharedAddressSpace() &&
          Shared.hasLocalLinkage() && !Map.count(&Shared) &&
          isOnlyInKernels(Shared))
        Map[&Shared] = copyShared(Shared, Into);
    });
}

static void copyBody(Function &From, Function &To, ValueToValueMapTy &Map,
                     ValueMaterializer *Materializer) {
  for (auto [Old, New] : zip(From.args(), To.args()))
    Map[&Old] = &New;
  SmallVector<ReturnInst *> Unused;
  CloneFunctionInto(&To, &From, Map,
                    Materializer ? CloneFunctionChangeType::ClonedModule
                                 : CloneFunctionChangeType::LocalChangesOnly,
                    Unused, "", nullptr, nullptr, Materializer);
}

Function &copyKernel(Function &Kernel, const Twine &Name,
                     const GpuTarget &Target) {
  SmallVector<Type *> Parameters(Kernel.getFunctionType()->params());
  Parameters.push_back(Type::getInt32Ty(Kernel.getContext()));
  Function *Copy = Function::Create(
      FunctionType::get(Kernel.getReturnType(), Parameters, false),
      GlobalValue::ExternalLinkage, Name, Kernel.getParent());
  ValueToValueMapTy Map;
  copySharedVariables(Kernel, *Kernel.getParent(), Target, Map);
  copyBody(Kernel, *Copy, Map, nullptr);
  Copy->addParamAttr(Kernel.arg_size(), Attribute::NoUndef);
  return *Copy;
}

namespace {

class Importer final : public ValueMaterializer {
public:
  explicit Importer(Module &Into) : Into(Into) {}

  Function &declareCopy(Function &Original) {
    Function *Copy = Function::Create(Original.getFunctionType(),
                                      GlobalValue::ExternalLinkage,
                                      Original.getName() + "_weighted", Into);
    Copies.emplace_back(&Original, Copy);
    return *Copy;
  }

  Value *materialize(Value *Used) override {
    auto *Global = dyn_cast<GlobalValue>(Used);
    if (!Global)
      return nullptr;
    if (auto *Callee = dyn_cast<Function>(Global)) {
      if (Callee->isDeclaration())
        return Into
            .getOrInsertFunction(Callee->getName(), Callee->getFunctionType(),
                                 Callee->getAttributes())
            .getCallee();
      if (!Callee->hasAddressTaken() && !Callee->isInterposable())
        return &declareCopy(*Callee);
    }
    // Unnamed constants, such as OpenMP's source locations, are copied.
    if (auto *Literal = dyn_cast<GlobalVariable>(Global);
        Literal && Literal->isConstant() && !Literal->hasName()) {
      ValueToValueMapTy Parts;
      return new GlobalVariable(
          Into, Literal->getValueType(), /*isConstant=*/true,
          GlobalValue::PrivateLinkage,
          MapValue(Literal->getInitializer(), Parts, RF_None, nullptr, this),
          "", nullptr, GlobalValue::NotThreadLocal, Literal->getAddressSpace());
    }
    GlobalValue *Existing = Into.getNamedValue(Global->getName());
    if (Existing && areSame(*Existing, *Global))
      return Existing;
    Failed = true;
    return PoisonValue::get(Global->getType());
  }

  SmallVector<std::pair<Function *, Function *>> Copies;
  bool Failed = false;

private:
  static bool areSame(const GlobalValue &Existing, const GlobalValue &Other) {
    if (Existing.getType() != Other.getType() ||
        Existing.getValueID() != Other.getValueID())
      return false;
    if (const auto *Callee = dyn_cast<Function>(&Existing))
      return !Callee->hasLocalLinkage() || Callee->hasAddressTaken();
    const auto *Variable = dyn_cast<GlobalVariable>(&Existing);
    const auto *OtherVariable = dyn_cast<GlobalVariable>(&Other);
    if (!Variable)
      return false;
    // A dot marks a literal, or a piece that the optimizer cut from a variable.
    return !Existing.hasLocalLinkage() || !Existing.getName().contains('.') ||
           (Variable->isConstant() && OtherVariable->isConstant() &&
            Variable->getInitializer() == OtherVariable->getInitializer());
  }

  Module &Into;
};

} // namespace

Function *importKernel(Function &Kernel, Module &Into,
                       const GpuTarget &Target) {
  Importer Globals(Into);
  ValueToValueMapTy Map;
  copySharedVariables(Kernel, Into, Target, Map);
  Function &Copy = Globals.declareCopy(Kernel);
  for (size_t I = 0; I < Globals.Copies.size(); ++I) {
    const auto [From, To] = Globals.Copies[I];
    copyBody(*From, *To, Map, &Globals);
    // A copy that no variant uses is removed with the other dead code.
    To->setLinkage(GlobalValue::InternalLinkage);
  }
  return Globals.Failed ? nullptr : &Copy;
}

} // namespace warpheat

#include "cpu/Submodule.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace warpheat::cpu {
namespace {

class Copier final : public ValueMaterializer {
public:
  Copier(Module &Into, ArrayRef<GlobalObject *> Roots)
      : Into(Into), Defined(Roots.begin(), Roots.end()) {}

  void run();
  Value *materialize(Value *Used) override;

private:
  Module &Into;
  SetVector<GlobalObject *> Defined;
  ValueToValueMapTy Copies;
};

} // namespace

Value *Copier::materialize(Value *Used) {
  if (const auto *Variable = dyn_cast<GlobalVariable>(Used)) {
    auto *Copy = new GlobalVariable(
        Into, Variable->getValueType(), /*isConstant=*/false,
        GlobalValue::ExternalLinkage, nullptr, Variable->getName(), nullptr,
        GlobalValue::NotThreadLocal, Variable->getAddressSpace());
    Copy->setAlignment(Variable->getAlign());
    return Copy;
  }
  auto *F = dyn_cast<Function>(Used);
  if (!F)
    return nullptr;
  if (F->hasLocalLinkage())
    Defined.insert(F);
  Function *Copy = Function::Create(F->getFunctionType(), F->getLinkage(),
                                    F->getName(), Into);
  Copy->setAttributes(F->getAttributes());
  return Copy;
}

void Copier::run() {
  auto Map = [&](const Value *Original) {
    return MapValue(Original, Copies, RF_None, nullptr, this);
  };
  // NOLINTNEXTLINE(modernize-loop-convert): copying adds to the list.
  for (size_t I = 0; I < Defined.size(); ++I) {
    if (const auto *Variable = dyn_cast<GlobalVariable>(Defined[I])) {
      cast<GlobalVariable>(Map(Variable))
          ->setInitializer(cast<Constant>(Map(Variable->getInitializer())));
      continue;
    }
    const auto *Original = cast<Function>(Defined[I]);
    auto *Copy = cast<Function>(Map(Original));
    for (auto [From, To] : zip(Original->args(), Copy->args()))
      Copies[&From] = &To;
    SmallVector<ReturnInst *> Returns;
    CloneFunctionInto(Copy, Original, Copies,
                      CloneFunctionChangeType::DifferentModule, Returns, "",
                      nullptr, nullptr, this);
  }
}

std::unique_ptr<Module> copySubmodule(const Module &FullModule,
                                      ArrayRef<GlobalObject *> Roots) {
  auto Submodule = std::make_unique<Module>(FullModule.getSourceFileName(),
                                            FullModule.getContext());
  Submodule->setDataLayout(FullModule.getDataLayout());
  Copier(*Submodule, Roots).run();
  return Submodule;
}

} // namespace warpheat::cpu

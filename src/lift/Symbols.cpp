#include "lift/Symbols.h"

#include "lift/Initializers.h"
#include "lift/Signatures.h"
#include "support/LiftedMarks.h"
#include "support/Messages.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/Constants.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;
using namespace llvm::NVPTXAS;

namespace warpheat::lift {

static constexpr uint64_t MaxVariableBytes = uint64_t{1} << 40;
static constexpr uint64_t MaxAlignment = 1 << 30;

Error checkLayout(const ptx::Declaration &Variable) {
  if (Variable.Type.empty() || Variable.Bytes > MaxVariableBytes ||
      !isPowerOf2_64(Variable.Alignment) || Variable.Alignment > MaxAlignment)
    return failure("the declaration of {0}", readableName(Variable.Name));
  return Error::success();
}

static GlobalValue::LinkageTypes linkageOf(const ptx::Declaration &Declared) {
  return StringSwitch<GlobalValue::LinkageTypes>(Declared.Linkage)
      .Cases({".visible", ".extern"}, GlobalValue::ExternalLinkage)
      .Cases({".weak", ".common"}, GlobalValue::WeakODRLinkage)
      .Default(GlobalValue::InternalLinkage);
}

Error Symbols::initialize(GlobalVariable &Variable,
                          const ptx::Declaration &Declared) {
  Expected<Constant *> Contents = liftInitializer(Declared, *this, M);
  if (!Contents)
    return Contents.takeError();
  Variable.replaceInitializer(*Contents);
  Variable.setLinkage(linkageOf(Declared));
  return Error::success();
}

Expected<GlobalVariable *>
Symbols::addVariable(const ptx::Declaration &Variable, bool IsUnique) {
  const unsigned Space = StringSwitch<unsigned>(Variable.Space)
                             .Case(".global", ADDRESS_SPACE_GLOBAL)
                             .Case(".const", ADDRESS_SPACE_CONST)
                             .Case(".shared", ADDRESS_SPACE_SHARED)
                             .Default(ADDRESS_SPACE_GENERIC);
  if (Space == ADDRESS_SPACE_GENERIC)
    return failure("the variable {0} in {1} memory", Variable.Name,
                   Variable.Space);
  if (Error Failure = checkLayout(Variable))
    return Failure;
  const bool IsShared = Space == ADDRESS_SPACE_SHARED;
  const bool IsExternal = Variable.Linkage == ".extern";
  const Align Alignment(Variable.Alignment);

  // All names for dynamic shared memory have one address, but LLVM assumes that
  // two variables do not alias.
  const bool IsDynamic = IsShared && IsExternal && Variable.Bytes == 0;
  if (IsDynamic && DynamicShared) {
    if (DynamicShared->getAlign().valueOrOne() < Alignment) {
      DynamicShared->setAlignment(Alignment);
      DynamicShared->setName(Variable.Name);
    }
    return DynamicShared;
  }

  auto *Added = new GlobalVariable(
      M, ArrayType::get(Type::getInt8Ty(M.getContext()), Variable.Bytes),
      /*isConstant=*/false, GlobalValue::ExternalLinkage, nullptr,
      Variable.Name, nullptr, GlobalValue::NotThreadLocal, Space);
  Added->setAlignment(Alignment);
  if (Variable.IsManaged)
    Added->addAttribute(ManagedAttribute);
  if (IsDynamic)
    DynamicShared = Added;
  if (IsShared && !IsExternal) {
    Added->setInitializer(UndefValue::get(Added->getValueType()));
    if (!Unique)
      Added->setLinkage(linkageOf(Variable));
    else if (!IsUnique)
      Added->setLinkage(GlobalValue::InternalLinkage);
  }
  return Added;
}

Expected<GlobalValue *> Symbols::addScoped(const ptx::Declaration &Scoped) {
  if (Unique && Scoped.Space != ".shared")
    return failure("the variable {0}, which only its own function can name",
                   readableName(Scoped.Name));
  GlobalVariable *Added = nullptr;
  if (Error Failure = addVariable(Scoped, /*IsUnique=*/false).moveInto(Added))
    return Failure;
  if (Scoped.Space != ".shared" && Scoped.Linkage != ".extern")
    if (Error Failure = initialize(*Added, Scoped))
      return Failure;
  return Added;
}

Expected<Function *> Symbols::addFunction(const ptx::Symbol &Function) {
  Expected<llvm::Function *> Added = declareFunction(Function, Ptx, M);
  if (Added && !Function.Body.empty() &&
      !(Unique && (Function.isKernel() || Unique->contains(&Function))))
    ToLift.insert(&Function);
  return Added;
}

Expected<GlobalValue *> Symbols::get(const ptx::Symbol &Symbol) {
  if (GlobalValue *Earlier = Globals.lookup(&Symbol))
    return Earlier;
  if (Symbol.isFunction()) {
    Expected<Function *> Added = addFunction(Symbol);
    if (Added)
      Globals[&Symbol] = *Added;
    return Added;
  }
  GlobalVariable *Added = nullptr;
  if (Error Failure = addVariable(Symbol, Unique && Unique->contains(&Symbol))
                          .moveInto(Added))
    return Failure;
  Globals[&Symbol] = Added;
  if (!Unique && Symbol.Space != ".shared" && Symbol.Linkage != ".extern")
    Uninitialized.push_back(&Symbol);
  return Added;
}

Error Symbols::initializeAll() {
  while (!Uninitialized.empty()) {
    const ptx::Symbol &Source = *Uninitialized.pop_back_val();
    if (Error Failure =
            initialize(*cast<GlobalVariable>(Globals[&Source]), Source))
      return Failure;
  }
  return Error::success();
}

Error Symbols::require(const ptx::Symbol &Function) {
  if (Error Failure = get(Function).takeError())
    return Failure;
  ToLift.insert(&Function);
  return Error::success();
}

std::pair<const ptx::Symbol *, Function *> Symbols::takePending() {
  if (NumTaken == ToLift.size())
    return {};
  const ptx::Symbol *Source = ToLift[NumTaken++];
  auto *Declared = cast<Function>(Globals[Source]);
  if (!Source->isKernel())
    Declared->setLinkage(Unique ? GlobalValue::InternalLinkage
                                : linkageOf(*Source));
  else if (!Unique && !Source->Linkage.empty())
    Declared->setLinkage(linkageOf(*Source));
  return {Source, Declared};
}

/// Calls \p Visit for each reference to a symbol in \p User, and tells it
/// whether the reference is the target of a call.
static void
forEachNamed(const ptx::Module &Ptx, const ptx::Symbol &User,
             function_ref<void(const ptx::Symbol &, bool IsCalled)> Visit) {
  auto Scan = [&](StringRef Text, StringRef Callee) {
    for (const StringRef Word : ptx::wordsOf(Text))
      if (const ptx::Symbol *Referenced = Ptx.find(Word))
        Visit(*Referenced, Word.data() == Callee.data());
  };
  Scan(User.Initializer, "");
  for (const ptx::Statement &Statement : User.Body)
    if (Statement.Kind == ptx::Statement::Instruction)
      Scan(Statement.Operands, Statement.is("call") ? Statement.callee() : "");
}

bool declaresSharedMemory(const ptx::Symbol &Function) {
  return any_of(Function.Body, [](const ptx::Statement &Statement) {
    return Statement.Name.starts_with(".shared");
  });
}

std::vector<const ptx::Symbol *> findPointerTargets(const ptx::Module &Ptx) {
  SetVector<const ptx::Symbol *> Targets;
  for (const ptx::Symbol &Symbol : Ptx.symbols())
    forEachNamed(Ptx, Symbol,
                 [&](const ptx::Symbol &Referenced, bool IsCalled) {
                   if (Referenced.Space == ".func" && !IsCalled)
                     Targets.insert(&Referenced);
                 });
  return {Targets.begin(), Targets.end()};
}

/// A grafted kernel may reach the original's code through pointers, and through
/// other files. So it must use the original's functions whose addresses are
/// taken, and the shared memory that any of that code uses.
DenseSet<const ptx::Symbol *> findUniqueSymbols(const ptx::Module &Ptx) {
  SetVector<const ptx::Symbol *> Reachable(from_range, findPointerTargets(Ptx));
  DenseSet<const ptx::Symbol *> Unique(from_range, Reachable);
  for (const ptx::Symbol &Symbol : Ptx.symbols())
    if (!Symbol.isKernel() && !Symbol.Linkage.empty())
      Reachable.insert(&Symbol);
  for (size_t I = 0; I < Reachable.size(); ++I) {
    const ptx::Symbol &Symbol = *Reachable[I];
    if (Symbol.Space == ".shared" || declaresSharedMemory(Symbol))
      Unique.insert(&Symbol);
    forEachNamed(Ptx, Symbol, [&](const ptx::Symbol &Referenced, bool) {
      if (!Referenced.isKernel())
        Reachable.insert(&Referenced);
    });
  }
  return Unique;
}

} // namespace warpheat::lift

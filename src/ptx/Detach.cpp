// A program that is already built has loaded its own module, so variants must
// go into a second one. Code can simply be copied there, but a __device__
// variable must stay one variable, and the driver links no module to another.
// We therefore pass the addresses of such variables in a constant array:
//
//   ld.global.u32 %r1, [counter+4];
//
// becomes
//
//   { .reg .b64 %a; ld.const.u64 %a, [table+0]; ld.global.u32 %r1, [%a+4]; }
//
// Constant memory cannot be reached that way, because each module has a bank of
// its own. Its variables are copied, and the caller keeps their values equal.
// Copies of functions and constants have new addresses, so we decline code that
// could exchange such an address with the original module.

#include "ptx/Detach.h"

#include "abi/ModuleTable.h"
#include "ptx/Names.h"
#include "ptx/Operation.h"
#include "support/Messages.h"

#include "llvm/ADT/SetVector.h"

using namespace llvm;

namespace warpheat::ptx {

namespace {

class Detacher {
public:
  Detacher(const Module &Original, const Module &Variants)
      : Original(Original), Variants(Variants) {}
  Expected<Detached> run(ArrayRef<const Symbol *> Kernels) &&;

private:
  bool isOriginal(const Symbol &Symbol) const {
    return Original.find(Symbol.Name) == &Symbol;
  }
  /// Returns true if the program may write the variable, so that a copy could
  /// differ.
  bool belongsToProgram(const Symbol &Variable) const {
    return isOriginal(Variable) && !isCompilerData(Variable);
  }
  const Symbol *find(StringRef Name) const {
    const Symbol *InOriginal = Original.find(Name);
    return InOriginal ? InOriginal : Variants.find(Name);
  }

  Error copyVariable(const Symbol &Variable);
  Error copyFunction(const Symbol &Function);
  Error copyStatement(const Statement &Statement, const FunctionNames &Names);
  Error checkSpaces(const Statement &Statement);
  Expected<StringRef> loadAddress(const Statement &Statement, StringRef Name,
                                  StringRef Register, std::string &Loads);

  const Module &Original;
  const Module &Variants;
  /// The symbols to be copied.
  SetVector<const Symbol *> Reached;
  /// The index of each name in Result.Globals.
  DenseMap<StringRef, size_t> AddressIndices;
  bool HasGenericConstantAddress = false;
  std::string Declarations;
  std::string Bodies;
  Detached Result;
};

} // namespace

static Error definedElsewhere(const Symbol &Symbol) {
  return failure("it uses {0}, which its module does not define",
                 readableName(Symbol.Name));
}

static Error checkVariable(const Symbol &Variable) {
  if (Variable.Type.empty() || Variable.Space == ".tex")
    return failure("it uses the texture or surface reference {0}",
                   readableName(Variable.Name));
  if (!is_contained({".global", ".const", ".shared"}, Variable.Space))
    return failure("it uses {0}, a variable of the module in {1} memory",
                   readableName(Variable.Name), Variable.Space);
  const bool IsDynamicShared =
      Variable.Space == ".shared" && Variable.Bytes == 0;
  if (Variable.Linkage == ".extern" && !IsDynamicShared)
    return definedElsewhere(Variable);
  return Error::success();
}

Error Detacher::copyVariable(const Symbol &Variable) {
  if (!namesIn(Variable.Initializer).empty())
    return failure("it uses {0}, whose initial value holds an address",
                   readableName(Variable.Name));
  // The reader knows only the first name of a declaration.
  if (splitOperands(Variable.Text).size() > 1)
    return failure(
        "it uses {0}, which is declared together with other variables",
        readableName(Variable.Name));
  if (Variable.Space == ".const" && belongsToProgram(Variable)) {
    Result.Constants.push_back(Variable.Name.str());
    if (Variable.Linkage.empty())
      Declarations += ".visible ";
  }
  Declarations += (Variable.Text + "\n").str();
  return Error::success();
}

static Error foreignConstantPointer() {
  return failure("it may be given a pointer to its module's constant memory");
}

Error Detacher::checkSpaces(const Statement &Statement) {
  const Operation Op = Operation::of(Statement);
  if (Statement.Kind == Statement::Directive &&
      (is_contained({"global", "const"}, Op.Opcode) ||
       Op.hasAny({"global", "const", "func"})))
    return failure("it declares a static variable or a function in its body");
  if (!Op.has("const"))
    return Error::success();
  if (Statement.is("isspacep") || (Statement.is("cvta") && Op.has("to")))
    return foreignConstantPointer();
  HasGenericConstantAddress |= Statement.is("cvta");
  return Error::success();
}

/// Adds to \p Loads the code that sets \p Register for a use of the variable
/// \p Name. Returns the part of \p Statement that the register replaces.
Expected<StringRef> Detacher::loadAddress(const Statement &Statement,
                                          StringRef Name, StringRef Register,
                                          std::string &Loads) {
  const auto [Entry, IsNew] =
      AddressIndices.try_emplace(Name, AddressIndices.size());
  if (IsNew)
    Result.Globals.push_back(Name.str());
  Loads += formatv(".reg .b64 {0}; ld.const.u64 {0}, [{1}+{2}]; ", Register,
                   abi::AddressTable, Entry->second * sizeof(uint64_t));

  const Operation Op = Operation::of(Statement);
  for (StringRef Operand : Op.Operands) {
    const bool IsAccess = Operand.consume_front("[");
    const auto [Base, Offset] = splitOffset(Operand);
    if (Statement.Kind != Statement::Instruction ||
        Base.data() != Name.data() || Offset.starts_with("[") ||
        !namesIn(Offset).empty())
      continue;
    if (IsAccess)
      return Name;
    if (!Op.hasAny({"u64", "s64", "b64"}))
      break;
    // Outside brackets, only a variable can have an offset.
    if (!Offset.empty())
      Loads += formatv("add.s64 {0}, {0}, 0{1}; ", Register, Offset);
    return Operand;
  }
  return failure("it uses the address of {0} in a way that is not supported",
                 readableName(Name));
}

Error Detacher::copyStatement(const Statement &Statement,
                              const FunctionNames &Names) {
  const StringRef Callee = Statement.is("call") ? Statement.callee() : "";
  bool CallsByName = false;
  std::string Loads;
  std::string Text;
  const char *Copied = Statement.Text.begin();
  const auto Replace = [&](StringRef Old, StringRef New) {
    Text.append(Copied, Old.begin()) += New;
    Copied = Old.end();
  };
  for (const auto [Index, Name] : enumerate(namesIn(Statement.Operands))) {
    const Symbol *Referenced = Names.isOutside(Name) ? find(Name) : nullptr;
    if (!Referenced)
      continue;
    if (Referenced->isFunction()) {
      if (Name.data() != Callee.data() || Referenced->isKernel())
        return failure("it takes the address of {0}", readableName(Name));
      CallsByName = true;
      Reached.insert(Referenced);
      // The name may be an alias, and those are not copied.
      Replace(Name, Referenced->Name);
      continue;
    }
    if (Error Failure = checkVariable(*Referenced))
      return Failure;
    if (Referenced->Space != ".global" || !belongsToProgram(*Referenced)) {
      Reached.insert(Referenced);
      continue;
    }
    const std::string Register = "%warpheat_address" + utostr(Index);
    Expected<StringRef> Old = loadAddress(Statement, Name, Register, Loads);
    if (!Old)
      return Old.takeError();
    Replace(*Old, Register);
  }
  if (Statement.is("call") && !CallsByName)
    return failure("it calls through a pointer");
  Text.append(Copied, Statement.Text.end());
  Bodies += Loads.empty() ? Text + "\n" : "{ " + Loads + Text + " }\n";
  return checkSpaces(Statement);
}

Error Detacher::copyFunction(const Symbol &Function) {
  // The driver supplies these to every module, and they share one heap.
  if (Function.Body.empty() &&
      !is_contained({"vprintf", "malloc", "free", "__assertfail"},
                    Function.Name))
    return definedElsewhere(Function);
  if (is_contained(wordsOf(Function.Header), ".const"))
    return foreignConstantPointer();
  // ptxas needs each name to be declared before its first use.
  if (!Function.isKernel())
    Declarations += (Function.Header.rtrim() + ";\n").str();
  if (Function.Body.empty())
    return Error::success();
  Bodies += ("\n" + Function.Header.rtrim() + "\n").str();
  const FunctionNames Names(Function);
  for (const Statement &Statement : Function.Body)
    if (!isDebugInfo(Statement))
      if (Error Failure = copyStatement(Statement, Names))
        return Failure;
  return Error::success();
}

/// Returns what follows \p Directive at the start of the module.
static SmallVector<StringRef> argumentsOf(const Module &Ptx,
                                          StringRef Directive) {
  return wordsOf(Ptx.Preamble.split(Directive).second.split('\n').first);
}

Expected<Detached> Detacher::run(ArrayRef<const Symbol *> Kernels) && {
  if (!is_contained(argumentsOf(Original, ".address_size"), "64"))
    return failure("its module has 32-bit addresses");
  Reached.insert_range(Kernels);
  for (size_t Index = 0; Index < Reached.size();) {
    const Symbol &Symbol = *Reached[Index++];
    if (Error Failure =
            Symbol.isFunction() ? copyFunction(Symbol) : copyVariable(Symbol))
      return Failure;
  }
  if (HasGenericConstantAddress && !Result.Constants.empty())
    return failure("it takes a pointer to a __constant__ variable");

  if (!AddressIndices.empty())
    Declarations += formatv(".visible .const .align 8 .u64 {0}[{1}];\n",
                            abi::AddressTable, AddressIndices.size());
  // The "debug" option requires debug sections, which are not copied.
  SmallVector<StringRef> Target = argumentsOf(Original, ".target");
  erase(Target, "debug");
  const unsigned Version = std::max(Original.Version, Variants.Version);
  Result.Text = formatv(".version {0}.{1}\n.target {2}\n.address_size 64\n\n",
                        Version / 10, Version % 10, join(Target, ", "));
  Result.Text += Declarations + Bodies;
  return std::move(Result);
}

Expected<Detached> detach(const Module &Original, const Module &Variants) {
  return Detacher(Original, Variants).run(Variants.kernels());
}

Error checkDetachable(const Module &Original, const Symbol &Kernel) {
  return Detacher(Original, Original).run(&Kernel).takeError();
}

} // namespace warpheat::ptx

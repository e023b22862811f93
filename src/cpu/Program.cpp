#include "cpu/Program.h"

#include "abi/Manifest.h"
#include "cpu/run/Rounding.h"
#include "cpu/run/Stop.h"

#include "llvm/ExecutionEngine/Orc/ExecutionUtils.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/Support/TargetSelect.h"

#include <dlfcn.h>

using namespace llvm;

namespace warpheat::cpu {

TargetMachine &hostMachine() {
  static TargetMachine *Machine = [] {
    InitializeNativeTarget();
    InitializeNativeTargetAsmPrinter();
    auto Builder = stopOnError(orc::JITTargetMachineBuilder::detectHost());
    Builder.setRelocationModel(Reloc::PIC_).setCodeModel(CodeModel::Small);
    Builder.getOptions().TrapUnreachable = true;
    return stopOnError(Builder.createTargetMachine()).release();
  }();
  return *Machine;
}

/// Code from LLVM calls this function and widenHalf for 16-bit floats. The C++
/// compiler's support library may be too old to have them.
template <typename To, typename From> static To narrow(From Value) {
  const fltSemantics &Format =
      std::is_same_v<To, __bf16> ? APFloat::BFloat() : APFloat::IEEEhalf();
  return bit_cast<To>(static_cast<uint16_t>(
      calls::narrowRounded(Value, &Format, RoundingMode::NearestTiesToEven)));
}

static float widenHalf(_Float16 Value) {
  return APFloat(APFloat::IEEEhalf(), APInt(16, bit_cast<uint16_t>(Value)))
      .convertToFloat();
}

/// Lets generated code call the C, maths and support libraries that cpu.so
/// uses.
static Expected<orc::JITDylibSP> findHostLibraries(orc::LLJIT &Jit) {
  orc::JITDylib &Host = Jit.getExecutionSession().createBareJITDylib("host");
  Dl_info ThisLibrary = {};
  dladdr(reinterpret_cast<void *>(&hostMachine), &ThisLibrary);
  Host.addGenerator(std::make_unique<orc::DynamicLibrarySearchGenerator>(
      sys::DynamicLibrary(
          dlopen(ThisLibrary.dli_fname, RTLD_LAZY | RTLD_NOLOAD)),
      '\0'));
  auto Symbol = [&](StringRef Name, auto *Function) {
    return std::pair(
        Jit.mangleAndIntern(Name),
        orc::ExecutorSymbolDef::fromPtr(Function, JITSymbolFlags::Exported));
  };
  orc::SymbolMap Supplied;
  Supplied.insert(Symbol("__truncsfbf2", narrow<__bf16, float>));
  Supplied.insert(Symbol("__truncdfbf2", narrow<__bf16, double>));
  Supplied.insert(Symbol("__truncsfhf2", narrow<_Float16, float>));
  Supplied.insert(Symbol("__truncdfhf2", narrow<_Float16, double>));
  Supplied.insert(Symbol("__extendhfsf2", widenHalf));
  if (Error Failure = Host.define(orc::absoluteSymbols(Supplied)))
    return Failure;
  return &Host;
}

static orc::LLJIT &jit() {
  static orc::LLJIT *Jit = [] {
    hostMachine();
    return stopOnError(orc::LLJITBuilder()
                           .setPlatformSetUp(orc::setUpInactivePlatform)
                           .setProcessSymbolsJITDylibSetup(findHostLibraries)
                           .create())
        .release();
  }();
  return *Jit;
}

static orc::JITDylib &newLibrary() {
  static unsigned Count = 0;
  return stopOnError(jit().createJITDylib(std::to_string(Count++)));
}

Program::Program(Image &Code) : Code(Code), Library(newLibrary()) {
  orc::SymbolMap Managed;
  for (const auto &[Name, Address] : Code.managed())
    Managed[jit().mangleAndIntern(Name)] =
        orc::ExecutorSymbolDef::fromPtr(Address, JITSymbolFlags::Exported);
  if (!Managed.empty())
    stopOnError(Library.define(orc::absoluteSymbols(Managed)));
  stopOnError(jit().addObjectFile(Library, Code.compileData()));
  for (const GlobalVariable *Defined : Code.variables()) {
    const StringRef Name = Defined->getName();
    Variable &Loaded = Variables[Name.drop_front(DefinedPrefix.size())];
    Loaded.Bytes = {
        stopOnError(jit().lookup(Library, Name)).toPtr<char *>(),
        Defined->getDataLayout().getTypeAllocSize(Defined->getValueType())};
    Code.noteLoaded(*Defined, Loaded.Bytes.data());
    if (!Defined->getInitializer()->isNullValue())
      Loaded.Initial.assign(Loaded.Bytes.begin(), Loaded.Bytes.end());
  }
  findTables();
}

/// Returns true if each increment goes straight to the table, where a counter
/// has the slot of its own number. Counters in registers are instead packed
/// into shards and derived from one another.
static bool isUpdatedDirectly(const abi::Manifest &Header) {
  const ArrayRef Terms(reinterpret_cast<const abi::Term *>(&Header + 1),
                       Header.NumTerms);
  return Header.NumShards == 1 && all_of(Terms, [](const abi::Term &Term) {
           return Term.Counter == Term.Slot && Term.Weight == 1;
         });
}

void Program::findTables() {
  SmallVector<const abi::Manifest *> Manifests;
  for (const auto &[Name, Loaded] : Variables)
    if (Name.starts_with(abi::ModuleSymbolPrefix))
      if (const auto *Header =
              *reinterpret_cast<const abi::Manifest **>(Loaded.Bytes.data()))
        Manifests.push_back(Header);
  for (const StringRef Name : Code.tableLayout().Offsets.keys()) {
    const MutableArrayRef<char> Bytes =
        findVariable(Name.drop_front(DefinedPrefix.size()));
    Tables.push_back({.Words = {reinterpret_cast<uint64_t *>(Bytes.data()),
                                Bytes.size() / sizeof(uint64_t)},
                      .IsUpdatedDirectly =
                          all_of(Manifests, [&](const abi::Manifest *Header) {
                            return Header->Table < Bytes.begin() ||
                                   Header->Table >= Bytes.end() ||
                                   isUpdatedDirectly(*Header);
                          })});
  }
}

const Program::Kernel *Program::findKernel(StringRef Name) {
  if (const auto Entry = Kernels.find(Name); Entry != Kernels.end())
    return &Entry->second;
  if (!Code.hasKernel(Name))
    return nullptr;
  auto &[Key, Compiled] = *Kernels.try_emplace(Name).first;
  stopOnError(
      jit().addObjectFile(Library, Code.compileKernel(Name, Compiled.Shape)));
  Compiled.Prototype = {.Entry =
                            stopOnError(jit().lookup(Library, entryName(Name)))
                                .toPtr<decltype(Launch::Entry)>(),
                        .Kernel = Key,
                        .WarpWidth = Code.vendor().WarpWidth,
                        .StaticShared = Code.sharedLayout().ranges(),
                        .Tables = Tables};
  Compiled.Owner = this;
  return &Compiled;
}

MutableArrayRef<char> Program::findVariable(StringRef Name) const {
  const auto Entry = Variables.find(Name);
  return Entry == Variables.end() ? MutableArrayRef<char>()
                                  : Entry->second.Bytes;
}

std::vector<MutableArrayRef<char>> Program::variables() const {
  std::vector<MutableArrayRef<char>> All;
  for (const auto &[Name, Loaded] : Variables)
    All.push_back(Loaded.Bytes);
  return All;
}

void Program::resetVariables() {
  for (const auto &[Name, Loaded] : Variables)
    if (Loaded.Initial.empty())
      fill(Loaded.Bytes, 0);
    else
      copy(Loaded.Initial, Loaded.Bytes.begin());
}

} // namespace warpheat::cpu

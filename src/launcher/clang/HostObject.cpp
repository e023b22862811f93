// Clang writes the code that registers and launches kernels straight into the
// object, so there is no text to edit, as there is with nvcc. The object's
// calls of CUDA are renamed instead, and it is joined with the runtime, which
// defines the new names.
//
// The runtime must also know each kernel's stub, which may be a local symbol.
// But the object's constructor registers every stub with CUDA:
//
//   handle = __cudaRegisterFatBinary(...);
//   __cudaRegisterFunction(handle, stub, "_Z6kernelPf", ...);
//   __cudaRegisterFatBinaryEnd(handle);
//
// So the last two calls are renamed too, and lead to a small generated file
// that records the stubs and then registers the tables.

#include "launcher/clang/HostObject.h"

#include "abi/CpuImage.h"
#include "launcher/ObjectFiles.h"
#include "support/Messages.h"
#include "support/Text.h"

using namespace llvm;

namespace warpheat {

using Renames = std::map<std::string, std::string>;

/// The registration calls to rename. Each object gets its own local definitions
/// of the new names.
static const Renames RegisteringCalls = {
    {"__cudaRegisterFunction", "__warpheat_note_stub"},
    {"__cudaRegisterFatBinaryEnd", "__warpheat_end_registration"}};

/// The generated file, whose Names must be sorted. A kernel that only device
/// code instantiates is never registered, so the runtime does not know of it.
static constexpr char RegistrationSource[] = R"(
typedef __SIZE_TYPE__ size_t;
extern "C" {{
void __cudaRegisterFunction(void **, const void *, const char *, const char *,
                            int, void *, void *, void *, void *, void *);
void __cudaRegisterVar(void **, char *, char *, const char *, int, size_t, int, int);
void __cudaRegisterFatBinaryEnd(void **);

static const char *const Names[] = {{{0}0};
static const unsigned NumNames = sizeof(Names) / sizeof(*Names) - 1;
static const void *Stubs[NumNames + 1];

void __warpheat_note_stub(void **Handle, const void *Stub, const char *Address,
                          const char *Name, int Limit, void *A, void *B, void *C,
                          void *D, void *E) {{
  __cudaRegisterFunction(Handle, Stub, Address, Name, Limit, A, B, C, D, E);
  for (unsigned Low = 0, High = NumNames; Low < High;) {{
    const unsigned Middle = (Low + High) / 2;
    const int Order = __builtin_strcmp(Name, Names[Middle]);
    if (Order == 0)
      Stubs[Middle] = Stub;
    if (Order <= 0)
      High = Middle;
    else
      Low = Middle + 1;
  }
}

{1}
__attribute__((retain)) void __warpheat_end_registration(void **Handle) {{
  registerTables(Handle);
  __cudaRegisterFatBinaryEnd(Handle);
}
}
)";

static constexpr char LibraryPathSource[] = R"(
extern "C" const char {0}[] __attribute__((weak, visibility("hidden"))) = {1};
)";

static std::string registrationOf(const HostTables &Tables) {
  std::string Names;
  std::vector<KernelStub> Stubs;
  for (const std::string &Name : make_first_range(Tables.Kernels)) {
    Names += cLiteral(Name) + ",";
    Stubs.push_back({Name, "Stubs[" + utostr(Stubs.size()) + "]"});
  }
  return formatv(RegistrationSource, Names,
                 registrationSource("registerTables", Tables, Stubs));
}

/// Compiles \p Text with the same Clang and target as \p UserCompile, but with
/// none of the user's flags.
static Error compileGenerated(const Job &UserCompile, StringRef Text,
                              const std::string &Object,
                              const ScratchFolder &Scratch) {
  const std::string Source = Scratch.file("generated.cpp");
  if (Error Failure = writeFile(Source, Text))
    return Failure;
  Expected<int> Status =
      run({UserCompile.Words.front(), "-cc1", "-triple",
           UserCompile.valueOf("-triple").str(), "-emit-obj",
           "-mrelocation-model", "pic", "-pic-level", "2",
           "-fno-threadsafe-statics", "-w", Source, "-o", Object});
  if (!Status || *Status == 0)
    return Status.takeError();
  return failure("{0} could not compile the tables for {1}; please report this",
                 UserCompile.Words.front(),
                 UserCompile.valueOf("-main-file-name"));
}

/// Renames the undefined symbols that \p Calls lists. A function that the
/// object defines itself keeps its name.
static Error renameCalls(const std::string &Path, const Renames &Calls) {
  Expected<StringSet<>> Called = undefinedSymbols(Path);
  if (!Called)
    return Called.takeError();
  objcopy::ConfigManager Changes;
  for (const auto &[Old, New] : Calls)
    if (Called->contains(Old))
      Changes.Common.SymbolsToRename[Old] = New;
  return copyWithChanges(Path, Path, Changes);
}

static Error hideRegistration(const std::string &Path) {
  objcopy::ConfigManager Changes;
  for (const std::string &Name : make_second_range(RegisteringCalls))
    addName(Changes.Common.SymbolsToLocalize, Name);
  return copyWithChanges(Path, Path, Changes);
}

/// This searches the raw bytes, since the file may be bitcode that is too new
/// for this LLVM to read.
bool callsForwarded(StringRef Path, HostRuntime Runtime) {
  const std::string Bytes = expectedToOptional(readFile(Path)).value_or("");
  return any_of(forwardersOf(Runtime), [&](const auto &Call) {
    return StringRef(Bytes).contains(Call.first);
  });
}

Error extendObject(const Job &Compile, HostAdditions Added,
                   const HostTables *Tables, StringRef CpuLibrary,
                   const ScratchFolder &Scratch) {
  const std::string Object = Compile.valueOf("-o").str();
  const bool Registers = Tables && Added.Runtime != HostRuntime::None;
  Renames Calls = forwardersOf(Added.Runtime);
  std::string Generated;
  if (Registers) {
    Calls.insert(RegisteringCalls.begin(), RegisteringCalls.end());
    Generated = registrationOf(*Tables);
  }
  if (Added.HasCpuStubs)
    Generated +=
        formatv(LibraryPathSource, abi::CpuLibrarySymbol, cLiteral(CpuLibrary));
  std::vector<std::string> Others;
  if (!Generated.empty())
    if (Error Failure = compileGenerated(
            Compile, Generated,
            Others.emplace_back(Scratch.file("generated.o")), Scratch))
      return Failure;
  if (Error Failure = renameCalls(Object, Calls))
    return Failure;
  if (Error Failure = joinAdditions(Object, Added, Others, Scratch))
    return Failure;
  return Registers ? hideRegistration(Object) : Error::success();
}

} // namespace warpheat

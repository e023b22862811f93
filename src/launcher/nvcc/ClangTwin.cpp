#include "launcher/nvcc/ClangTwin.h"

#include "launcher/Launcher.h"
#include "launcher/nvcc/Preprocessed.h"
#include "profile/NvccNames.h"
#include "ptx/Graft.h"
#include "support/Messages.h"

using namespace llvm;

namespace warpheat {

static constexpr StringLiteral TypeFlags[] = {
    "-fsigned-char", "-funsigned-char", "-fshort-enums", "-fshort-wchar"};

/// Clang defines its own in their place, or its headers do.
static bool isNvccMacro(StringRef Definition) {
  const StringRef Name = Definition.split('=').first;
  return Name.starts_with("__CUDACC") || Name.starts_with("__NVCC") ||
         Name.starts_with("__CUDA_API_VER") ||
         Name.starts_with("__CUDA_ARCH_FEAT") ||
         is_contained({"__CUDA_ARCH__", "__CUDA_ARCH_SPECIFIC__",
                       "__CUDA_ARCH_FAMILY_SPECIFIC__",
                       "CUDA_DOUBLE_MATH_FUNCTIONS"},
                      Name);
}

static bool takesPathOrMacro(StringRef Word) {
  return is_contained({"-D", "-U", "-I", "-isystem", "-iquote", "-idirafter",
                       "-include", "-imacros", "--sysroot"},
                      Word);
}

static bool changesMeaning(StringRef Word) {
  return any_of(std::array{"-D", "-U", "-I", "-isystem", "-iquote",
                           "-std=", "--sysroot=", "-stdlib="},
                [&](StringRef Start) { return Word.starts_with(Start); }) ||
         is_contained(TypeFlags, Word) ||
         is_contained({"-fwrapv", "-fno-exceptions", "-fno-rtti", "-pthread"},
                      Word);
}

Command clangLike(const NvccStep &Step) {
  Command Words = {ownClang(), "-Wno-everything"};
  for (size_t I = 1; I + 1 < Step.Words.size(); ++I) {
    StringRef Word = Step.Words[I];
    if (takesPathOrMacro(Word)) {
      const std::string &Value = Step.Words[++I];
      if (Value != "cuda_runtime.h" && !isNvccMacro(Value))
        append_range(Words, Command{Word.str(), Value});
    } else if (changesMeaning(Word) && !isNvccMacro(Word.drop_front(2))) {
      Words.push_back(Word.str());
    }
  }
  return Words;
}

/// Of what is approximate, which the CPU device does exactly.
static Command approximationFlags(const NvccStep &Cicc) {
  const bool ExactDivision = !Cicc.has("-prec_div=0");
  const bool ExactRoot = !Cicc.has("-prec_sqrt=0");
  const bool IsFast = Cicc.has("-fast-math");
  Command Flags;
  // Clang's own flag for this knows only some of them.
  if (IsFast)
    for (const char *Name : {"cosf", "exp10f", "expf", "log10f", "log2f",
                             "logf", "powf", "sincosf", "sinf", "tanf"})
      Flags.push_back(formatv("-D__nv_{0}=__nv_fast_{0}", Name));
  const StringRef Inexact = IsFast ? "0" : "1";
  for (const std::string &Option :
       Command{"-nvptx-prec-sqrtf32=" + utostr(ExactRoot),
               ("-nvptx-prec-divf32=" + (ExactDivision ? "2" : Inexact)).str(),
               "-nvvm-reflect-add=__CUDA_PREC_SQRT=" + utostr(ExactRoot),
               "-nvvm-reflect-add=__CUDA_PREC_DIV=" + utostr(ExactDivision)})
    append_range(Flags, Command{"-mllvm", Option});
  return Flags;
}

Command clangLike(const NvccDeviceCompile &Device, StringRef Toolkit) {
  Command Words = clangLike(Device.Preprocess);
  append_range(Words, Command{"--cuda-path=" + Toolkit.str(),
                              "--offload-arch=" + Device.target(),
                              "-fno-strict-aliasing", "-idirafter",
                              libraryPath(""), "-include", "LikeNvcc.cuh"});
  if (Device.Cicc.has("-fmad=0"))
    Words.emplace_back("-ffp-contract=off");
  if (Device.Cicc.has("-ftz=1"))
    Words.emplace_back("-fgpu-flush-denormals-to-zero");
  if (const StringRef Year = Device.Cicc.joinedValueOf("--c++"); !Year.empty())
    Words.push_back(("-std=gnu++" + Year).str());
  if (Device.isRelocatable())
    Words.emplace_back("-fgpu-rdc");
  append_range(Words, Command{"-x", "cuda", Device.Preprocess.input().str()});
  return Words;
}

static Command deviceSide(const NvccDeviceCompile &Device, StringRef Toolkit) {
  Command Words = clangLike(Device, Toolkit);
  append_range(Words, Command{"--cuda-device-only", "-O3"});
  append_range(Words, approximationFlags(Device.Cicc));
  if (Device.Preprocess.has("-fopenmp"))
    Words.emplace_back("-fopenmp");
  return Words;
}

/// An error has the first that the compiler printed.
static Error runQuietly(const Command &Words, const ScratchFolder &Scratch) {
  Expected<Logged> Ran =
      runLogged(Words, {.Output = "", .Errors = Scratch.file("twin.log")});
  if (!Ran || Ran->Status == 0)
    return Ran.takeError();
  const auto Lines = split(Ran->Printed, '\n');
  const auto First =
      find_if(Lines, [](StringRef Line) { return Line.contains("error:"); });
  return failure("Clang cannot compile the file: {0}",
                 First == Lines.end() ? "it printed no error" : *First);
}

Error ClangTwin::checkSource(const NvccDeviceCompile &Device, StringRef Toolkit,
                             const ScratchFolder &Scratch) {
  for (const StringRef Flag : TypeFlags)
    if (Device.Preprocess.has(Flag))
      return failure("nvcc applies {0} only to host code, and Clang to device "
                     "code too",
                     Flag);
  const std::string Output = Scratch.file("twin.ii");
  Command Clang = deviceSide(Device, Toolkit);
  append_range(Clang, Command{"-E", "-dD", "-o", Output});
  std::vector<std::string> Texts;
  for (const Command &Words :
       {Device.Preprocess.writingTo(Output).with({"-dD"}).shellCommand(),
        Clang}) {
    if (Error Failure = runQuietly(Words, Scratch))
      return Failure;
    if (Error Failure = readFile(Output).moveInto(Texts.emplace_back()))
      return Failure;
  }
  const std::string Place = firstDifference(Texts[0], Texts[1], Toolkit);
  return Place.empty() ? Error::success()
                       : failure("nvcc and Clang read {0} differently", Place);
}

static bool mayNameLambda(StringRef Symbol) {
  const std::string Name = demangle(Symbol);
  return StringRef(Name).contains("'lambda") ||
         StringRef(Name).contains("'unnamed");
}

Expected<ClangTwin> ClangTwin::compile(const NvccDeviceCompile &Device,
                                       const ptx::Module &Nvcc,
                                       StringRef Toolkit,
                                       const Command &PluginOptions,
                                       const ScratchFolder &Scratch) {
  const std::string Names = Scratch.file("twin.names");
  const std::string Described = Scratch.file("twin.json");
  const std::string Output = Scratch.file("twin.ptx");
  std::string List;
  for (const ptx::Symbol &Own : Nvcc.symbols())
    List += (Own.Name + " " + Own.Space + "\n").str();
  if (Error Failure = writeFile(Names, List))
    return Failure;

  Command Words = deviceSide(Device, Toolkit);
  append_range(Words, Command{"-S", "-o", Output,
                              "-fpass-plugin=" + libraryPath("plugin.so")});
  for (const std::string &Option : concat<const std::string>(
           PluginOptions, Command{"-warpheat-nvcc-symbols=" + Names,
                                  "-warpheat-save-kernels=" + Described}))
    append_range(Words, Command{"-mllvm", Option});
  if (Error Failure = runQuietly(Words, Scratch))
    return Failure;

  ClangTwin Twin;
  if (Error Failure = ptx::Module::read(Output).moveInto(Twin.Ptx))
    return Failure;
  if (Error Failure = readBuiltKernels({Described}).moveInto(Twin.Kernels))
    return Failure;
  return Twin;
}

std::string ClangTwin::mismatch(const ptx::Symbol &Kernel) const {
  const std::string Name = stableName(Kernel.Name);
  const ptx::Symbol *Own = Ptx.find(Name);
  if (!Own || !Kernels.contains(Name))
    return "Clang has no kernel of that name";
  // nvcc captures constants and Clang does not, which padding can hide.
  if (mayNameLambda(Name))
    return "it takes a lambda, and nvcc and Clang may capture differently";
  if (!ptx::haveSameParameters(Kernel, *Own))
    return "nvcc and Clang lay out its parameters differently";
  if (Kernel.Header.drop_front(Kernel.Header.rfind(')')).contains("cluster"))
    return "it runs in clusters";
  return "";
}

} // namespace warpheat

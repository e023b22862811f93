// Records what NVRTC compiles. Optimized PTX runs both arms of a branch and
// loses lines, so for `cover` a copy of the program is compiled again with -G.

#include "driver/Files.h"
#include "driver/RunJob.h"
#include "driver/jit/Hooks.h"
#include "driver/jit/Objects.h"
#include "driver/jit/Records.h"

#include <filesystem>
#include <iomanip>
#include <sstream>
#include <utility>

namespace warpheat::driver {
namespace {

struct WatchedProgram {
  std::string Name;
  std::string Source;
  std::vector<std::string> HeaderNames;
  std::vector<std::string> Headers;
  std::vector<std::string> NameExpressions;
};

using Programs = WatchedObjects<WatchedProgram>;
using OptionList = std::vector<std::string>;

} // namespace

int createProgram(const RealLibrary &Nvrtc, void **Program, const char *Source,
                  const char *Name, int NumHeaders, const char *const *Headers,
                  const char *const *HeaderNames) {
  const int Status = Nvrtc.call("nvrtcCreateProgram", Program, Source, Name,
                                NumHeaders, Headers, HeaderNames);
  if (Status == 0 && recordsCallsFrom(Nvrtc.Caller))
    Programs::all().add(*Program,
                        {.Name = Name && *Name ? Name : "default_program",
                         .Source = Source,
                         .HeaderNames = {HeaderNames, HeaderNames + NumHeaders},
                         .Headers = {Headers, Headers + NumHeaders}});
  return Status;
}

int addNameExpression(const RealLibrary &Nvrtc, void *Program,
                      const char *Expression) {
  const int Status = Nvrtc.call("nvrtcAddNameExpression", Program, Expression);
  if (WatchedProgram *Watched = Programs::all().find(Program);
      Watched && Status == 0)
    Watched->NameExpressions.emplace_back(Expression);
  return Status;
}

int destroyProgram(const RealLibrary &Nvrtc, void **Program) {
  if (Program)
    Programs::all().remove(*Program);
  return Nvrtc.call("nvrtcDestroyProgram", Program);
}

/// Returns the options that make only PTX, and write no file.
static OptionList forPtx(const OptionList &Options) {
  OptionList Kept;
  bool DropsValue = false;
  for (std::string Option : Options) {
    const size_t Start = std::min(Option.find_first_not_of('-'), Option.size());
    const std::string Name = Option.substr(Start, Option.find('=') - Start);
    const auto IsOneOf = [&](std::initializer_list<std::string_view> Names) {
      return Start != 0 && std::ranges::count(Names, Name) != 0;
    };
    if (std::exchange(DropsValue, false))
      continue;
    if (IsOneOf({"dopt", "Ofc", "Ofast-compile", "create-pch", "use-pch",
                 "fdevice-time-trace"})) {
      DropsValue = Option.find('=') == std::string::npos;
      continue;
    }
    if (IsOneOf({"dlto", "dlink-time-opt"}))
      Option = "--device-c";
    if (const size_t At = Option.find("sm_");
        At == 0 ||
        (At != std::string::npos && IsOneOf({"arch", "gpu-architecture"})))
      Option.replace(At, 2, "compute");
    if (!IsOneOf({"pch", "gen-opt-lto"}))
      Kept.push_back(std::move(Option));
  }
  return Kept;
}

/// Returns the PTX of a copy of the program, or an empty string.
static std::string compileCopy(const RealLibrary &Nvrtc,
                               const WatchedProgram &Original,
                               OptionList Options, const OptionList &Added) {
  void *Copy = nullptr;
  if (Nvrtc.call("nvrtcCreateProgram", &Copy, Original.Source.c_str(),
                 Original.Name.c_str(),
                 static_cast<int>(Original.Headers.size()),
                 pointersTo(Original.Headers).data(),
                 pointersTo(Original.HeaderNames).data()) != 0)
    return "";
  for (const std::string &Expression : Original.NameExpressions)
    Nvrtc.call("nvrtcAddNameExpression", Copy, Expression.c_str());
  Options.insert(Options.end(), Added.begin(), Added.end());
  std::string Ptx =
      Nvrtc.call("nvrtcCompileProgram", Copy, static_cast<int>(Options.size()),
                 pointersTo(Options).data()) == 0
          ? Nvrtc.output("nvrtcGetPTX", Copy)
          : "";
  Nvrtc.call("nvrtcDestroyProgram", &Copy);
  return Ptx;
}

/// PyTorch compiles some of its operators with NVRTC. So does CuPy, whose
/// kernels include its headers and have its name. Numba compiles its wrappers
/// of CUDA's headers, and its memory manager.
static bool isFrameworks(const RealLibrary &Nvrtc,
                         const WatchedProgram &Program, std::string_view Ptx) {
  const auto Has = [](std::string_view Text, std::string_view Part) {
    return Text.find(Part) != std::string_view::npos;
  };
  return fileNameOf(fileAt(Nvrtc.Caller)).starts_with("libtorch") ||
         Has(Program.Source, "_nbst") || Has(Program.Source, "NRT_MemSys") ||
         (Has(Program.Source, "cupy/carray.cuh") &&
          (Has(Ptx, ".entry cupy_") || Has(Ptx, ".entry cupyx_")));
}

/// Returns the source to compile with -G, in which each line's code can be
/// told apart, and has the number by which the report shows it.
static std::string sourceToCover(const std::string &Source) {
  std::string Text = "#undef __forceinline__\n"
                     "#define __forceinline__ __inline__\n"
                     "#line 1\n";
  const bool MayRenumber = Source.find("__LINE__") == std::string_view::npos &&
                           Source.find("__FILE__") == std::string_view::npos;
  std::istringstream Lines(Source);
  for (std::string Line; std::getline(Lines, Line); Text += '\n') {
    // A #line directive stays only if it names a file that can be shown.
    std::string Directive;
    std::string File;
    unsigned Number = 0;
    std::istringstream(Line) >> Directive >> Number >> std::quoted(File);
    std::error_code Ignored;
    if (Directive != "#line" || !MayRenumber ||
        std::filesystem::is_regular_file(File, Ignored))
      Text += Line;
  }
  return Text;
}

static void addLines(const RealLibrary &Nvrtc, const WatchedProgram &Program,
                     const OptionList &Given, abi::CodeRecord &Record) {
  const OptionList Options = forPtx(Given);
  const auto HasOption = [&](std::string_view Short, std::string_view Long) {
    return std::ranges::any_of(Given, [&](std::string_view Option) {
      Option = Option.substr(0, Option.find('='));
      return Option == Short || Option == Long;
    });
  };
  OptionList Added;
  if (!HasOption("-G", "--device-debug"))
    Added.emplace_back("-G");
  // The source must take the same arms of its #if as in the plain compile.
  if (!Added.empty() || HasOption("-dopt", "--dopt"))
    Added.emplace_back("-U__CUDACC_DEBUG__");
  WatchedProgram Covered = Program;
  Covered.Source = sourceToCover(Program.Source);
  Record.PtxWithLines = compileCopy(Nvrtc, Covered, Options, Added);
  Record.IsUnoptimized = !Record.PtxWithLines.empty();
  // Some code compiles only when it is optimized, such as inline PTX whose
  // immediate operand is a function's argument.
  if (!Record.IsUnoptimized)
    Record.PtxWithLines = compileCopy(Nvrtc, Program, Options, {"-lineinfo"});

  const auto AddSource = [&](const std::string &Name, const std::string &Text) {
    std::error_code Ignored;
    Record.Sources.push_back({std::filesystem::absolute(Name, Ignored), Text});
  };
  AddSource(Program.Name, Program.Source);
  for (size_t Index = 0; Index < Program.Headers.size(); ++Index)
    AddSource(Program.HeaderNames[Index], Program.Headers[Index]);
}

int compileProgram(const RealLibrary &Nvrtc, void *Program, int NumOptions,
                   const char *const *Options) {
  const int Status =
      Nvrtc.call("nvrtcCompileProgram", Program, NumOptions, Options);
  const WatchedProgram *Watched = Programs::all().find(Program);
  if (Status != 0 || !Watched)
    return Status;
  abi::CodeRecord Record = {.Ptx = Nvrtc.output("nvrtcGetPTX", Program)};
  if (mode() == abi::DriverMode::Cover) {
    Record.IsFrameworks = isFrameworks(Nvrtc, *Watched, Record.Ptx);
    if (!Record.IsFrameworks)
      addLines(Nvrtc, *Watched, {Options, Options + NumOptions}, Record);
    writeRecord(Record.Ptx, Record);
    writeRecord(Nvrtc.output("nvrtcGetLTOIR", Program), Record);
  }
  writeRecord(Nvrtc.output("nvrtcGetCUBIN", Program), Record);
  return Status;
}

} // namespace warpheat::driver

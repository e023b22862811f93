#include "launcher/nvcc/OnCpu.h"

#include "abi/CpuImage.h"
#include "launcher/CpuLink.h"
#include "launcher/PtxSteps.h"
#include "ptx/Module.h"
#include "support/CudaVersions.h"
#include "support/DeviceSymbols.h"
#include "support/Messages.h"
#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace warpheat {

Command nvccCommandForCpu(Command Words) {
  erase_if(Words, [](StringRef Word) {
    return is_contained({"-dlto", "--dlink-time-opt", "-lto", "--lto"}, Word);
  });
  const Regex LtoTarget(R"((^|[=[,"])lto_([0-9]+[af]?($|[],"])))");
  for (std::string &Word : Words)
    while (LtoTarget.match(Word))
      Word = LtoTarget.sub("\\1compute_\\2", Word);
  return Words;
}

Expected<NvccStep> linkForCpu(NvccStep Link, const ScratchFolder &Scratch) {
  SmallVector<std::string> Parts(split(Link.Line, ' '));
  // nvcc names its own cudart last.
  if (auto Cudart = find_if(reverse(Parts), namesCudart);
      Cudart != Parts.rend()) {
    Expected<Command> Stubs = cudartStubsFor(Link.Words, Scratch);
    if (!Stubs)
      return Stubs.takeError();
    *Cudart = quoted(*Stubs) + " " + *Cudart;
  }
  for (std::string &Part : Parts)
    if (!StringRef(Part).contains('"') && namesNvml(Part))
      Part = formatv("{0} {1} {2}", BeforeNvml, Part, AfterNvml);
  Link.Line = join(Parts, " ");
  return Link;
}

static std::string linkerSymbols(const ptx::Module &Ptx) {
  std::string Directives;
  for (const ptx::Symbol &Symbol : Ptx.symbols())
    if (!Symbol.Linkage.empty() && Symbol.Space != ".shared")
      Directives += hostSymbolFor(Symbol.Name, Symbol.Linkage != ".extern");
  return Directives;
}

/// Relocatable files are linked when the first kernel runs, so each must be
/// known before any constructor launches one.
static constexpr StringLiteral RegisterRelocatable = R"(
static void **__warpheat_handle;
__attribute__((constructor(101))) static void __warpheat_add_image() {
  __warpheat_handle = __cudaRegisterFatBinary((void *)&__fatDeviceText);
}
#undef ____cudaRegisterLinkedBinary
#define ____cudaRegisterLinkedBinary(Callback) Callback(__warpheat_handle)
)";

static constexpr char ImageSource[] = R"(#pragma GCC system_header
__asm__({0});
extern "C" {{
extern const char __warpheat_image[];
extern const char {1}[] __attribute__((weak, visibility("hidden")));
const char {1}[] = {2};
}
static const struct {{ int Magic, Version; const char *Image; }
    __fatDeviceText = {{0, 0, __warpheat_image};
{3})";

/// Returns CUDA's major version, which nvcc passes to its preprocessor.
static std::optional<unsigned> cudaVersionOf(const NvccDeviceCompile &Compile) {
  unsigned Major = 0;
  return to_integer(Compile.Preprocess.joinedValueOf("-D__CUDACC_VER_MAJOR__="),
                    Major)
             ? std::optional(Major)
             : std::nullopt;
}

Error embedPtx(const NvccUnit &Unit, const ScratchFolder &Scratch) {
  const NvccDeviceCompile &Newest = Unit.newestDevice();
  if (Newest.Cicc.has("-lto"))
    return failure("{0}: the CPU device needs PTX, and device LTO leaves none; "
                   "take -dlto and code=lto_NN out of the options file",
                   shortPath(Unit.Source));
  Expected<std::string> Library = cpuLibraryFor(cudaVersionOf(Newest));
  if (!Library)
    return Library.takeError();
  Expected<ptx::Module> Ptx = ptx::Module::read(Newest.ptxPath());
  if (!Ptx)
    return Ptx.takeError();
  const bool IsRelocatable = Newest.isRelocatable();
  const std::string Image = Scratch.file("cpu.image");
  if (Error Failure = writeFile(Image, cpuImageOf(*Ptx, IsRelocatable)))
    return Failure;
  const std::string Assembly =
      formatv(".pushsection .rodata\n.balign 8\n{0}__warpheat_image:\n.incbin "
              "{1}\n.popsection\n",
              IsRelocatable ? linkerSymbols(*Ptx) : "", cLiteral(Image));
  return writeFile(joinPath(sys::path::parent_path(Unit.Stub),
                            Newest.Cicc.valueOf("--include_file_name")),
                   formatv(ImageSource, cLiteral(Assembly),
                           abi::CpuLibrarySymbol, cLiteral(*Library),
                           IsRelocatable ? RegisterRelocatable : "")
                       .str());
}

} // namespace warpheat

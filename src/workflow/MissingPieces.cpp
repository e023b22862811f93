#include "workflow/MissingPieces.h"

#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace warpheat {
namespace {

enum class NeededBy : uint8_t { Both, Clang, Nvcc };

struct ToolkitFile {
  StringLiteral Folder, File;
  /// The package's name at NVIDIA and conda-forge.
  StringLiteral Package;
  NeededBy Compilers = NeededBy::Both;
};

} // namespace

static constexpr ToolkitFile ToolkitFiles[] = {
    {"bin", "ptxas", "cuda-nvcc"},
    {"bin", "fatbinary", "cuda-nvcc"},
    {"bin", "cudafe++", "cuda-nvcc", NeededBy::Nvcc},
    {"bin", "nvlink", "cuda-nvcc", NeededBy::Nvcc},
    {"nvvm/bin", "cicc", "cuda-nvvm", NeededBy::Nvcc},
    {"nvvm/libdevice", "libdevice.10.bc", "cuda-nvvm"},
    {"include", "cuda.h", "cuda-cudart-dev", NeededBy::Clang},
    {"include", "cuda_runtime.h", "cuda-cudart-dev"},
    {"include", "crt/host_config.h", "cuda-crt"},
    {"include", "curand_mtgp32_kernel.h", "libcurand-dev", NeededBy::Clang},
    {"include", "nv/target", "cuda-cccl", NeededBy::Clang},
    {"lib", "libcudart_static.a", "cuda-cudart-static"},
    {"lib", "libcudadevrt.a", "cuda-cudart-static", NeededBy::Nvcc}};

static bool isPresent(StringRef Toolkit, const ToolkitFile &Needed) {
  // Compilers also find programs in PATH.
  if (Needed.Folder == "bin" && sys::findProgramByName(Needed.File))
    return true;
  for (const StringRef Target :
       {"", "targets/x86_64-linux/", "targets/sbsa-linux/"})
    // NVIDIA has lib64, and since CUDA 13 include/cccl.
    for (const StringRef Suffix : {"/", "64/", "/cccl/"})
      if (sys::fs::exists(
              joinPath(Toolkit, Target + Needed.Folder + Suffix + Needed.File)))
        return true;
  return false;
}

/// Returns true if the diagnostics mention \p File. Compilers print
/// -lcudart_static for libcudart_static.a, and only "libdevice".
static bool isNamedIn(StringRef Diagnostics, StringRef File) {
  if (File.consume_back(".a"))
    File.consume_front("lib");
  File.consume_back(".10.bc");
  return Diagnostics.contains(File);
}

std::string missingFromToolkit(StringRef Toolkit, bool ForNvcc,
                               StringRef Diagnostics) {
  SmallVector<StringRef> Files;
  SmallVector<StringRef> Packages;
  bool IsCause = Diagnostics.empty();
  for (const ToolkitFile &Needed : ToolkitFiles) {
    if (Needed.Compilers == (ForNvcc ? NeededBy::Clang : NeededBy::Nvcc) ||
        isPresent(Toolkit, Needed))
      continue;
    IsCause |= isNamedIn(Diagnostics, Needed.File);
    Files.push_back(Needed.File);
    if (!is_contained(Packages, Needed.Package))
      Packages.push_back(Needed.Package);
  }
  if (Files.empty() || !IsCause)
    return "";
  return formatv("{0} lacks {1}, which {2} needs; install {3}", Toolkit,
                 join(Files, ", "), ForNvcc ? "nvcc" : "Clang",
                 join(Packages, ", "));
}

std::string missingForOpenMp(StringRef Diagnostics) {
  struct Symptom {
    /// Text in a message of the compiler, the linker or the loader.
    StringLiteral Text;
    StringLiteral Missing;
    /// The Debian package, with a placeholder for LLVM's version.
    const char *Package;
  };
  static constexpr Symptom Symptoms[] = {
      {"-lomptarget", "libomptarget", "liboffload-{0}-dev"},
      {"libomptarget.so", "libomptarget", "liboffload-{0}-dev"},
      {"-lomp", "libomp", "libomp-{0}-dev"},
      {"libomp.so", "libomp", "libomp-{0}-dev"},
      {"cannot run clang-linker-wrapper", "clang-linker-wrapper",
       "clang-tools-{0}"},
      {"cannot run llvm-offload-binary", "llvm-offload-binary", "llvm-{0}"}};
  for (const auto &[Text, Missing, Package] : Symptoms)
    if (Diagnostics.contains(Text))
      return formatv("Clang finds no {0}; install it (on Debian, {1})", Missing,
                     formatv(Package, LLVM_VERSION_MAJOR));
  return "";
}

} // namespace warpheat

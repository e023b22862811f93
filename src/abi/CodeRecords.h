// What the code that a program compiles as it runs was made from.
//
// CuPy gives the driver a cubin with no PTX in it, and Numba links one from
// LTO-IR. So the driver libraries watch the compilers (driver/jit/), and write
// a record for each output, named after the output's bytes. When the program
// loads those bytes, the record leads back to the PTX:
//
//   cubin --> the linker's inputs --> PTX --> unoptimized PTX, source text
//
// The program always gets the compiler's own output, and may keep it. So no
// cache of the program's ever holds code with counters.

#ifndef WARPHEAT_ABI_CODERECORDS_H
#define WARPHEAT_ABI_CODERECORDS_H

#include "abi/CudaImage.h"
#include "abi/Packed.h"

#include <cctype>
#include <vector>

namespace warpheat::abi {

/// A source or header as the compiler read it. No file need have that path.
struct SourceString {
  std::string Path;
  std::string Text;

  void members(auto &Visit) { Visit(Path, Text); }
};

struct CodeRecord {
  /// The PTX that the code is, or was assembled from. LTO-IR has none, and nor
  /// does the output of a link without LTO.
  std::string Ptx;
  std::vector<std::string> LinkInputs;

  // Only `cover` has the other members recorded.

  /// The same source, compiled again with line information.
  std::string PtxWithLines;
  bool IsUnoptimized = false;
  std::vector<SourceString> Sources;
  /// Whether a framework compiled one of its own kernels, which are not
  /// reported.
  bool IsFrameworks = false;
  /// Whether an earlier compile of another source gave the same code, and the
  /// program may be loading that one.
  bool IsAmbiguous = false;

  void members(auto &Visit) {
    Visit(Ptx, LinkInputs, PtxWithLines, IsUnoptimized, Sources, IsFrameworks,
          IsAmbiguous);
  }
};

/// The values are those of the driver's CUjitInputType.
enum class CodeKind : uint8_t { Cubin, Ptx, FatBinary, Object, Archive, LtoIr };

inline CodeKind kindOf(std::string_view Code) {
  if (Code.starts_with(FatBinaryMagic))
    return CodeKind::FatBinary;
  if (Code.starts_with("!<arch>"))
    return CodeKind::Archive;
  if (Elf64_Ehdr Header = {};
      Code.starts_with(ELFMAG) && Code.size() >= sizeof(Header)) {
    Code.copy(reinterpret_cast<char *>(&Header), sizeof(Header));
    return Header.e_machine == EM_CUDA ? CodeKind::Cubin : CodeKind::Object;
  }
  return Code.substr(0, Code.find('\0')).find(".version") ==
                 std::string_view::npos
             ? CodeKind::LtoIr
             : CodeKind::Ptx;
}

/// Returns the file name of the record for \p Code. A fat binary pads its
/// entries and strips the comments and blanks of PTX, so none of those count.
inline std::string recordNameOf(std::string_view Code) {
  Code = Code.substr(0, Code.find_last_not_of('\0') + 1);
  std::string Words;
  if (kindOf(Code) == CodeKind::Ptx) {
    for (size_t At = 0; At < Code.size(); ++At)
      if (Code.substr(At).starts_with("//"))
        At = std::min(Code.find('\n', At), Code.size());
      else if (!std::isspace(static_cast<unsigned char>(Code[At])))
        Words += Code[At];
    Code = Words;
  }
  return std::to_string(hashOf(Code)) + "-" + std::to_string(Code.size());
}

/// For `cover`, a record also has a name for the process that wrote it. Another
/// may compile other sources to the same code at the same time.
inline std::string inProcess(const std::string &RecordName, int Process) {
  return RecordName + "-" + std::to_string(Process);
}

} // namespace warpheat::abi

#endif

#include "launcher/CpuLink.h"

#include "abi/CpuImage.h"
#include "launcher/ObjectFiles.h"
#include "support/CudaVersions.h"
#include "support/Messages.h"
#include "support/Text.h"

#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

using namespace llvm;

namespace warpheat {

bool namesNvml(StringRef Word) {
  return Word == "-lnvidia-ml" ||
         (!Word.starts_with("-") && Word.ends_with("libnvidia-ml.so"));
}

bool namesCudart(StringRef Word) {
  const StringRef Name = sys::path::filename(Word);
  return Word == "-lcudart" || Word == "-lcudart_static" ||
         (!Word.starts_with("-") &&
          (Name == "libcudart_static.a" || Name.starts_with("libcudart.so")));
}

/// Returns the folders in which the link may find cudart, in search order.
static std::vector<std::string> libraryFolders(const Command &Link) {
  std::vector<std::string> Folders;
  for (const auto &[Previous, Word] : zip(Link, drop_begin(Link))) {
    if (namesCudart(Word) && !Word.starts_with("-"))
      return {sys::path::parent_path(absolutePath(Word)).str()};
    if (Previous == "-L")
      Folders.push_back(Word);
    else if (Word.starts_with("-L") && Word != "-L")
      Folders.push_back(Word.substr(2));
  }
  const std::string LibraryPath =
      sys::Process::GetEnv("LIBRARY_PATH").value_or("");
  for (const StringRef Folder : split(LibraryPath, ':'))
    Folders.emplace_back(Folder);
  return Folders;
}

/// Returns the major version of the cudart that \p Link uses. The static
/// library's name has no version, but the shared library is in the same folder.
static std::optional<unsigned> cudartVersionOf(const Command &Link) {
  for (const std::string &Folder : libraryFolders(Link))
    for (StringRef Name : namesInFolder(Folder))
      if (unsigned Major = 0; Name.consume_front("libcudart.so.") &&
                              !Name.consumeInteger(10, Major))
        return Major;
  return std::nullopt;
}

Expected<Command> cudartStubsFor(const Command &Link,
                                 const ScratchFolder &Scratch) {
  Expected<std::string> Library = cpuLibraryFor(cudartVersionOf(Link));
  if (!Library)
    return Library.takeError();
  const std::string Object = Scratch.file("cpu-library.o");
  if (Error Failure =
          assembleData(formatv(".weak {0}\n.hidden {0}\n{0}: .asciz {1}\n",
                               abi::CpuLibrarySymbol, cLiteral(*Library)),
                       Object))
    return Failure;
  return Command{"-Xlinker", Object, "-Xlinker", libraryPath("nvcc-cpu.o")};
}

} // namespace warpheat

#include "jit/SourceFiles.h"

#include "abi/LoadedModules.h"
#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace warpheat::jit {

/// A compiler that runs inside the program does not say which of its headers
/// are the system's, so their paths must.
static bool isSystemFile(StringRef Path) {
  if (abi::isInPythonPackage(Path) || Path.starts_with("/usr/include/") ||
      Path.contains("/include/c++/") || Path.contains("/lib/gcc/") ||
      Path.contains("/lib/clang/") ||
      sys::path::filename(Path).starts_with("__nv_"))
    return true;
  for (StringRef Folder = sys::path::parent_path(Path); Folder.size() > 1;
       Folder = sys::path::parent_path(Folder))
    if (sys::path::filename(Folder) == "include" &&
        sys::fs::exists(joinPath(Folder, "cuda_fp16.h")))
      return true;
  return false;
}

/// A framework names its source after a hash, or not at all. So the file is
/// named after its first kernel, and the same text always gets the same name.
static std::string fileNameFor(const abi::SourceString &Source) {
  const Regex FirstKernel("__global__[^;{]*void[[:space:]]+"
                          "(__launch_bounds__[^)]*[)][[:space:]]*)?"
                          "([[:alnum:]_]+)");
  SmallVector<StringRef, 3> Groups;
  const StringRef Stem = FirstKernel.match(Source.Text, &Groups)
                             ? Groups[2]
                             : sys::path::stem(Source.Path);
  return (Stem.take_front(100) + "-" +
          utohexstr(xxh3_64bits(Source.Text) >> 24, /*LowerCase=*/true, 10) +
          ".cu")
      .str();
}

Error locateSources(ptx::Module &Ptx, ArrayRef<abi::SourceString> Sources,
                    const SourceFolders &Folders) {
  std::map<unsigned, std::string> Located;
  for (const auto &[Number, Name] : Ptx.Files) {
    std::string Path = normalPath(Name);
    const auto *Source = find_if(Sources, [&](const auto &Known) {
      return normalPath(Known.Path) == Path;
    });
    const bool IsTemporary = StringRef(Path).starts_with(Folders.Temporary);
    if (Source != Sources.end() &&
        (IsTemporary || expectedToOptional(readFile(Path)) != Source->Text)) {
      Path = joinPath(Folders.Strings, fileNameFor(*Source));
      if (!sys::fs::exists(Path))
        if (Error Failure = writeFile(Path, Source->Text))
          return Failure;
    } else if (IsTemporary || isSystemFile(Path)) {
      continue;
    }
    Located[Number] = std::move(Path);
  }
  Ptx.Files = std::move(Located);
  return Error::success();
}

} // namespace warpheat::jit

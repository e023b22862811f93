#include "support/Files.h"

#include "support/Messages.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace warpheat {

std::string joinPath(StringRef Folder, const Twine &Name) {
  SmallString<128> Path = Folder;
  sys::path::append(Path, Name);
  return std::string(Path);
}

Expected<std::string> readFile(StringRef Path) {
  ErrorOr<std::unique_ptr<MemoryBuffer>> Buffer = MemoryBuffer::getFile(Path);
  if (!Buffer)
    return failure("cannot read {0}: {1}", Path, Buffer.getError().message());
  return (*Buffer)->getBuffer().str();
}

Error writeFile(StringRef Path, StringRef Contents) {
  std::error_code Cause;
  raw_fd_ostream Out(Path, Cause);
  if (!Cause) {
    Out << Contents;
    Out.close();
    Cause = Out.error();
    Out.clear_error();
  }
  if (Cause)
    return failure("cannot write {0}: {1}", Path, Cause.message());
  return Error::success();
}

Expected<std::vector<std::string>> findFiles(StringRef Folder,
                                             StringRef Suffix) {
  std::vector<std::string> Found;
  std::error_code Cause;
  for (sys::fs::recursive_directory_iterator
           Entry(Folder, Cause, /*follow_symlinks=*/false),
       End;
       !Cause && Entry != End; Entry.increment(Cause))
    if (StringRef(Entry->path()).ends_with(Suffix))
      Found.push_back(Entry->path());
  if (Cause)
    return failure("cannot search {0}: {1}", Folder, Cause.message());
  sort(Found);
  return Found;
}

std::string warpheatPath() {
  return sys::fs::getMainExecutable("warpheat", nullptr);
}

std::string libraryPath(StringRef Name) {
  const std::string Program = warpheatPath();
  return joinPath(sys::path::parent_path(sys::path::parent_path(Program)),
                  "lib/warpheat/" + Name);
}

Expected<ScratchFolder> ScratchFolder::create() {
  SmallString<128> Path;
  std::error_code Cause = sys::fs::createUniqueDirectory("warpheat", Path);
  if (!Cause)
    Cause = sys::fs::make_absolute(Path);
  if (Cause)
    return failure("cannot make a temporary folder: {0}; set TMPDIR to a "
                   "writable folder",
                   Cause.message());
  return ScratchFolder(Path);
}

ScratchFolder::~ScratchFolder() {
  if (!Path.empty())
    std::ignore = sys::fs::remove_directories(Path);
}

} // namespace warpheat

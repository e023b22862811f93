#include "support/Outputs.h"

#include "support/Files.h"
#include "support/Messages.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

using namespace llvm;

namespace warpheat {

bool isStream(StringRef Path) {
  using sys::fs::file_type;
  return descriptorNamed(Path) ||
         is_contained({file_type::character_file, file_type::fifo_file},
                      sys::fs::get_file_type(Path));
}

Error checkFolder(StringRef Folder, StringRef Output) {
  StringRef Existing = Folder;
  while (!Existing.empty() && !sys::fs::exists(Existing))
    Existing = sys::path::parent_path(Existing);
  if (Existing.empty())
    Existing = ".";
  if (!sys::fs::is_directory(Existing))
    return failure("cannot write {0}: {1} is a file, and a folder is needed",
                   Output, Existing);
  if (const std::error_code Cause =
          sys::fs::access(Existing, sys::fs::AccessMode::Write))
    return failure("cannot write {0}: {1}", Output, Cause.message());
  return Error::success();
}

Error checkOutput(StringRef Path, const OutputKind &Kind) {
  if (isStream(Path))
    return Error::success();
  if (sys::fs::is_directory(Path) || Path.ends_with("/"))
    return failure("{0} is a folder; name a file to write", Path);
  if (Error Failure =
          checkFolder(sys::path::parent_path(followLinks(Path)), Path))
    return Failure;
  if (!sys::fs::exists(Path))
    return Error::success();
  if (sys::fs::is_regular_file(Path)) {
    const auto File = MemoryBuffer::getFile(Path, /*IsText=*/false,
                                            /*RequiresNullTerminator=*/false);
    if (!File)
      return failure("will not overwrite {0}, which cannot be read: {1}", Path,
                     File.getError().message());
    if (const StringRef Contents = (*File)->getBuffer();
        Contents.empty() || Kind.Recognizes(Contents))
      return Error::success();
  }
  return failure("will not overwrite {0}, which is not {1} that Warpheat "
                 "wrote; name another output, or remove it",
                 Path, Kind.Name);
}

Error writeOutput(StringRef Path, const OutputKind &Kind, StringRef Contents) {
  // A build or a run may have put a file there since the first check.
  if (Error Failure = checkOutput(Path, Kind))
    return Failure;
  if (!isStream(Path) && sys::path::has_parent_path(Path))
    if (Error Failure = makeFolder(sys::path::parent_path(Path)))
      return Failure;
  return writeFile(Path, Contents);
}

FolderLock::FolderLock(StringRef Folder)
    : Descriptor(open(Folder.str().c_str(), O_RDONLY | O_CLOEXEC)) {
  flock(Descriptor, LOCK_EX);
}

FolderLock::~FolderLock() { close(Descriptor); }

} // namespace warpheat

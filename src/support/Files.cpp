#include "support/Files.h"

#include "support/Messages.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

#include <fcntl.h>
#include <filesystem>
#include <unistd.h>

using namespace llvm;

namespace warpheat {

std::string joinPath(StringRef Folder, const Twine &Name) {
  SmallString<128> Path = Folder;
  sys::path::append(Path, Name);
  return std::string(Path);
}

std::string absolutePath(StringRef Path) {
  SmallString<128> Result = Path;
  std::ignore = sys::fs::make_absolute(Result);
  return std::string(Result);
}

std::string normalPath(StringRef Path) {
  SmallString<128> Result(absolutePath(Path));
  sys::path::remove_dots(Result, /*remove_dot_dot=*/true);
  return std::string(Result);
}

StringRef shortPath(StringRef Absolute) {
  SmallString<128> Current;
  if (!sys::fs::current_path(Current))
    Absolute.consume_front((Current + "/").str());
  return Absolute;
}

std::string followLinks(StringRef Path) {
  // Linux follows no more than this, so a longer chain is a loop.
  constexpr unsigned MaxLinks = 40;
  std::filesystem::path End = Path.str();
  for (unsigned I = 0; I < MaxLinks; ++I) {
    std::error_code NoLink;
    const auto Next = std::filesystem::read_symlink(End, NoLink);
    if (NoLink)
      break;
    End = End.parent_path() / Next;
  }
  return End;
}

std::optional<int> descriptorNamed(StringRef Path) {
  if (Path == "-" || Path == "/dev/stdout")
    return STDOUT_FILENO;
  if (Path == "/dev/stderr")
    return STDERR_FILENO;
  if (int Number = 0; (Path.consume_front("/dev/fd/") ||
                       Path.consume_front("/proc/self/fd/")) &&
                      to_integer(Path, Number, 10))
    return Number;
  return std::nullopt;
}

Error addLink(StringRef Folder, StringRef Name, StringRef To) {
  const std::string Path = joinPath(Folder, Name);
  const std::error_code Cause = sys::fs::create_link(To, Path);
  return Cause && Cause != std::errc::file_exists ? createFileError(Path, Cause)
                                                  : Error::success();
}

Error makeFolder(StringRef Path) {
  if (const std::error_code Cause = sys::fs::create_directories(Path))
    return failure("cannot make {0}: {1}", Path, Cause.message());
  return Error::success();
}

/// Calls \p Write to create a temporary file beside \p Path, and then renames
/// that file to \p Path.
static std::error_code
replaceFile(const std::string &Path,
            function_ref<std::error_code(const std::string &)> Write) {
  const std::string Staged =
      Path + StagedInfix + std::to_string(sys::Process::getProcessId());
  std::error_code Cause = Write(Staged);
  if (!Cause)
    Cause = sys::fs::rename(Staged, Path);
  if (Cause)
    std::ignore = sys::fs::remove(Staged);
  return Cause;
}

Error copyFile(const std::string &From, const std::string &To) {
  if (const std::error_code Cause =
          replaceFile(To, [&](const std::string &Staged) {
            const ErrorOr<sys::fs::perms> Permissions =
                sys::fs::getPermissions(From);
            if (!Permissions)
              return Permissions.getError();
            const std::error_code CopyError = sys::fs::copy_file(From, Staged);
            return CopyError ? CopyError
                             : sys::fs::setPermissions(Staged, *Permissions);
          }))
    return failure("cannot copy {0} to {1}: {2}", From, To, Cause.message());
  return Error::success();
}

Expected<std::string> readFile(StringRef Path) {
  if (uint64_t Size = 0; !sys::fs::file_size(Path, Size) && Size > MaxFileBytes)
    return failure("cannot read {0}: it is larger than {1} GiB", Path,
                   MaxFileBytes >> 30);
  ErrorOr<std::unique_ptr<MemoryBuffer>> Buffer = MemoryBuffer::getFile(Path);
  if (!Buffer)
    return failure("cannot read {0}: {1}", Path, Buffer.getError().message());
  return (*Buffer)->getBuffer().str();
}

/// Writes to \p Descriptor and closes it. The descriptor is the result of
/// `open` or `dup`, so it is negative if that call failed.
static std::error_code writeAndClose(int Descriptor, StringRef Contents) {
  if (Descriptor < 0)
    return errnoAsErrorCode();
  raw_fd_ostream Out(Descriptor, /*shouldClose=*/true);
  Out << Contents;
  Out.flush();
  std::error_code Cause = Out.error();
  if (!Cause && Descriptor > STDERR_FILENO) {
    Out.close();
    Cause = Out.error();
  }
  Out.clear_error();
  return Cause;
}

static std::error_code writeAnywhere(const std::string &Path,
                                     StringRef Contents) {
  // Opening /dev/stderr again would empty the log that it is redirected to.
  if (const std::optional<int> Descriptor = descriptorNamed(Path))
    return writeAndClose(dup(*Descriptor), Contents);
  auto WriteTo = [&](const std::string &File) {
    return writeAndClose(
        open(File.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666),
        Contents);
  };
  sys::fs::file_status Existing;
  const bool Exists = !sys::fs::status(Path, Existing);
  if (Exists && !sys::fs::is_regular_file(Existing))
    return WriteTo(Path);
  return replaceFile(followLinks(Path), [&](const std::string &Staged) {
    const std::error_code Cause = WriteTo(Staged);
    if (!Cause && Exists)
      std::ignore = sys::fs::setPermissions(Staged, Existing.permissions());
    return Cause;
  });
}

Error writeFile(StringRef Path, StringRef Contents) {
  if (descriptorNamed(Path) == STDOUT_FILENO)
    outs() << Contents;
  else if (const std::error_code Cause = writeAnywhere(Path.str(), Contents))
    return failure("cannot write {0}: {1}", Path, Cause.message());
  return Error::success();
}

sys::TimePoint<> modificationTime(const Twine &Path) {
  sys::fs::file_status Status;
  return sys::fs::status(Path, Status) || !sys::fs::is_regular_file(Status)
             ? sys::TimePoint<>()
             : Status.getLastModificationTime();
}

std::vector<std::string> namesInFolder(StringRef Folder) {
  std::vector<std::string> Names;
  std::error_code Cause;
  for (sys::fs::directory_iterator Entry(Folder, Cause), End;
       !Cause && Entry != End; Entry.increment(Cause))
    Names.emplace_back(sys::path::filename(Entry->path()));
  return Names;
}

Expected<std::vector<std::string>> findFiles(StringRef Folder,
                                             StringRef Suffix) {
  std::vector<std::string> Paths;
  std::error_code Cause;
  for (sys::fs::recursive_directory_iterator
           Entry(Folder, Cause, /*follow_symlinks=*/false),
       End;
       !Cause && Entry != End; Entry.increment(Cause))
    if (StringRef(Entry->path()).ends_with(Suffix))
      Paths.push_back(Entry->path());
  if (Cause)
    return failure("cannot search {0}: {1}", Folder, Cause.message());
  sort(Paths);
  return Paths;
}

std::string warpheatPath() {
  return sys::fs::getMainExecutable("warpheat", nullptr);
}

std::string libraryPath(StringRef Name) {
  const std::string Program = warpheatPath();
  return joinPath(sys::path::parent_path(sys::path::parent_path(Program)),
                  "lib/warpheat/" + Name);
}

static bool isPlain(StringRef Path) {
  return all_of(Path, [](char Letter) {
    return isAlnum(Letter) || StringRef("+-./_").contains(Letter);
  });
}

Expected<ScratchFolder> ScratchFolder::create() {
  SmallString<128> Parent;
  sys::path::system_temp_directory(/*ErasedOnReboot=*/true, Parent);
  // LLVM's own function would replace each % in TMPDIR too.
  std::string Folder = joinPath(absolutePath(Parent), "warpheat-XXXXXX");
  if (!mkdtemp(Folder.data()))
    return failure("cannot make a temporary folder in {0}: {1}; set TMPDIR to "
                   "a writable folder",
                   Parent, errnoAsErrorCode().message());
  ScratchFolder Scratch(Folder);
  if (isPlain(Folder))
    return Scratch;
  for (const char *LinkFolder : {"/tmp", "/var/tmp", "/dev/shm"})
    if (const std::string Link =
            joinPath(LinkFolder, sys::path::filename(Folder));
        !sys::fs::create_link(Folder, Link)) {
      Scratch.Path = Link;
      return Scratch;
    }
  return failure("cannot use {0} for temporary files, since its path has "
                 "special characters and /tmp cannot hold a link to it; set "
                 "TMPDIR to a path without special characters",
                 Parent);
}

std::string ScratchFolder::library(StringRef Name) const {
  // If this fails, the loader says that the link is missing.
  std::ignore = sys::fs::create_link(libraryPath(Name), file(Name));
  return file(Name);
}

ScratchFolder::~ScratchFolder() {
  if (Folder.empty())
    return;
  if (Path != Folder)
    std::ignore = sys::fs::remove(Path);
  std::ignore = sys::fs::remove_directories(Folder);
}

} // namespace warpheat

#include "build/SetAside.h"

#include "support/Files.h"
#include "support/Messages.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace warpheat {

static std::string folderFor(StringRef Program, unsigned Depth) {
  constexpr size_t MaxName = 200;
  return joinPath(sys::path::parent_path(Program),
                  "." + sys::path::filename(Program).take_back(MaxName) +
                      ".warpheat-aside" + (Depth == 0 ? "" : utostr(Depth)));
}

/// Returns text that changes whenever the file is written or replaced. The text
/// is empty only if the path does not exist, not even as a dangling link.
static std::string stampOf(StringRef Path) {
  sys::fs::file_status Status;
  if (sys::fs::status(Path, Status, /*follow=*/false))
    return "";
  return formatv("{0} {1}", Status.getSize(),
                 Status.getLastModificationTime().time_since_epoch().count());
}

SetAside::SetAside(std::string Program, unsigned Depth)
    : Program(std::move(Program)), Depth(Depth),
      Folder(folderFor(this->Program, Depth)),
      Original(joinPath(Folder, "earlier")), Stamp(joinPath(Folder, "stamp")) {}

/// Returns false if the user has rebuilt the program since Warpheat was killed.
bool SetAside::holdsWarpheatBuild() const {
  const std::string CurrentStamp = stampOf(Program);
  if (CurrentStamp.empty())
    return true;
  if (const auto SavedStamp = expectedToOptional(readFile(Stamp)))
    return *SavedStamp == CurrentStamp;
  // Warpheat was killed during a compile, which may have continued. A linker
  // makes its output executable last, and an instrumented program contains the
  // name of its raw files.
  return !stampOf(Original).empty() && !sys::fs::is_symlink_file(Program) &&
         (!sys::fs::can_execute(Program) ||
          StringRef(expectedToOptional(readFile(Program)).value_or(""))
              .contains("profraw"));
}

Error SetAside::recover() {
  if (!sys::fs::exists(Folder))
    return Error::success();
  SetAside Nested(Program, Depth + 1);
  if (Error Failure = Nested.recover())
    return Failure;
  if (!holdsWarpheatBuild()) {
    discard();
    return Error::success();
  }
  say("an earlier command was killed; putting {0} back as it was before that",
      Program);
  return putBack();
}

Error SetAside::begin() {
  if (Error Failure = recover())
    return Failure;
  // If the program's folder is missing, the compile fails with its own message.
  std::error_code Cause = sys::fs::create_directory(Folder);
  if (!Cause)
    Cause = sys::fs::rename(Program, Original);
  if (!Cause || Cause == std::errc::no_such_file_or_directory)
    return Error::success();
  discard();
  return failure("cannot move {0} aside while it is built: {1}", Program,
                 Cause.message());
}

Error SetAside::replace(function_ref<Error()> WriteBuild) {
  std::ignore = sys::fs::remove(Stamp);
  if (Error Failure = WriteBuild())
    return Failure;
  // A run may have removed the folder. Only recovery needs the stamp.
  consumeError(writeFile(Stamp, stampOf(Program)));
  return Error::success();
}

Error SetAside::putBack() {
  if (stampOf(Original).empty())
    std::ignore = sys::fs::remove(Program);
  else if (const std::error_code Cause = sys::fs::rename(Original, Program))
    return failure("cannot put {0} back: {1}; it is kept as {2}", Program,
                   Cause.message(), Original);
  discard();
  return Error::success();
}

void SetAside::discard() { std::ignore = sys::fs::remove_directories(Folder); }

} // namespace warpheat

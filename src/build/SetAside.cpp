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

/// Returns text that changes whenever the file is written or replaced. It is
/// empty only if there is nothing, not even a link to nothing.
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
      Earlier(joinPath(Folder, "earlier")), Stamp(joinPath(Folder, "stamp")) {}

/// Returns false if the user has built the program again since the crash.
bool SetAside::holdsOwnBuild() const {
  const std::string InPlace = stampOf(Program);
  if (InPlace.empty())
    return true;
  if (const auto Placed = expectedToOptional(readFile(Stamp)))
    return *Placed == InPlace;
  // The crash came during a compile, which may have gone on. A linker makes its
  // output executable last, and a build with counters names its raw files.
  return !stampOf(Earlier).empty() && !sys::fs::is_symlink_file(Program) &&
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
  if (!holdsOwnBuild()) {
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
  // Without its folder the compile fails, and says so itself.
  std::error_code Cause = sys::fs::create_directory(Folder);
  if (!Cause)
    Cause = sys::fs::rename(Program, Earlier);
  if (!Cause || Cause == std::errc::no_such_file_or_directory)
    return Error::success();
  discard();
  return failure("cannot move {0} aside while it is built: {1}", Program,
                 Cause.message());
}

Error SetAside::replace(function_ref<Error()> Place) {
  std::ignore = sys::fs::remove(Stamp);
  if (Error Failure = Place())
    return Failure;
  // A run may have cleaned the folder away. Only recovery needs the stamp.
  consumeError(writeFile(Stamp, stampOf(Program)));
  return Error::success();
}

Error SetAside::putBack() {
  if (stampOf(Earlier).empty())
    std::ignore = sys::fs::remove(Program);
  else if (const std::error_code Cause = sys::fs::rename(Earlier, Program))
    return failure("cannot put {0} back: {1}; it is kept as {2}", Program,
                   Cause.message(), Earlier);
  discard();
  return Error::success();
}

void SetAside::discard() { std::ignore = sys::fs::remove_directories(Folder); }

} // namespace warpheat

#include "build/intercept/Requests.h"

#include "build/intercept/Job.h"
#include "build/intercept/Paths.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

namespace warpheat {

[[noreturn]] static void fail(const char *Reason) {
  (void)fprintf(stderr, "warpheat: %s\n", Reason);
  _exit(EXIT_FAILURE);
}

/// Writes the request atomically, so that it is never read in part.
static bool writeRequest(const char *Request, const char *Path) {
  char WorkingFolder[PATH_MAX] = "";
  if (Path[0] != '/' && !getcwd(WorkingFolder, sizeof(WorkingFolder)))
    return false;
  const PathText Staged("%s.new", Request);
  FILE *Out = fopen(Staged, "we");
  if (!Out)
    return false;
  (void)fprintf(Out, "%s/%s", WorkingFolder, Path);
  return fclose(Out) == 0 && rename(Staged, Request) == 0;
}

void claim(const char *Path) {
  const char *Folder = Job.RequestsFolder;
  char Host[HOST_NAME_MAX + 1] = "";
  gethostname(Host, HOST_NAME_MAX);
  if (!Folder)
    return;
  // This file is missing on another machine, and once the command has ended.
  const PathText PresencePath("%s/%s%s", Folder, PresencePrefix, Host);
  const int Presence = open(PresencePath, O_RDONLY | O_CLOEXEC);
  if (Presence < 0)
    return;
  const PathText Request("%s/%d%s", Folder, getpid(), RequestSuffix);
  if (writeRequest(Request, Path))
    while (access(Request, F_OK) == 0) {
      if (flock(Presence, LOCK_SH | LOCK_NB) == 0)
        fail("the command that started this build has ended");
      usleep(2000);
    }
  close(Presence);
  if (FILE *In = fopen(PathText("%s/%s", Folder, RefusalName), "re")) {
    char Reason[2 * PATH_MAX] = "";
    (void)fread(Reason, 1, sizeof(Reason) - 1, In);
    fail(Reason);
  }
}

} // namespace warpheat

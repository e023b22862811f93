// A child that has called exec always signals its parent when it ends. So the
// command is started by an intermediate process that shares this one's memory,
// never calls exec, and is created with no exit signal.

#include "driver/Spawn.h"

#include <csignal>
#include <cstddef>
#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

// ThreadSanitizer takes each call of clone for a fork, and this is its other
// name.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" decltype(clone) __clone;

namespace warpheat::driver {
namespace {

struct Command {
  std::vector<char *> Words;
  std::vector<char *> Variables;
  posix_spawnattr_t Attributes;
  posix_spawn_file_actions_t Actions;
};

} // namespace

static int spawnAndWait(void *Argument) {
  const auto &[Words, Variables, Attributes, Actions] =
      *static_cast<Command *>(Argument);
  // If the program ignores this signal, no child could be waited for.
  (void)signal(SIGCHLD, SIG_DFL);
  if (pid_t Child = 0; posix_spawn(&Child, Words[0], &Actions, &Attributes,
                                   Words.data(), Variables.data()) == 0)
    waitpid(Child, nullptr, 0);
  return 0;
}

void runHidden(std::vector<std::string> Words, Output Printed) {
  Command Spawned;
  for (std::string &Word : Words)
    Spawned.Words.push_back(Word.data());
  Spawned.Words.push_back(nullptr);
  for (char **Variable = environ; Variable && *Variable; ++Variable)
    if (!std::string_view(*Variable).starts_with("LD_PRELOAD="))
      Spawned.Variables.push_back(*Variable);
  Spawned.Variables.push_back(nullptr);

  posix_spawn_file_actions_init(&Spawned.Actions);
  if (Printed == Output::Discarded)
    for (const int Stream : {STDOUT_FILENO, STDERR_FILENO})
      posix_spawn_file_actions_addopen(&Spawned.Actions, Stream, "/dev/null",
                                       O_WRONLY, 0);

  // The program's signal handlers must not run in the intermediate process.
  sigset_t Signals;
  sigemptyset(&Signals);
  posix_spawnattr_init(&Spawned.Attributes);
  posix_spawnattr_setsigmask(&Spawned.Attributes, &Signals);
  posix_spawnattr_setflags(&Spawned.Attributes, POSIX_SPAWN_SETSIGMASK);
  sigset_t Before;
  sigfillset(&Signals);
  pthread_sigmask(SIG_SETMASK, &Signals, &Before);
  std::vector<std::max_align_t> Stack(4096);
  const pid_t Child = __clone(spawnAndWait, Stack.data() + Stack.size(),
                              CLONE_VM | CLONE_VFORK, &Spawned);
  if (Child > 0)
    waitpid(Child, nullptr, __WCLONE);
  pthread_sigmask(SIG_SETMASK, &Before, nullptr);
  posix_spawnattr_destroy(&Spawned.Attributes);
  posix_spawn_file_actions_destroy(&Spawned.Actions);
}

} // namespace warpheat::driver

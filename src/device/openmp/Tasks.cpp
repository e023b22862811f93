// A task runs at once, on the thread that makes it. That meets every
// dependence, and leaves nothing to wait for.

#include "Team.h"

namespace warpheat::openmp {
namespace {

/// Clang's layout. Its private variables follow.
struct Task {
  using Routine = int32_t(int32_t Thread, Task *Own);

  void *Shareds;
  Routine *Body;
  int32_t Part;
  Routine *Destructor;
  uint64_t Priority;
};

/// Follows the bounds of a taskloop's task.
struct LoopEnd {
  uint64_t Upper;
  int64_t Step;
  int32_t HasLast;
};

/// Lies just before a task.
struct alignas(16) Header {
  bool IsFinal;
  bool HasDestructor;
  bool IsRunning;
  /// An untied task has asked to go on from its next part.
  bool Continues;
  bool WasInFinal;
};

} // namespace

static Header &headerOf(Task *Own) {
  return reinterpret_cast<Header *>(Own)[-1];
}

static void begin(Task *Own) {
  headerOf(Own).IsRunning = true;
  headerOf(Own).WasInFinal = InFinalTask[hardwareThread()];
  InFinalTask[hardwareThread()] = headerOf(Own).IsFinal;
}

static void finish(Task *Own) {
  Header &State = headerOf(Own);
  while (State.Continues) {
    State.Continues = false;
    Own->Body(0, Own);
  }
  if (State.HasDestructor)
    Own->Destructor(0, Own);
  InFinalTask[hardwareThread()] = State.WasInFinal;
  free(&State);
}

static int32_t run(Task *Own) {
  headerOf(Own).Continues = true;
  if (!headerOf(Own).IsRunning) {
    begin(Own);
    finish(Own);
  }
  return 0;
}

extern "C" {

Task *__kmpc_omp_task_alloc(const Place *, int32_t, int32_t Flags,
                            size_t TaskBytes, size_t SharedBytes,
                            Task::Routine *Body) {
  constexpr int32_t Final = 2;
  constexpr int32_t HasDestructor = 8;
  TaskBytes = __builtin_align_up(TaskBytes, alignof(Header));
  auto *State =
      static_cast<Header *>(allocate(sizeof(Header) + TaskBytes + SharedBytes));
  *State = {.IsFinal = (Flags & Final) || InFinalTask[hardwareThread()],
            .HasDestructor = (Flags & HasDestructor) != 0};
  auto *Made = reinterpret_cast<Task *>(State + 1);
  Made->Shareds = reinterpret_cast<char *>(Made) + TaskBytes;
  Made->Body = Body;
  Made->Part = 0;
  return Made;
}

int32_t __kmpc_omp_task(const Place *, int32_t, Task *Own) { return run(Own); }

int32_t __kmpc_omp_task_with_deps(const Place *, int32_t, Task *Own, int32_t,
                                  void *, int32_t, void *) {
  return run(Own);
}

// Between these two, Clang calls the body itself.
void __kmpc_omp_task_begin_if0(const Place *, int32_t, Task *Own) {
  begin(Own);
}
void __kmpc_omp_task_complete_if0(const Place *, int32_t, Task *Own) {
  finish(Own);
}

/// One task, which has the whole loop's bounds already.
void __kmpc_taskloop(const Place *, int32_t, Task *Own, int32_t, uint64_t *,
                     uint64_t *Upper, int64_t, int32_t, int32_t, uint64_t,
                     void *) {
  reinterpret_cast<LoopEnd *>(Upper)->HasLast = 1;
  run(Own);
}

int32_t __kmpc_omp_taskwait(const Place *, int32_t) { return 0; }
int32_t __kmpc_omp_taskyield(const Place *, int32_t, int32_t) { return 0; }
void __kmpc_omp_taskwait_deps_51(const Place *, int32_t, int32_t, void *,
                                 int32_t, void *, int32_t) {}
void __kmpc_taskgroup(const Place *, int32_t) {}
void __kmpc_end_taskgroup(const Place *, int32_t) {}

[[gnu::always_inline]] int omp_in_final() {
  return InFinalTask[hardwareThread()];
}
int omp_get_max_task_priority() { return 0; }
}

} // namespace warpheat::openmp

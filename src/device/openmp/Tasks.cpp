// A task runs at once, on the thread that creates it. That satisfies every
// dependence, and leaves nothing to wait for.

#include "Team.h"

namespace warpheat::openmp {
namespace {

/// Clang's layout of a task. The task's private variables follow it.
struct Task {
  using Routine = int32_t(int32_t Thread, Task *TheTask);

  void *Shareds;
  Routine *Body;
  int32_t Part;
  Routine *Destructor;
  uint64_t Priority;
};

/// The fields of a taskloop's task, from the upper bound on.
struct LoopEnd {
  uint64_t Upper;
  int64_t Step;
  int32_t HasLast;
};

/// This runtime's state for a task, which is stored just before the Task.
struct alignas(16) Header {
  bool IsFinal;
  bool HasDestructor;
  bool IsRunning;
  /// An untied task has asked to resume at its next part.
  bool Continues;
  bool WasInFinal;
};

} // namespace

static Header &headerOf(Task *TheTask) {
  return reinterpret_cast<Header *>(TheTask)[-1];
}

static void begin(Task *TheTask) {
  headerOf(TheTask).IsRunning = true;
  headerOf(TheTask).WasInFinal = InFinalTask[hardwareThread()];
  InFinalTask[hardwareThread()] = headerOf(TheTask).IsFinal;
}

static void finish(Task *TheTask) {
  Header &State = headerOf(TheTask);
  while (State.Continues) {
    State.Continues = false;
    TheTask->Body(0, TheTask);
  }
  if (State.HasDestructor)
    TheTask->Destructor(0, TheTask);
  InFinalTask[hardwareThread()] = State.WasInFinal;
  free(&State);
}

static int32_t run(Task *TheTask) {
  headerOf(TheTask).Continues = true;
  if (!headerOf(TheTask).IsRunning) {
    begin(TheTask);
    finish(TheTask);
  }
  return 0;
}

extern "C" {

Task *__kmpc_omp_task_alloc(const Ident *, int32_t, int32_t Flags,
                            size_t TaskBytes, size_t SharedBytes,
                            Task::Routine *Body) {
  constexpr int32_t Final = 2;
  constexpr int32_t HasDestructor = 8;
  TaskBytes = __builtin_align_up(TaskBytes, alignof(Header));
  auto *State =
      static_cast<Header *>(allocate(sizeof(Header) + TaskBytes + SharedBytes));
  *State = {.IsFinal = (Flags & Final) || InFinalTask[hardwareThread()],
            .HasDestructor = (Flags & HasDestructor) != 0};
  auto *NewTask = reinterpret_cast<Task *>(State + 1);
  NewTask->Shareds = reinterpret_cast<char *>(NewTask) + TaskBytes;
  NewTask->Body = Body;
  NewTask->Part = 0;
  return NewTask;
}

int32_t __kmpc_omp_task(const Ident *, int32_t, Task *TheTask) {
  return run(TheTask);
}

int32_t __kmpc_omp_task_with_deps(const Ident *, int32_t, Task *TheTask,
                                  int32_t, void *, int32_t, void *) {
  return run(TheTask);
}

// Between these two, Clang calls the body itself.
void __kmpc_omp_task_begin_if0(const Ident *, int32_t, Task *TheTask) {
  begin(TheTask);
}
void __kmpc_omp_task_complete_if0(const Ident *, int32_t, Task *TheTask) {
  finish(TheTask);
}

/// Runs the loop as one task, which already has the whole loop's bounds.
void __kmpc_taskloop(const Ident *, int32_t, Task *TheTask, int32_t, uint64_t *,
                     uint64_t *Upper, int64_t, int32_t, int32_t, uint64_t,
                     void *) {
  reinterpret_cast<LoopEnd *>(Upper)->HasLast = 1;
  run(TheTask);
}

int32_t __kmpc_omp_taskwait(const Ident *, int32_t) { return 0; }
int32_t __kmpc_omp_taskyield(const Ident *, int32_t, int32_t) { return 0; }
void __kmpc_omp_taskwait_deps_51(const Ident *, int32_t, int32_t, void *,
                                 int32_t, void *, int32_t) {}
void __kmpc_taskgroup(const Ident *, int32_t) {}
void __kmpc_end_taskgroup(const Ident *, int32_t) {}

[[gnu::always_inline]] int omp_in_final() {
  return InFinalTask[hardwareThread()];
}
int omp_get_max_task_priority() { return 0; }
}

} // namespace warpheat::openmp

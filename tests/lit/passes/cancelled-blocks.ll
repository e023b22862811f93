; A kernel's entries are usually the threads of its grid. One that can cancel blocks,
; here in a callee, counts those that do enter.
; RUN: %opt -passes=warpheat-mark-counters,warpheat-lower-counters,inline -warpheat-job=$(write-job target=sm_100) %s | FileCheck %s

; CHECK-LABEL: define {{.*}} @runsAll(
; CHECK: sreg.nctaid.x
; CHECK-LABEL: define {{.*}} @steals(
; CHECK-NOT: sreg.nctaid.x
; CHECK: atomicrmw add
; CHECK-NOT: sreg.nctaid.x
; CHECK: {{^}}}

target triple = "nvptx64-nvidia-cuda"

@__warpheat_module0123456789abcdef = addrspace(1) global ptr null
@__profn_runsAll = private constant [7 x i8] c"runsAll"
@__profn_steals = private constant [6 x i8] c"steals"

define ptx_kernel void @runsAll() "target-cpu"="sm_100" {
  call void @llvm.instrprof.increment(ptr @__profn_runsAll, i64 1, i32 1, i32 0)
  ret void
}

define ptx_kernel void @steals() "target-cpu"="sm_100" {
  call void @llvm.instrprof.increment(ptr @__profn_steals, i64 1, i32 1, i32 0)
  call void @cancel(i32 0, i32 16)
  ret void
}

define void @cancel(i32 %answer, i32 %arrived) noinline "target-cpu"="sm_100" {
  call void asm sideeffect "clusterlaunchcontrol.try_cancel.async.b128 [$0], [$1];", "r,r"(i32 %answer, i32 %arrived)
  ret void
}

; A counter first becomes a marker, which optimization can move. Lowering then
; counts in a register inside the loop, and adds to memory once, after it.
; RUN: %opt -passes=warpheat-mark-counters %s | FileCheck %s --check-prefix=MARKED
; RUN: %opt -passes=warpheat-mark-counters,warpheat-lower-counters -warpheat-job=$(write-job target=sm_90) %s | FileCheck %s

; MARKED-LABEL: loop:
; MARKED-NOT: @llvm.instrprof
; MARKED: @llvm.annotation
; MARKED: br i1 %again

; CHECK-LABEL: loop:
; CHECK-NOT: {{@llvm.annotation|@.*warpheat|atomicrmw}}
; CHECK: br i1 %again
; CHECK: warpheat
; CHECK: ret void

target triple = "nvptx64-nvidia-cuda"

@__warpheat_module0123456789abcdef = addrspace(1) global ptr null
@__profn_spin = private constant [4 x i8] c"spin"

define ptx_kernel void @spin(ptr %flag) "target-cpu"="sm_90" {
entry:
  br label %loop
loop:
  call void @llvm.instrprof.increment(ptr @__profn_spin, i64 1, i32 1, i32 0)
  %again = load volatile i1, ptr %flag
  br i1 %again, label %loop, label %done
done:
  ret void
}

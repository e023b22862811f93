; RUN: %opt -passes=warpheat-add-openmp-symbol -warpheat-job=$(write-job openmp-symbol=manifest) %s | FileCheck %s --check-prefix=SYMBOL
; SYMBOL: @manifest = protected addrspace(1) global ptr null

; Workers leave before the kernel's own code, and must not be counted.
; RUN: %opt -passes=warpheat-count-entry-after-init %s | FileCheck %s --check-prefix=ENTRY
; ENTRY: user:
; ENTRY-NEXT: @llvm.instrprof.increment

; Only the call that is inside a region changes.
; RUN: %opt -passes=warpheat-separate-nested-calls %s | FileCheck %s --check-prefix=NESTED
; NESTED: @__kmpc_parallel_60({{.*}} ptr @outer,
; NESTED: @__warpheat_nested_parallel({{.*}} ptr @inner,

; RUN: %opt -passes=warpheat-mark-counters,warpheat-inline-regions %s | FileCheck %s --check-prefix=INLINED
; INLINED: call i32 @__warpheat_enter_region
; INLINED: @__kmpc_parallel_60({{.*}} @inner,
; INLINED: call void @__warpheat_leave_region

target triple = "nvptx64-nvidia-cuda"

@__profn_k = private constant [1 x i8] c"k"
; The kernel is in SPMD mode, and says that it has no nested region.
@__omp_offloading_k_kernel_environment = constant { { i8, i8, i8 } } { { i8, i8, i8 } { i8 0, i8 0, i8 2 } }

define ptx_kernel void @__omp_offloading_k() {
  call void @llvm.instrprof.increment(ptr @__profn_k, i64 1, i32 1, i32 0)
  %role = call i32 @__kmpc_target_init(ptr @__omp_offloading_k_kernel_environment, ptr null)
  %runsUserCode = icmp eq i32 %role, -1
  br i1 %runsUserCode, label %user, label %done
user:
  call void @__kmpc_parallel_60(ptr null, i32 0, i32 1, i32 -1, i32 -1, ptr @outer, ptr null, ptr null, i64 0, i32 0)
  br label %done
done:
  ret void
}

define internal void @outer(ptr %thread, ptr %bound) {
  call void @__kmpc_parallel_60(ptr null, i32 0, i32 1, i32 -1, i32 -1, ptr @inner, ptr null, ptr null, i64 0, i32 0)
  ret void
}

define internal void @inner(ptr %thread, ptr %bound) {
  ret void
}

declare i32 @__kmpc_target_init(ptr, ptr)
declare void @__kmpc_parallel_60(ptr, i32, i32, i32, i32, ptr, ptr, ptr, i64, i32)

!llvm.module.flags = !{!0}
!0 = !{i32 7, !"openmp-device", i32 51}

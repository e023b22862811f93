; The pointer starts 8 bytes into an aligned buffer, and advances by 16.
; RUN: %opt -passes=warpheat-align-loop-accesses %s | FileCheck %s

target triple = "nvptx64-nvidia-cuda"

define void @walk(ptr align 16 %buffer, i1 %again) {
entry:
  %global = addrspacecast ptr %buffer to ptr addrspace(1)
  %start = getelementptr i8, ptr addrspace(1) %global, i64 8
  br label %loop
loop:
  %middle = phi ptr addrspace(1) [ %start, %entry ], [ %next, %loop ]
  %first = getelementptr i8, ptr addrspace(1) %middle, i64 -8
  %last = getelementptr i8, ptr addrspace(1) %middle, i64 4
; CHECK: %first, align 16
  store i32 0, ptr addrspace(1) %first, align 4
; CHECK: %middle, align 8
  store i32 0, ptr addrspace(1) %middle, align 4
; CHECK: %last, align 4
  store i32 0, ptr addrspace(1) %last, align 4
  %next = getelementptr i8, ptr addrspace(1) %middle, i64 16
  br i1 %again, label %loop, label %done
done:
  ret void
}

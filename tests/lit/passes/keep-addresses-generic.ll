; The back end may narrow a pointer that only reaches memory, and no other.
; RUN: %opt -passes=warpheat-keep-addresses-generic %s | FileCheck %s

target triple = "nvptx64-nvidia-cuda"

@tile = addrspace(3) global [64 x i32] poison

; CHECK-LABEL: @accessed
; CHECK-NOT: asm
define i32 @accessed(i64 %offset) {
  %at = getelementptr i8, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 %offset
  %value = load i32, ptr %at
  ret i32 %value
}

; CHECK-LABEL: @compared
; CHECK: [[HIDDEN:%.*]] = call ptr asm "mov.b64
; CHECK: %at = getelementptr i8, ptr [[HIDDEN]]
define i1 @compared(i64 %offset, ptr %end) {
  %at = getelementptr i8, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 %offset
  %below = icmp ult ptr %at, %end
  ret i1 %below
}

; CHECK-LABEL: @mixed
; CHECK: [[HIDDEN:%.*]] = call ptr asm "mov.b64
; CHECK: %biased = getelementptr i8, ptr [[HIDDEN]]
define i32 @mixed(i1 %fits, i64 %bias, i64 %offset, ptr %buffer) {
  %biased = getelementptr i8, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 %bias
  %start = select i1 %fits, ptr %biased, ptr %buffer
  %at = getelementptr i8, ptr %start, i64 %offset
  %value = load i32, ptr %at
  ret i32 %value
}

; CHECK-LABEL: @stored
; CHECK: [[HIDDEN:%.*]] = call ptr asm "mov.b64 {{.*}}(ptr %cell)
; CHECK: select i1 %found, ptr [[HIDDEN]], ptr null
define void @stored(i1 %found, ptr %out) {
  %cell = alloca i32
  %chosen = select i1 %found, ptr %cell, ptr null
  store ptr %chosen, ptr %out
  ret void
}

; A copy loses the promises that C++ makes, and keeps the instructions.
; RUN: %opt -passes=warpheat-hardware-meaning %s | FileCheck %s
; RUN: %opt -passes=warpheat-hardware-meaning,warpheat-finish-variants %s | FileCheck %s --check-prefix=FINISHED

; Before inlining, a function loses only what inlining would spread to its callers.
; RUN: %opt -passes=warpheat-protect-from-inlining %s | FileCheck %s --check-prefix=PROTECTED
; PROTECTED-LABEL: @wraps(ptr noalias %out
; PROTECTED-NEXT: %sum = add nsw i32 %x, 1
; PROTECTED-LABEL: @synchronizes(ptr %data)
; PROTECTED-LABEL: @assembly(
; PROTECTED-NEXT: asm sideeffect "ld.global.cg.u32

target triple = "nvptx64-nvidia-cuda"

; CHECK-LABEL: @wraps(ptr noalias %out
; CHECK-NEXT: %sum = add i32 %x, 1
; CHECK-NEXT: %size = call i32 @llvm.abs.i32(i32 %sum, i1 false)
; CHECK-NEXT: %place = getelementptr i32, ptr %out, i32 %size
; CHECK-NEXT: store i32 0, ptr %place, align 4{{$}}
; CHECK-NEXT: ret void
define ptx_kernel void @wraps(ptr noalias %out, i32 %x, i1 %hope) {
  %sum = add nsw i32 %x, 1
  %size = call i32 @llvm.abs.i32(i32 %sum, i1 true)
  %place = getelementptr inbounds i32, ptr %out, i32 %size
  call void @llvm.assume(i1 %hope)
  store i32 undef, ptr %place, !tbaa !0
  unreachable
}

; CHECK-LABEL: @synchronizes(ptr %data)
; CHECK-NEXT: store i32 1, ptr %data, align 4{{$}}
define ptx_kernel void @synchronizes(ptr noalias %data) {
  store i32 1, ptr %data, !noalias !3
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  ret void
}

; CHECK-LABEL: @assembly(
; CHECK-NEXT: asm sideeffect "ld.global.cg.u32 $0, [$1];", "=r,l,~{memory}"(ptr %data){{$}}
; CHECK-NEXT: asm "brev.b32
define i32 @assembly(ptr %data) {
  %loaded = call i32 asm "ld.global.cg.u32 $0, [$1];", "=r,l"(ptr %data) memory(none)
  %pure = call i32 asm "brev.b32 $0, $1;", "=r,r"(i32 %loaded) memory(none)
  ret i32 %pure
}

; CHECK-LABEL: @scope(
; CHECK-COUNT-3: asm sideeffect
define i32 @scope(i32 %x) {
  call void asm sideeffect "{ .reg .b32 held; mov.b32 held, $0;", "r"(i32 %x)
  %read = call i32 asm "mov.b32 $0, held;", "=r"() memory(none)
  call void asm sideeffect "}", ""()
  ret i32 %read
}

; The back end would compare offsets in shared memory, and the first of those is null.
; FINISHED-LABEL: @compares(
; FINISHED: %[[START:.*]] = call ptr asm "mov.b64
; FINISHED: getelementptr i32, ptr %[[START]],
@tile = addrspace(3) global [8 x i32] undef
define i1 @compares(i64 %index, ptr %end) {
  %place = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 %index
  %isEnd = icmp eq ptr %place, %end
  ret i1 %isEnd
}

!0 = !{!1, !1, i64 0}
!1 = !{!"int", !2, i64 0}
!2 = !{!"root"}
!3 = !{!4}
!4 = distinct !{!4, !5}
!5 = distinct !{!5}

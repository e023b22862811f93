; RUN: %opt -passes=warpheat-join-packed-loads %s | FileCheck %s

target triple = "nvptx64-nvidia-cuda"

; The selector 0x5410 takes bytes 0 and 1 of each operand.
; CHECK-LABEL: @in_order
; CHECK: [[WORD:%.*]] = load i32, ptr %p, align 2, !invariant.load
; CHECK-NEXT: ret i32 [[WORD]]
define i32 @in_order(ptr %p) {
  %next = getelementptr i8, ptr %p, i64 2
  %high = load i16, ptr %next, !invariant.load !{}
  %low = load i16, ptr %p, !invariant.load !{}
  %a = zext i16 %low to i32
  %b = zext i16 %high to i32
  %word = call i32 asm "prmt.b32 $0, $1, $2, 0x5410;", "=r,r,r"(i32 %a, i32 %b) #0
  ret i32 %word
}

; CHECK-LABEL: @swapped
; CHECK-COUNT-2: load i16
define i32 @swapped(ptr %p) {
  %next = getelementptr i8, ptr %p, i64 2
  %high = load i16, ptr %next
  %low = load i16, ptr %p
  %a = zext i16 %low to i32
  %b = zext i16 %high to i32
  %word = call i32 asm "prmt.b32 $0, $1, $2, 0x1054;", "=r,r,r"(i32 %a, i32 %b) #0
  ret i32 %word
}

; CHECK-LABEL: @store_between
; CHECK-COUNT-2: load i8
define i16 @store_between(ptr %p, ptr %other) {
  %next = getelementptr i8, ptr %p, i64 1
  %low = load i8, ptr %p
  store i8 0, ptr %other
  %high = load i8, ptr %next
  %a = zext i8 %low to i16
  %b = zext i8 %high to i16
  %shifted = shl i16 %b, 8
  %half = or i16 %a, %shifted
  ret i16 %half
}

attributes #0 = { nounwind willreturn memory(none) }

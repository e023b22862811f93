; A division becomes LLVM's only if its divisor makes it defined for every dividend.
; RUN: %opt -passes=warpheat-expand-ptx-divisions %s | FileCheck %s

target triple = "nvptx64-nvidia-cuda"

define void @divide(i32 %x, i32 %y) {
; CHECK: sdiv i32 %x, 7
  call i32 asm "div.s32 $0, $1, $2;", "=r,r,r"(i32 %x, i32 7)
; CHECK-NEXT: urem i32 %x, -1
  call i32 asm "rem.u32 $0, $1, -1;", "=r,r"(i32 %x)
; CHECK-NEXT: asm "div.s32 {{.*}}(i32 %x, i32 -1)
  call i32 asm "div.s32 $0, $1, $2;", "=r,r,r"(i32 %x, i32 -1)
; CHECK-NEXT: asm "div.u32 {{.*}}(i32 %x, i32 0)
  call i32 asm "div.u32 $0, $1, $2;", "=r,r,r"(i32 %x, i32 0)
; CHECK-NEXT: asm "div.u32 {{.*}}(i32 %x, i32 %y)
  call i32 asm "div.u32 $0, $1, $2;", "=r,r,r"(i32 %x, i32 %y)
  ret void
}

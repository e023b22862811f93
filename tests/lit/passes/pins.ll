; Inlining makes constants after the pins are in. Safe operations are then folded, and
; the others reach each back end as the instructions that they were.
; DEFINE: %{run} = %opt %s \
; DEFINE:   -passes='warpheat-hardware-meaning,default<O3>,warpheat-release-pins,default<O3>,warpheat-finish-variants,default<O3>'
; RUN: %{run} -mtriple=nvptx64-nvidia-cuda -o %t.ll && FileCheck %s < %t.ll
; RUN: llc -mcpu=sm_90 < %t.ll | FileCheck %s --check-prefix=PTX
; RUN: %{run} -mtriple=amdgcn-amd-amdhsa -o %t.ll && FileCheck %s < %t.ll
; RUN: llc -mcpu=gfx90a < %t.ll | FileCheck %s --check-prefix=AMD

define internal void @compute(ptr %out, i32 %amount, i32 %divisor, float %real, float %factor) alwaysinline {
  %shifted = shl i32 1, %amount
  store volatile i32 %shifted, ptr %out
  %quotient = sdiv i32 42, %divisor
  store volatile i32 %quotient, ptr %out
  %cast = fptoui float %real to i16
  store volatile i16 %cast, ptr %out
  %loaded = load volatile float, ptr %out
  %product = fmul float %loaded, %factor
  store volatile float %product, ptr %out
  ret void
}

; 1 << 4 is 16, and 42 / 7 is 6.
; CHECK-LABEL: @safe(
; CHECK-NEXT: store volatile i32 16,
; CHECK-NEXT: store volatile i32 6,
; CHECK-NEXT: store volatile i16 2,
; CHECK: fmul float %{{.*}}, 3.0
define void @safe(ptr %out) {
  call void @compute(ptr %out, i32 4, i32 7, float 2.5, float 3.0)
  ret void
}

; CHECK-LABEL: @unsafe(
; CHECK: %shifted{{.*}} = shl {{.*}}i32 %{{.*}}, %
; CHECK: %quotient{{.*}} = sdiv i32 %{{.*}}, %
; CHECK: %cast{{.*}} = fptoui float %
; CHECK: %product{{.*}} = fmul float %{{.*}}, %
; CHECK-NOT: @llvm.warpheat
; PTX-LABEL: .func unsafe(
; PTX: div.s32
; PTX: cvt.rzi.u16.f32
; PTX: mul.rn.f32
; AMD-LABEL: unsafe:
; AMD-DAG: s_lshl_b32
; AMD-DAG: v_cvt_u32_f32
; AMD-DAG: v_mul_f32
define void @unsafe(ptr %out) {
  call void @compute(ptr %out, i32 32, i32 0, float -2.0, float 1.0)
  ret void
}

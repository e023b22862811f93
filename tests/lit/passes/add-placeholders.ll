; Each target's image needs the symbols of the other targets' variants.
; RUN: %scratch && split-file %s source && cd source
; RUN: %opt -passes=warpheat-add-placeholders -warpheat-job=$(write-job other-suffix=gfx942 other-candidates-file=candidates.json) kernel.ll | FileCheck %s

; CHECK: define protected amdgpu_kernel void @step__warpheat_{{.*}}gfx942()
; CHECK-NEXT: ret void

;--- kernel.ll
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @step(ptr %out) {
  store i32 1, ptr %out
  ret void
}

;--- candidates.json
{"step": [{"name": "any-size", "work": 1, "values": {}}]}

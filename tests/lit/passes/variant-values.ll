; A variant has its assumptions built in, and the generic kernel stays as it was.
; RUN: %scratch && split-file %s source && cd source
; RUN: %opt -passes=warpheat-build-variants -warpheat-job=$(write-job candidates-file=candidates.json kernels-file=built.json) \
; RUN:   -pass-remarks-missed=warpheat kernel.ll 2>&1 | FileCheck %s
; RUN: %opt -passes=warpheat-list-fields -warpheat-job=$(write-job kernels-file=fields.json) kernel.ll -disable-output
; RUN: FileCheck %s --check-prefix=FIELDS < fields.json

; CHECK-LABEL: define {{.*}} @scale(
; CHECK: mul i32 %factor, 3
; CHECK-LABEL: define {{.*}} @scale__warpheat_{{.*}}(ptr align 16 %0,
; CHECK-NEXT: store i32 21, ptr %0

; Each field is its argument, offset, size and kind.
; FIELDS: {"at":[0,0,8,2]},{"at":[1,0,4,0]}

;--- kernel.ll
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @scale(ptr %out, i32 %factor) {
  %product = mul i32 %factor, 3
  store i32 %product, ptr %out, align 4
  ret void
}

;--- candidates.json
{"scale": [{"name": "size1", "work": 1, "values": {"block.x": {"min": 64, "max": 64, "multiple": 1},
  "block.y": {"min": 1, "max": 1, "multiple": 1}, "block.z": {"min": 1, "max": 1, "multiple": 1},
  "arg0:ptr": {"min": -9223372036854775808, "max": 9223372036854775807, "multiple": 16},
  "arg1:i32": {"min": 7, "max": 7, "multiple": 1}}}]}

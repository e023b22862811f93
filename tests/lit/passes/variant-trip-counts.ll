; Each of 64 threads starts at its own index, and all run 192 / 64 = 3 iterations.
; RUN: %scratch && split-file %s source && cd source
; RUN: %opt -passes=warpheat-build-variants -warpheat-job=$(write-job candidates-file=candidates.json kernels-file=built.json) \
; RUN:   -pass-remarks-missed=warpheat kernel.ll 2>&1 | FileCheck %s

; CHECK-LABEL: define {{.*}} @fill__warpheat_
; CHECK-NOT: br i1
; CHECK-COUNT-3: store i32 1
; CHECK-NEXT: ret void

;--- kernel.ll
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @fill(ptr %out) {
entry:
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  br label %loop
loop:
  %index = phi i32 [ %thread, %entry ], [ %next, %loop ]
  %place = getelementptr i32, ptr %out, i32 %index
  store i32 1, ptr %place
  %next = add i32 %index, 64
  %again = icmp ult i32 %next, 192
  br i1 %again, label %loop, label %done
done:
  ret void
}

;--- candidates.json
{"fill": [{"name": "size1", "work": 1, "values": {"block.x": {"min": 64, "max": 64, "multiple": 1},
  "block.y": {"min": 1, "max": 1, "multiple": 1}, "block.z": {"min": 1, "max": 1, "multiple": 1}}}]}

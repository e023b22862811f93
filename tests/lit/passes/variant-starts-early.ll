; A kernel with a programmatic dependency starts while the one before it still
; writes. Its load must stay behind the wait in each round of the loop, though it
; is marked as read-only.
; RUN: %scratch && split-file %s source && cd source
; RUN: %opt -passes=warpheat-build-variants -warpheat-job=$(write-job candidates-file=candidates.json kernels-file=built.json) \
; RUN:   kernel.ll | FileCheck %s

; CHECK-LABEL: define {{.*}} @follows__warpheat_
; CHECK-NOT: load i32
; CHECK: griddepcontrol.wait
; CHECK: load i32
; CHECK-NOT: !invariant.load
; CHECK: ret void

;--- kernel.ll
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @follows(ptr dereferenceable(4) align 4 %in, ptr %out, i32 %rounds) {
entry:
  br label %loop
loop:
  %round = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void asm sideeffect "griddepcontrol.wait;", "~{memory}"()
  %value = load i32, ptr %in, !invariant.load !{}
  %place = getelementptr i32, ptr %out, i32 %round
  store i32 %value, ptr %place
  %next = add i32 %round, 1
  %more = icmp slt i32 %next, %rounds
  br i1 %more, label %loop, label %done
done:
  ret void
}

;--- candidates.json
{"follows": [{"name": "any", "work": 1, "values": {"block.x": {"min": 64, "max": 64, "multiple": 1},
  "block.y": {"min": 1, "max": 1, "multiple": 1}, "block.z": {"min": 1, "max": 1, "multiple": 1}}}]}

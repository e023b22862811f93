; An arm that only computes runs in every iteration. One that loads may not.
; RUN: %scratch && split-file %s source && cd source
; RUN: %opt -passes=warpheat-build-variants -warpheat-job=$(write-job candidates-file=candidates.json kernels-file=built.json) \
; RUN:   -pass-remarks-missed=warpheat kernel.ll 2>&1 | FileCheck %s

; CHECK: loads has no variant flat, because its loops have no branch whose arms are pure arithmetic
; CHECK-LABEL: define {{.*}} @computes__warpheat_
; CHECK: %isEven = {{.*}}call i1 @isEven
; CHECK-NEXT: %step = {{.*}}asm "div.u32
; CHECK-NEXT: select i1 %isEven, i32 %step, i32 1

;--- kernel.ll
target triple = "nvptx64-nvidia-cuda"

declare i1 @isEven(i32) memory(none)

define ptx_kernel void @computes(ptr %out, i32 %count) "warpheat-lifted" {
entry:
  br label %loop
loop:
  %sum = phi i32 [ 0, %entry ], [ %next, %join ]
  %isEven = call i1 @isEven(i32 %sum)
  br i1 %isEven, label %arm, label %join
arm:
  %step = call i32 asm "div.u32 $0, $1, $2;", "=r,r,r"(i32 %count, i32 %sum) memory(none)
  br label %join
join:
  %chosen = phi i32 [ %step, %arm ], [ 1, %loop ]
  %next = add i32 %sum, %chosen
  %again = icmp ult i32 %next, %count
  br i1 %again, label %loop, label %done
done:
  store i32 %next, ptr %out
  ret void
}

define ptx_kernel void @loads(ptr %out, i32 %count) "warpheat-lifted" {
entry:
  br label %loop
loop:
  %sum = phi i32 [ 0, %entry ], [ %next, %join ]
  %isEven = call i1 @isEven(i32 %sum)
  br i1 %isEven, label %arm, label %join
arm:
  %step = load i32, ptr %out
  br label %join
join:
  %chosen = phi i32 [ %step, %arm ], [ 1, %loop ]
  %next = add i32 %sum, %chosen
  %again = icmp ult i32 %next, %count
  br i1 %again, label %loop, label %done
done:
  store i32 %next, ptr %out
  ret void
}

;--- candidates.json
{"computes": [{"name": "flat", "work": 1, "flatten": true, "values": {"block.x": {"min": 64, "max": 64, "multiple": 1},
  "block.y": {"min": 1, "max": 1, "multiple": 1}, "block.z": {"min": 1, "max": 1, "multiple": 1}}}],
 "loads": [{"name": "flat", "work": 1, "flatten": true, "values": {"block.x": {"min": 64, "max": 64, "multiple": 1},
  "block.y": {"min": 1, "max": 1, "multiple": 1}, "block.z": {"min": 1, "max": 1, "multiple": 1}}}]}

; A row of a matrix with more than 2^31 elements is reached in 64 bits by the
; generic kernel, so the copy must not be left to wrap.
;
; RUN: %opt -passes=warpheat-hardware-meaning %s | FileCheck %s

target triple = "nvptx64-nvidia-cuda"

; CHECK-LABEL: @column
; CHECK: [[STEP:%.*]] = sext i32 %width to i64
; CHECK: [[INDEX:%.*]] = mul i64 {{.*}}[[STEP]]
; CHECK: getelementptr float, ptr %matrix, i64 [[INDEX]]
define ptx_kernel void @column(ptr %matrix, i32 %width, i32 %rows) {
entry:
  br label %loop
loop:
  %row = phi i32 [ 0, %entry ], [ %next, %loop ]
  %index = phi i32 [ 0, %entry ], [ %below, %loop ]
  %wide = sext i32 %index to i64
  %at = getelementptr inbounds float, ptr %matrix, i64 %wide
  store float 0.0, ptr %at
  %below = add nsw i32 %index, %width
  %next = add nsw i32 %row, 1
  %more = icmp slt i32 %next, %rows
  br i1 %more, label %loop, label %done
done:
  ret void
}

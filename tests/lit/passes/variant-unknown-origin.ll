; An address that is made from an integer may be in any buffer. So a store to it
; keeps a load from being read-only, and a load from it keeps the warps as they are.
; RUN: %scratch && split-file %s source && cd source
; RUN: %opt -passes=warpheat-build-variants -warpheat-job=$(write-job candidates-file=candidates.json kernels-file=built.json) \
; RUN:   -pass-remarks-missed=warpheat kernel.ll 2>&1 | FileCheck %s

; CHECK: peeks has no variant reshaped, because a thread may read what another writes
; CHECK-LABEL: define {{.*}} @copies__warpheat_
; CHECK: load i32, {{.*}}!invariant.load
; CHECK-LABEL: define {{.*}} @pokes__warpheat_
; CHECK-NOT: !invariant.load
; CHECK: ret void

;--- kernel.ll
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @copies(ptr %in, ptr %out) {
  %value = load i32, ptr %in
  store i32 %value, ptr %out
  ret void
}

define ptx_kernel void @pokes(ptr %in, i64 %address) {
  %anywhere = inttoptr i64 %address to ptr
  %value = load i32, ptr %in
  store i32 %value, ptr %anywhere
  ret void
}

define ptx_kernel void @peeks(ptr %out, i64 %address) {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %own = getelementptr i32, ptr %out, i32 %thread
  %anywhere = inttoptr i64 %address to ptr
  %value = load i32, ptr %anywhere
  store i32 %value, ptr %own
  ret void
}

;--- candidates.json
{"copies": [{"name": "apart", "work": 1, "buffers": {"arg0:ptr": {}, "arg1:ptr": {}}, "values": {"block.x": {"min": 64, "max": 64, "multiple": 1},
  "block.y": {"min": 1, "max": 1, "multiple": 1}, "block.z": {"min": 1, "max": 1, "multiple": 1}}}],
 "pokes": [{"name": "apart", "work": 1, "buffers": {"arg0:ptr": {}}, "values": {"block.x": {"min": 64, "max": 64, "multiple": 1},
  "block.y": {"min": 1, "max": 1, "multiple": 1}, "block.z": {"min": 1, "max": 1, "multiple": 1}}}],
 "peeks": [{"name": "reshaped", "work": 1, "threads": 8, "values": {"block.x": {"min": 64, "max": 64, "multiple": 1},
  "block.y": {"min": 1, "max": 1, "multiple": 1}, "block.z": {"min": 1, "max": 1, "multiple": 1}}}]}

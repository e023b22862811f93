; The code that is left for other settings decides what may be done to both arms.
; With a Shift of 1, neighbouring lanes swap values, so they stay in their warp.
; RUN: %scratch && split-file %s source && cd source
; RUN: %opt -passes=warpheat-build-variants -warpheat-job=$(write-job candidates-file=candidates.json kernels-file=built.json) \
; RUN:   -pass-remarks-missed=warpheat kernel.ll 2>&1 | FileCheck %s

; After an acquiring exchange, a variable may have another kernel's value.
; CHECK: acquire has no variant flags, because it has no further settings in memory
; CHECK-NOT: relaxed has no variant
; CHECK: swap has no variant reshaped, because a thread may read what another writes

; The two arms share their array, so the stack is no deeper.
; CHECK-LABEL: define {{.*}} @tally__warpheat_
; CHECK-NEXT: :
; CHECK-NEXT: alloca [100 x i32]
; CHECK-NOT: alloca

;--- kernel.ll
target triple = "nvptx64-nvidia-cuda"

@Shift = addrspace(4) externally_initialized global i32 0, align 4

@Mode = addrspace(1) externally_initialized global i32 0, align 4

define ptx_kernel void @acquire(ptr %ready) {
entry:
  %old = atomicrmw xchg ptr %ready, i32 0 acquire
  %mode = load i32, ptr addrspace(1) @Mode
  %set = icmp eq i32 %mode, 1
  br i1 %set, label %keep, label %done
keep:
  store i32 %old, ptr %ready
  br label %done
done:
  ret void
}

define ptx_kernel void @relaxed(ptr %ready) {
entry:
  %old = atomicrmw xchg ptr %ready, i32 0 monotonic
  %mode = load i32, ptr addrspace(1) @Mode
  %set = icmp eq i32 %mode, 1
  br i1 %set, label %keep, label %done
keep:
  store i32 %old, ptr %ready
  br label %done
done:
  ret void
}

define ptx_kernel void @swap(ptr %data) {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %shift = load i32, ptr addrspace(4) @Shift
  %other = xor i32 %thread, %shift
  %from = getelementptr i32, ptr %data, i32 %thread
  %to = getelementptr i32, ptr %data, i32 %other
  %old = load i32, ptr %from
  %new = add i32 %old, 1
  store i32 %new, ptr %to
  ret void
}

define ptx_kernel void @tally(ptr %data, i32 %written, i32 %read) {
entry:
  %local = alloca [100 x i32]
  %shift = load i32, ptr addrspace(4) @Shift
  %to = getelementptr i32, ptr %local, i32 %written
  store i32 %shift, ptr %to
  %from = getelementptr i32, ptr %local, i32 %read
  %found = load i32, ptr %from
  store i32 %found, ptr %data
  ret void
}

;--- candidates.json
{"acquire": [{"name": "flags", "work": 1, "memory": 1, "buffers": {"arg0:ptr": {}}, "values": {
  "Mode@0:i32": {"min": 1, "max": 1, "multiple": 1}, "block.x": {"min": 64, "max": 64, "multiple": 1},
  "block.y": {"min": 1, "max": 1, "multiple": 1}, "block.z": {"min": 1, "max": 1, "multiple": 1}}}],
 "relaxed": [{"name": "flags", "work": 1, "memory": 1, "buffers": {"arg0:ptr": {}}, "values": {
  "Mode@0:i32": {"min": 1, "max": 1, "multiple": 1}, "block.x": {"min": 64, "max": 64, "multiple": 1},
  "block.y": {"min": 1, "max": 1, "multiple": 1}, "block.z": {"min": 1, "max": 1, "multiple": 1}}}],
 "swap": [{"name": "reshaped", "work": 2, "threads": 128, "adjacent": true, "memory": 3, "values": {
  "Shift@0:i32": {"min": 0, "max": 0, "multiple": 1}, "block.x": {"min": 64, "max": 64, "multiple": 1},
  "block.y": {"min": 1, "max": 1, "multiple": 1}, "block.z": {"min": 1, "max": 1, "multiple": 1},
  "grid.x": {"min": 1, "max": 1000, "multiple": 1}}}],
 "tally": [{"name": "values", "work": 1, "memory": 3, "values": {
  "Shift@0:i32": {"min": 0, "max": 0, "multiple": 1}, "block.x": {"min": 64, "max": 64, "multiple": 1},
  "block.y": {"min": 1, "max": 1, "multiple": 1}, "block.z": {"min": 1, "max": 1, "multiple": 1}}}]}

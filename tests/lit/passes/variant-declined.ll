; Kernels that depend on their registers, their grid or the order of their text are not reshaped.
; RUN: %scratch && split-file %s source && cd source
; RUN: for kernel in handsOver cancels opensScope; do \
; RUN:   sed s/KERNEL/$kernel/ template.json > candidates.json && \
; RUN:   %opt -passes=warpheat-build-variants -warpheat-job=$(write-job candidates-file=candidates.json kernels-file=built.json) -disable-output \
; RUN:   -pass-remarks-missed=warpheat kernel.ll; done 2>&1 | FileCheck %s

; CHECK: handsOver has no variant reshaped, because it manages its own registers
; CHECK: cancels has no variant reshaped, because it has a fence, or another special instruction
; CHECK: opensScope has no variant reshaped, because its inline assembly opens a scope around a branch

;--- kernel.ll
target triple = "nvptx64-nvidia-cuda"

define void @takeRegisters() noinline {
  call void asm sideeffect "setmaxnreg.inc.sync.aligned.u32 232;", ""()
  ret void
}

define ptx_kernel void @handsOver() {
  call void @takeRegisters()
  ret void
}

define ptx_kernel void @cancels(ptr addrspace(3) %answer, ptr addrspace(3) %arrived) {
  call void @llvm.nvvm.clusterlaunchcontrol.try_cancel.async.shared(ptr addrspace(3) %answer, ptr addrspace(3) %arrived)
  ret void
}

define ptx_kernel void @opensScope(i1 %wanted) {
  call void asm sideeffect "{ .reg .b32 held;", ""()
  br i1 %wanted, label %inside, label %done
inside:
  call void asm sideeffect "mov.b32 held, 1;", ""()
  br label %done
done:
  call void asm sideeffect "}", ""()
  ret void
}

;--- template.json
{"KERNEL": [{"name": "reshaped", "work": 1, "threads": 32, "values": {"block.x": {"min": 64, "max": 64, "multiple": 1},
  "block.y": {"min": 1, "max": 1, "multiple": 1}, "block.z": {"min": 1, "max": 1, "multiple": 1}}}]}

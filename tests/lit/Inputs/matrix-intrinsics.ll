; Clang has no builtins for these intrinsics, but it links bitcode that calls them.

target triple = "nvptx64-nvidia-cuda"

define void @multiplyHalves(ptr %A, ptr %B, ptr %C, ptr %D) {
  %a = load [2 x <2 x half>], ptr %A
  %c = load [2 x <2 x half>], ptr %C
  %b = load <2 x half>, ptr %B
  %a0 = extractvalue [2 x <2 x half>] %a, 0
  %a1 = extractvalue [2 x <2 x half>] %a, 1
  %c0 = extractvalue [2 x <2 x half>] %c, 0
  %c1 = extractvalue [2 x <2 x half>] %c, 1
  %d = call {<2 x half>, <2 x half>} @llvm.nvvm.mma.m16n8k8.row.col.f16.f16(
      <2 x half> %a0, <2 x half> %a1, <2 x half> %b, <2 x half> %c0, <2 x half> %c1)
  store {<2 x half>, <2 x half>} %d, ptr %D
  ret void
}

define void @multiplyBytes(ptr %A, ptr %B, ptr %C, ptr %D) {
  %a = load i32, ptr %A
  %b = load i32, ptr %B
  %c = load [2 x i32], ptr %C
  %c0 = extractvalue [2 x i32] %c, 0
  %c1 = extractvalue [2 x i32] %c, 1
  %d = call {i32, i32} @llvm.nvvm.mma.m8n8k16.row.col.u8.s8(i32 %a, i32 %b, i32 %c0, i32 %c1)
  store {i32, i32} %d, ptr %D
  ret void
}

define i32 @transposeInPlace(ptr %Row) {
  %Shared = addrspacecast ptr %Row to ptr addrspace(3)
  %Held = call i32 @llvm.nvvm.ldmatrix.sync.aligned.m8n8.x1.trans.b16.p3(ptr addrspace(3) %Shared)
  call void @llvm.nvvm.stmatrix.sync.aligned.m8n8.x1.b16.p0(ptr %Row, i32 %Held)
  ret i32 %Held
}

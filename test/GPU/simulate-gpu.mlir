// RUN: opkiln-opt %s --simulate-gpu=image=the_image | FileCheck %s --implicit-check-not=gpu.

// CHECK: llvm.func internal @exchange(%{{.*}}: !llvm.ptr, %[[SELF:.*]]: !llvm.ptr)
// CHECK: llvm.call %{{.*}}(%[[SELF]]) : !llvm.ptr, (!llvm.ptr) -> ()
// CHECK: llvm.call %{{.*}}(%[[SELF]], %{{.*}}, %{{.*}}) : !llvm.ptr, (!llvm.ptr, i32, i32) -> i32
// CHECK: llvm.inttoptr %{{.*}} : i64 to !llvm.ptr<3>
// CHECK: @exchange_name("exchange\00")
// The frame's bytes, the shared bytes, and that it synchronises.
// CHECK: @sim_kernels
// CHECK: llvm.mlir.constant(160 : i64)
// CHECK: llvm.mlir.constant(128 : i64)
// CHECK: llvm.mlir.constant(1 : i64)
// CHECK: llvm.mlir.global external constant @the_image
gpu.module @kernels {
  llvm.mlir.global internal @part() {addr_space = 3 : i32} : !llvm.array<20 x i32>
  gpu.func @exchange(%frame: !llvm.ptr) kernel attributes {opkiln.frame_slots = 20} {
    %index = gpu.thread_id x
    %thread = arith.index_castui %index : index to i32
    %width = arith.constant 32 : i32
    gpu.barrier
    %other, %valid = gpu.shuffle idx %thread, %thread, %width : i32
    %part = llvm.mlir.addressof @part : !llvm.ptr<3>
    llvm.store %other, %part : i32, !llvm.ptr<3>
    gpu.return
  }
}

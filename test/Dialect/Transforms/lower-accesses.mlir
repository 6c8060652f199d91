// RUN: opkiln-opt %s --lower-accesses --canonicalize | FileCheck %s --check-prefixes=CHECK,CPU
// RUN: opkiln-opt %s --lower-accesses=gpu --canonicalize | FileCheck %s --check-prefixes=CHECK,GPU

// Other layouts go lane by lane, in one function for both of the stores below.
// CHECK: llvm.func internal @store_lanes_along0_{{[0-9a-f]+}}(
// CHECK: llvm.intr.masked.store
// CHECK: else
// CHECK: scf.for %{{.*}} = %c0_i64 to %c4_i64
// CHECK: llvm.store %{{.*}} : i32,
// CHECK-NOT: llvm.func internal @store
// CHECK: llvm.func internal @[[OFFSET:offset_[0-9a-f]+]](
// CHECK: scf.for
// CHECK: arith.remui
// CHECK: llvm.func internal @load_{{[0-9a-f]+}}(
// CHECK: llvm.call @[[OFFSET]](

// CHECK-LABEL: @converts_at_the_edges
// CHECK: llvm.intr.expect
// CHECK: scf.if
// CPU: llvm.load %{{.*}} {alignment = 1 : i64} : !llvm.ptr -> i16
// GPU: llvm.load %{{.*}} {alignment = 2 : i64} : !llvm.ptr<1> -> i16
// CHECK: arith.extf %{{.*}} : f16 to f32
// CHECK: else
// CHECK: arith.uitofp %{{.*}} : i8 to f32
// CHECK: llvm.call @load_
// CPU: llvm.store %{{.*}} : f32, !llvm.ptr{{$}}
// GPU: llvm.store %{{.*}} : f32, !llvm.ptr<3>
opkiln.operator @converts_at_the_edges {
^bb0(%n: i64, %x: !opkiln.tensor<f32, 1, [uint8, float16]>):
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    %s = opkiln.scratch 8 : <f32, 1>
    %v = opkiln.load %x[%tile] : <f32, 1, [uint8, float16]>
    opkiln.store %v, %s[%tile] : <f32, 1>
  }
}

// CHECK-LABEL: @dense_lanes_need_no_branch
// CHECK-NOT: scf.
// CPU-COUNT-4: llvm.load %{{.*}} -> i32
// GPU: llvm.intr.masked.gather
// CHECK-NOT: scf.
// CHECK: llvm.store %{{.*}} {alignment = 16 : i64} : vector<4xi32>
opkiln.operator @dense_lanes_need_no_branch {
^bb0(%n: i64, %x: !opkiln.tensor<i32, 1>, %out: !opkiln.tensor<i32, 1>):
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    %ids = arith.constant dense<[3, 1, 4, 1]> : vector<4xi64>
    %v = opkiln.load_lanes %x[%ids : vector<4xi64>] {dense} : <i32, 1> -> vector<4xi32>
    opkiln.store_lanes %v, %out[%tile : i64] {along = 0 : i32, dense, aligned} : vector<4xi32> -> <i32, 1>
  }
}

// CHECK-LABEL: @other_layouts_share_a_function
// CHECK: llvm.intr.masked.store
// CHECK: else
// CHECK: llvm.call @[[SHARED:store_lanes_along0_[0-9a-f]+]](
// CHECK: llvm.store %{{.*}} : vector<4xi32>
// CHECK: else
// CHECK: llvm.call @[[SHARED]](
opkiln.operator @other_layouts_share_a_function {
^bb0(%n: i64, %out: !opkiln.tensor<i32, 1>, %other: !opkiln.tensor<i32, 1>):
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    %v = arith.constant dense<[3, 1, 4, 1]> : vector<4xi32>
    %mask = arith.constant dense<[true, true, true, false]> : vector<4xi1>
    opkiln.store_lanes %v, %out[%tile : i64] if %mask : vector<4xi1> {along = 0 : i32} : vector<4xi32> -> <i32, 1>
    opkiln.store_lanes %v, %other[%tile : i64] {along = 0 : i32} : vector<4xi32> -> <i32, 1>
  }
}

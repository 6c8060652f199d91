// RUN: opkiln-opt %s --tile-copies | FileCheck %s

// The picks are checked once for a tile's rows, which then need no guard.
// CHECK-LABEL: @columns
// CHECK: opkiln.kernel
// CHECK: %[[PICKS:.*]] = opkiln.scratch 2048
// CHECK: %[[FOUND:.*]]:2 = scf.for
// CHECK: opkiln.load %arg2
// CHECK: opkiln.check
// CHECK: opkiln.store %{{.*}}, %[[PICKS]]
// CHECK: scf.if %[[FOUND]]#0
// CHECK-NOT: opkiln.check
// CHECK: %[[PICK:.*]] = opkiln.load %[[PICKS]]
// CHECK: opkiln.load %arg3[%[[ROW:.*]], %[[PICK]]] if %true{{.*}} {known_dense}
// CHECK: %[[NEXT:.*]] = arith.addi %[[ROW]], %c1_i64
// CHECK: opkiln.prefetch %arg3[%[[NEXT]], %[[PICK]]]
// CHECK: opkiln.map
opkiln.operator @columns {
^bb0(%rows: i64, %n: i64, %ids: !opkiln.tensor<i64, 1>, %a: !opkiln.tensor<f32, 2>, %out: !opkiln.tensor<f32, 2>):
  opkiln.map [%rows, %n] {
  ^bb0(%r: i64, %c: i64, %flat: i64):
    %id = opkiln.load %ids[%c] : <i64, 1>
    %ok = arith.cmpi ult, %id, %n : i64
    opkiln.check %ok, 0 stage 1 at %flat
    %v = opkiln.load %a[%r, %id] if %ok : <f32, 2>
    opkiln.store %v, %out[%r, %c] : <f32, 2>
  }
}

// The second check could fail earlier than the first, so no row may be skipped.
// CHECK-LABEL: @later_check
// CHECK: opkiln.kernel
// CHECK: %[[GUARDS:.*]] = opkiln.scratch 2048 {per_thread} : <i1, 1>
// CHECK: %[[GUARD:.*]] = opkiln.load %[[GUARDS]]
// CHECK: opkiln.load %arg3[{{.*}}] if %[[GUARD]]
// CHECK: opkiln.map
opkiln.operator @later_check {
^bb0(%rows: i64, %n: i64, %ids: !opkiln.tensor<i64, 1>, %a: !opkiln.tensor<i64, 2>, %out: !opkiln.tensor<i64, 2>):
  opkiln.map [%rows, %n] {
  ^bb0(%r: i64, %c: i64, %flat: i64):
    %id = opkiln.load %ids[%c] : <i64, 1>
    %ok = arith.cmpi ult, %id, %n : i64
    opkiln.check %ok, 0 stage 1 at %flat
    %v = opkiln.load %a[%r, %id] if %ok : <i64, 2>
    %small = arith.cmpi ult, %v, %n : i64
    opkiln.check %small, 1 stage 1 at %flat
    opkiln.store %v, %out[%r, %c] : <i64, 2>
  }
}

// CHECK-LABEL: @arithmetic_keeps_its_vectors
// CHECK-NOT: opkiln.kernel
opkiln.operator @arithmetic_keeps_its_vectors {
^bb0(%n: i64, %x: !opkiln.tensor<f32, 2>, %out: !opkiln.tensor<f32, 2>):
  opkiln.map [%n, %n] {
  ^bb0(%r: i64, %c: i64, %flat: i64):
    %0 = opkiln.load %x[%r, %c] : <f32, 2>
    %1 = arith.mulf %0, %0 : f32
    %2 = arith.mulf %1, %0 : f32
    %3 = arith.mulf %2, %0 : f32
    %4 = arith.mulf %3, %0 : f32
    %5 = arith.mulf %4, %0 : f32
    opkiln.store %5, %out[%r, %c] : <f32, 2>
  }
}

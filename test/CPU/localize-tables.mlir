// RUN: opkiln-opt %s --localize-tables --canonicalize | FileCheck %s

// CHECK-LABEL: @each_tile_copies_a_small_table
// CHECK: %[[TABLE:.*]] = opkiln.slice
// CHECK: opkiln.kernel
// CHECK: %[[FEW:.*]] = arith.cmpi slt, %arg1, %c65_i64
// CHECK: %[[FITS:.*]] = arith.cmpi slt, %arg1, %c257_i64
// CHECK: %[[SHORT:.*]] = opkiln.scratch 64
// CHECK: opkiln.store %{{.*}}, %[[SHORT]]
// CHECK: %[[LONG:.*]] = opkiln.scratch 256
// CHECK: opkiln.store %{{.*}}, %[[LONG]]
// CHECK: scf.if %[[FITS]]
// CHECK-NEXT: opkiln.parallel
// CHECK: scf.if %[[FEW]]
// CHECK-NEXT: opkiln.load %[[SHORT]]
// CHECK: opkiln.load %[[LONG]]
// CHECK: } else {
// CHECK-NEXT: opkiln.parallel
// CHECK: opkiln.load %[[TABLE]]
opkiln.operator @each_tile_copies_a_small_table {
^bb0(%n: i64, %entries: i64, %picks: !opkiln.tensor<i64, 1>, %out: !opkiln.tensor<f32, 1>):
  %table = opkiln.slice %n [%entries] : <f32, 1>
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    opkiln.parallel %n attributes {lanes = 16 : i32} {
    ^bb0(%j: i64):
      %index = opkiln.load %picks[%j] : <i64, 1>
      %x = opkiln.load %table[%index] : <f32, 1>
      opkiln.store %x, %out[%j] : <f32, 1>
    }
  }
}

// CHECK-LABEL: @a_table_that_the_kernel_writes_stays
// CHECK-NOT: opkiln.scratch
opkiln.operator @a_table_that_the_kernel_writes_stays {
^bb0(%n: i64, %one: f64, %picks: !opkiln.tensor<i64, 1>, %out: !opkiln.tensor<f32, 1>):
  %table = opkiln.slice %n [%n] : <f32, 1>
  %entry = arith.truncf %one : f64 to f32
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    opkiln.store %entry, %table[%tile] : <f32, 1>
    opkiln.parallel %n attributes {lanes = 16 : i32} {
    ^bb0(%j: i64):
      %index = opkiln.load %picks[%j] : <i64, 1>
      %x = opkiln.load %table[%index] : <f32, 1>
      opkiln.store %x, %out[%j] : <f32, 1>
    }
  }
}

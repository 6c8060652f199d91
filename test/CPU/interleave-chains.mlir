// RUN: opkiln-opt %s --interleave-chains --canonicalize | FileCheck %s

// CHECK-LABEL: @a_long_chain_takes_two_vectors
// CHECK: scf.if
// CHECK-NEXT: %[[NEXT:.*]] = arith.addi %{{.*}}, %c512_i64
// CHECK: scf.for %[[AHEAD:.*]] = %[[NEXT]] to
// CHECK-NEXT: opkiln.prefetch %arg1[%[[AHEAD]]]
// CHECK: opkiln.parallel %{{.*}} attributes {lanes = 8 : i32}
// CHECK: %[[X:.*]] = opkiln.load %arg1
// CHECK-NEXT: opkiln.store %[[X]], %[[INPUTS:.*]][
// CHECK: opkiln.parallel %{{.*}} attributes {lanes = 16 : i32}
// CHECK: opkiln.load %[[INPUTS]]
// CHECK-COUNT-7: math.sqrt
// CHECK-NEXT: opkiln.store %{{.*}}, %[[RESULTS:.*]][
// CHECK: opkiln.parallel %{{.*}} attributes {lanes = 8 : i32}
// CHECK: %[[RESULT:.*]] = opkiln.load %[[RESULTS]]
// CHECK: opkiln.store %[[RESULT]], %arg2
opkiln.operator @a_long_chain_takes_two_vectors {
^bb0(%n: i64, %x: !opkiln.tensor<f32, 1>, %out: !opkiln.tensor<f32, 1>):
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    opkiln.parallel %n attributes {lanes = 8 : i32} {
    ^bb0(%j: i64):
      %0 = opkiln.load %x[%j] : <f32, 1>
      %1 = math.sqrt %0 : f32
      %2 = math.sqrt %1 : f32
      %3 = math.sqrt %2 : f32
      %4 = math.sqrt %3 : f32
      %5 = math.sqrt %4 : f32
      %6 = math.sqrt %5 : f32
      %7 = math.sqrt %6 : f32
      opkiln.store %7, %out[%j] : <f32, 1>
    }
  }
}

// CHECK-LABEL: @a_short_chain_stays
// CHECK-NOT: opkiln.scratch
// CHECK: opkiln.parallel %{{.*}} attributes {lanes = 8 : i32}
// CHECK-NOT: opkiln.parallel
opkiln.operator @a_short_chain_stays {
^bb0(%n: i64, %x: !opkiln.tensor<f32, 1>, %out: !opkiln.tensor<f32, 1>):
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    opkiln.parallel %n attributes {lanes = 8 : i32} {
    ^bb0(%j: i64):
      %0 = opkiln.load %x[%j] : <f32, 1>
      %1 = math.sqrt %0 : f32
      opkiln.store %1, %out[%j] : <f32, 1>
    }
  }
}

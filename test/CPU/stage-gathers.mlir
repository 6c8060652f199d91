// RUN: opkiln-opt %s --stage-gathers --canonicalize --cse | FileCheck %s
// RUN: opkiln-opt %s --stage-gathers --vectorize --lower-accesses | FileCheck %s --check-prefix=LOOPS --implicit-check-not=opkiln.gather

// CHECK-LABEL: @two_tables_share_their_indices
// CHECK: opkiln.parallel
// CHECK: %[[INDEX:.*]] = opkiln.load %arg1
// CHECK: %[[INSIDE:.*]] = arith.cmpi ult
// CHECK: %[[SAFE:.*]] = arith.select %[[INSIDE]], %[[INDEX]], %c0_i64
// CHECK: opkiln.store %[[SAFE]], %[[INDICES:.*]][
// CHECK: opkiln.enqueue %[[READERS:.*]] if %[[INSIDE]]
// CHECK: opkiln.load %[[READERS]]
// CHECK: %[[COUNT:.*]] = arith.select
// CHECK-NEXT: opkiln.gather %arg2[%[[INDICES]] : {{.*}}], %[[COUNT]] to %[[FIRST:.*]] :
// CHECK-NEXT: opkiln.gather %arg3[%[[INDICES]] : {{.*}}], %[[COUNT]] to %[[SECOND:.*]] :
// CHECK-NEXT: opkiln.parallel
// CHECK: opkiln.load %[[FIRST]]
// CHECK: opkiln.load %[[SECOND]]
// CHECK: opkiln.store %{{.*}}, %arg4
// LOOPS: llvm.intr.prefetch
opkiln.operator @two_tables_share_their_indices {
^bb0(%n: i64, %picks: !opkiln.tensor<i64, 1>, %a: !opkiln.tensor<f32, 1>,
     %b: !opkiln.tensor<f32, 1>, %out: !opkiln.tensor<f32, 1>):
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    opkiln.parallel %n attributes {lanes = 8 : i32} {
    ^bb0(%j: i64):
      %index = opkiln.load %picks[%j] : <i64, 1>
      %inside = arith.cmpi ult, %index, %n : i64
      %x = opkiln.load %a[%index] if %inside : <f32, 1>
      %y = opkiln.load %b[%index] if %inside : <f32, 1>
      %sum = arith.addf %x, %y : f32
      opkiln.store %sum, %out[%j] : <f32, 1>
    }
  }
}

// The hardware foresees a stride.
// CHECK-LABEL: @computed_indices_stay
// CHECK-NOT: opkiln.gather
opkiln.operator @computed_indices_stay {
^bb0(%n: i64, %a: !opkiln.tensor<f32, 1>, %out: !opkiln.tensor<f32, 1>):
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    opkiln.parallel %n attributes {lanes = 8 : i32} {
    ^bb0(%j: i64):
      %index = arith.muli %j, %tile : i64
      %x = opkiln.load %a[%index] : <f32, 1>
      opkiln.store %x, %out[%j] : <f32, 1>
    }
  }
}

// CHECK-LABEL: @narrow_indices_under_one_guard
// CHECK: opkiln.store %{{.*}}, %[[INDICES:.*]][%{{.*}}] : <i32, 1>
// CHECK-NOT: opkiln.enqueue
// CHECK: %[[COUNT:.*]] = arith.select %0
// CHECK-NEXT: opkiln.gather %arg3[%[[INDICES]] : {{.*}}], %[[COUNT]] to
opkiln.operator @narrow_indices_under_one_guard {
^bb0(%n: i64, %flag: i64, %picks: !opkiln.tensor<i32, 1>, %a: !opkiln.tensor<f32, 1>,
     %out: !opkiln.tensor<f32, 1>):
  %wanted = arith.cmpi ne, %flag, %n : i64
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    opkiln.parallel %n attributes {lanes = 8 : i32} {
    ^bb0(%j: i64):
      %pick = opkiln.load %picks[%j] : <i32, 1>
      %index = arith.extui %pick : i32 to i64
      %x = opkiln.load %a[%index] if %wanted : <f32, 1>
      opkiln.store %x, %out[%j] : <f32, 1>
    }
  }
}

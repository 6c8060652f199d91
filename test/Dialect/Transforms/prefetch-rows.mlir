// RUN: opkiln-opt %s --prefetch-rows --canonicalize | FileCheck %s

// CHECK-LABEL: @gathered_rows
// CHECK: ^bb0(%[[ROW:.*]]: i64, %{{.*}}: i64, %{{.*}}: i64):
// CHECK: %[[AHEAD:.*]] = arith.addi %[[ROW]]
// CHECK: %[[LATER:.*]] = arith.minsi %[[AHEAD]]
// CHECK: %[[ID:.*]] = opkiln.load %{{.*}}[%[[LATER]]]
// CHECK-NEXT: opkiln.prefetch %{{.*}}[%[[ID]], %c0_i64]
// CHECK-NEXT: opkiln.load %{{.*}}[%[[ROW]]]
// CHECK-COUNT-1: opkiln.check
// CHECK-NOT: opkiln.check
opkiln.operator @gathered_rows {
^bb0(%rows: i64, %width: i64, %ids: !opkiln.tensor<i64, 1>, %a: !opkiln.tensor<f32, 2>, %out: !opkiln.tensor<f32, 2>):
  opkiln.map [%rows, %width] {
  ^bb0(%r: i64, %c: i64, %flat: i64):
    %id = opkiln.load %ids[%r] : <i64, 1>
    %ok = arith.cmpi ult, %id, %rows : i64
    opkiln.check %ok, 0 stage 1 at %flat
    %v = opkiln.load %a[%id, %c] if %ok : <f32, 2>
    opkiln.store %v, %out[%r, %c] : <f32, 2>
  }
}

// CHECK-LABEL: @rows_in_order
// CHECK-NOT: opkiln.prefetch
opkiln.operator @rows_in_order {
^bb0(%n: i64, %a: !opkiln.tensor<f32, 2>, %out: !opkiln.tensor<f32, 2>):
  opkiln.map [%n, %n] {
  ^bb0(%r: i64, %c: i64, %flat: i64):
    %v = opkiln.load %a[%r, %c] : <f32, 2>
    opkiln.store %v, %out[%r, %c] : <f32, 2>
  }
}

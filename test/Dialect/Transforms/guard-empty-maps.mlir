// RUN: opkiln-opt %s --guard-empty-maps --canonicalize | FileCheck %s

// CHECK-LABEL: @check_on_rows_alone
// CHECK: ^bb0(%[[ROWS:.*]]: i64, %[[WIDTH:.*]]: i64, %[[IDS:.*]]: !opkiln.tensor<i64, 1>,
// CHECK: %[[TOTAL:.*]] = arith.muli
// CHECK: %[[EMPTY:.*]] = arith.cmpi eq, %[[TOTAL]]
// CHECK: %[[SOME:.*]] = arith.maxsi %[[ROWS]]
// CHECK: %[[VISITED:.*]] = arith.select %[[EMPTY]], %[[SOME]], %c0_i64
// CHECK: %[[ONE:.*]] = arith.extui %[[EMPTY]]
// CHECK: opkiln.map [%[[VISITED]], %[[ONE]]] attributes {cold}
// CHECK: arith.cmpi ne, %[[ROWS]], %c0_i64
// CHECK: opkiln.load %[[IDS]]
// CHECK-NOT: opkiln.{{load|store}}
// CHECK: opkiln.check
// CHECK-NOT: opkiln.{{load|store}}
// CHECK: opkiln.map [%[[ROWS]], %[[WIDTH]]] {
opkiln.operator @check_on_rows_alone {
^bb0(%rows: i64, %width: i64, %ids: !opkiln.tensor<i64, 1>, %a: !opkiln.tensor<f32, 2>, %out: !opkiln.tensor<f32, 2>):
  opkiln.map [%rows, %width] {
  ^bb0(%r: i64, %c: i64, %flat: i64):
    %id = opkiln.load %ids[%r] : <i64, 1>
    %ok = arith.cmpi ult, %id, %rows : i64
    opkiln.check %ok, 0 stage 1 at %flat (%id : i64)
    %v = opkiln.load %a[%id, %c] if %ok : <f32, 2>
    opkiln.store %v, %out[%r, %c] : <f32, 2>
  }
}

// CHECK-LABEL: @no_values_left_unvisited
// CHECK-NOT: cold
opkiln.operator @no_values_left_unvisited {
^bb0(%n: i64, %x: !opkiln.tensor<i1, 2>):
  opkiln.map [%n, %n] {
  ^bb0(%r: i64, %c: i64, %flat: i64):
    %ok = opkiln.load %x[%r, %c] : <i1, 2>
    opkiln.check %ok, 0 stage 1 at %flat
    %small = arith.cmpi ult, %r, %n : i64
    opkiln.check %small, 1 stage 1 at %flat
  }
}

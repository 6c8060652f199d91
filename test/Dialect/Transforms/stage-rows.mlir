// RUN: opkiln-opt %s --tile-maps --hoist-uniform --stage-rows=lanes=4 --canonicalize | FileCheck %s --implicit-check-not=row_batch

// CHECK-LABEL: @gathered_rows
// CHECK: %[[STAGED:.*]] = opkiln.scratch 256 {per_thread} : <i64, 1>
// CHECK: opkiln.parallel %[[ROWS:.*]] attributes {lanes = 4 : i32}
// CHECK: opkiln.load %arg2
// CHECK: opkiln.check
// CHECK: opkiln.store %{{.*}}, %[[STAGED]]
// CHECK: scf.for %[[ROW:.*]] = %{{.*}} to %[[ROWS]]
// CHECK-NOT: opkiln.check
// CHECK: %[[ID:.*]] = opkiln.load %[[STAGED]][%[[ROW]]]
// CHECK: opkiln.parallel
// CHECK: opkiln.load %arg3[%[[ID]],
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

// CHECK-LABEL: @nothing_to_set_up
// CHECK-NOT: opkiln.scratch
opkiln.operator @nothing_to_set_up {
^bb0(%n: i64, %out: !opkiln.tensor<i64, 2>):
  opkiln.map [%n, %n] {
  ^bb0(%r: i64, %c: i64, %flat: i64):
    opkiln.store %flat, %out[%r, %c] : <i64, 2>
  }
}

// RUN: opkiln-opt %s --plan-workspace --canonicalize | FileCheck %s --implicit-check-not=opkiln.temporary

// `first` and `second` are live together, and `third` takes the place of `first`.
// CHECK-LABEL: @temporaries_share_bytes
// CHECK-DAG: %[[ZERO:.*]] = arith.constant 0 : i64
// CHECK-DAG: %[[AFTER_FIRST:.*]] = arith.constant 832 : i64
// CHECK-DAG: %[[END:.*]] = arith.constant 1280 : i64
// CHECK-DAG: opkiln.slice %[[ZERO]][%{{.*}}] : <i8, 1>
// CHECK-DAG: opkiln.slice %[[ZERO]][%{{.*}}] : <i64, 1>
// CHECK-DAG: opkiln.slice %[[AFTER_FIRST]][%{{.*}}] : <i32, 1>
// CHECK: opkiln.reserve %[[END]]
// CHECK-COUNT-2: opkiln.map
opkiln.operator @temporaries_share_bytes {
  %n = arith.constant 100 : i64
  %first = opkiln.temporary [%n] : <i8, 1>
  %second = opkiln.temporary [%n] : <i32, 1>
  opkiln.map [%n] {
  ^bb0(%i: i64, %flat: i64):
    %v = opkiln.load %first[%i] : <i8, 1>
    %w = arith.extsi %v : i8 to i32
    opkiln.store %w, %second[%i] : <i32, 1>
  }
  %third = opkiln.temporary [%n] : <i64, 1>
  opkiln.map [%n] {
  ^bb0(%i: i64, %flat: i64):
    %v = opkiln.load %second[%i] : <i32, 1>
    %w = arith.extsi %v : i32 to i64
    opkiln.store %w, %third[%i] : <i64, 1>
  }
}

// 2^32 * 2^32 bytes would wrap to 0.
// CHECK-LABEL: @sizes_saturate
// CHECK: %[[HUGE:.*]] = arith.constant 72057594037927936 : i64
// CHECK: opkiln.reserve %[[HUGE]]
opkiln.operator @sizes_saturate {
  %n = arith.constant 4294967296 : i64
  %t = opkiln.temporary [%n, %n] : <i8, 2>
}

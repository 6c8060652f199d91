// RUN: opkiln-opt %s --tile-maps=lanes=16 --canonicalize | FileCheck %s --check-prefixes=CHECK,CPU --implicit-check-not=opkiln.map
// RUN: opkiln-opt %s --tile-maps=gpu --canonicalize | FileCheck %s --check-prefixes=CHECK,GPU --implicit-check-not=opkiln.map

// CHECK-LABEL: @one_dimension
// CHECK: opkiln.kernel
// CPU-NOT: scf.while
// CPU: opkiln.parallel %{{.*}} attributes {lanes = 16 : i32}
// GPU: opkiln.parallel %{{[0-9]*}} {
// GPU: opkiln.parallel %{{.*}} attributes {lanes = 2 : i32}
// CHECK: opkiln.store
// CHECK-NOT: opkiln.kernel
opkiln.operator @one_dimension {
^bb0(%n: i64, %out: !opkiln.tensor<i64, 1>):
  opkiln.map [%n] attributes {groups = array<i32: 0>} {
  ^bb0(%i: i64, %flat: i64):
    opkiln.store %flat, %out[%i] : <i64, 1>
  }
}

// CHECK-LABEL: @last_group_may_be_empty
// CHECK-DAG: %[[ZERO:.*]] = arith.constant 0 : i64
// CHECK: opkiln.kernel
// CPU: scf.while
// CPU: scf.for
// GPU-NOT: arith.divui
// GPU: arith.mului_extended
// GPU: lanes = 4
// CHECK: opkiln.store
// CHECK: opkiln.kernel
// CHECK: opkiln.store %{{.*}}, %{{.*}}[%{{.*}}, %[[ZERO]]]
opkiln.operator @last_group_may_be_empty {
^bb0(%rows: i64, %width: i64, %out: !opkiln.tensor<i32, 2>):
  opkiln.map [%rows, %width] attributes {groups = array<i32: 1>} {
  ^bb0(%r: i64, %c: i64, %flat: i64):
    %v = arith.trunci %flat : i64 to i32
    opkiln.store %v, %out[%r, %c] : <i32, 2>
  }
}

// CHECK-LABEL: @cold_maps_stay_scalar
// CHECK: opkiln.kernel %{{.*}} attributes {cold}
// CHECK-NOT: lanes
// CHECK: scf.for
opkiln.operator @cold_maps_stay_scalar {
^bb0(%n: i64, %out: !opkiln.tensor<i64, 1>):
  opkiln.map [%n] attributes {cold} {
  ^bb0(%i: i64, %flat: i64):
    opkiln.store %flat, %out[%i] : <i64, 1>
  }
}

// CHECK-LABEL: @short_rows_that_draw
// CPU: %[[SHORT:.*]] = arith.cmpi slt, %arg1, %c32_i64
// CPU: arith.select %[[SHORT]]
// CPU: opkiln.kernel
// CPU-NOT: scf.while
// CPU: opkiln.parallel
// CPU: %[[PACKED:.*]] = opkiln.is_contiguous
// CPU: scf.if %[[PACKED]]
// CPU-NEXT: opkiln.store %{{.*}}[%c0_i64, %{{.*}}]
// CHECK: opkiln.kernel
// CHECK-NOT: opkiln.{{kernel|is_contiguous}}
opkiln.operator @short_rows_that_draw {
^bb0(%rows: i64, %width: i64, %out: !opkiln.tensor<i32, 2>):
  %first = arith.constant 0 : i32
  opkiln.map [%rows, %width] {
  ^bb0(%r: i64, %c: i64, %flat: i64):
    %v = opkiln.draw %rows, %rows, %flat, %first : i32 {
    ^bb0(%a: i32, %b: i32, %x: i32, %y: i32):
      opkiln.yield %a : i32
    }
    opkiln.store %v, %out[%r, %c] : <i32, 2>
  }
}

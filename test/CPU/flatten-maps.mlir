// RUN: opkiln-opt %s --flatten-maps --cse | FileCheck %s
// RUN: opkiln-opt %s --flatten-maps --tile-maps --split-dense-loops --vectorize --lower-accesses | FileCheck %s --check-prefix=STREAM

// STREAM: llvm.store {{.*}} {alignment = 16 : i64, nontemporal}
// STREAM: llvm.fence seq_cst
// STREAM-NOT: nontemporal
// STREAM: @fill_in_any_order

// CHECK-LABEL: @fill
// CHECK: %[[PACKED:.*]] = opkiln.is_contiguous %arg2[%arg0, %arg1]
// CHECK: opkiln.data %arg2
// CHECK: opkiln.map
// CHECK: opkiln.store {{.*}} {streams}
// CHECK: %[[COUNT:.*]] = arith.select %[[PACKED]], %{{.*}}, %[[ZERO:[^ ]*]] :
// CHECK: %[[ROWS:.*]] = arith.select %[[PACKED]], %[[ZERO]], %
// CHECK: opkiln.map [%[[COUNT]]] attributes {commits}
// CHECK-NEXT: ^bb0(%[[INDEX:.*]]: i64, %[[FLAT:.*]]: i64)
// CHECK-NEXT: opkiln.store %[[FLAT]], %arg2[%[[ZERO]], %[[INDEX]]]
// CHECK: opkiln.map [%[[ROWS]], %arg1]
opkiln.operator @fill {
^bb0(%rows: i64, %width: i64, %out: !opkiln.tensor<i64, 2>):
  opkiln.map [%rows, %width] attributes {commits} {
  ^bb0(%r: i64, %c: i64, %flat: i64):
    opkiln.store %flat, %out[%r, %c] : <i64, 2>
  }
}

// CHECK-LABEL: @fill_in_any_order
// CHECK: opkiln.is_dense %arg2 {along = 0 : i32}
// CHECK: %[[STRIDE:.*]] = opkiln.stride %arg2 along 1
// CHECK: arith.cmpi eq, %[[STRIDE]],
// CHECK: opkiln.map
// CHECK-NEXT: ^bb0(%[[INDEX:.*]]: i64, %{{.*}}: i64)
// CHECK-NEXT: opkiln.store %arg0, %arg2[%[[INDEX]], %c0_i64]
opkiln.operator @fill_in_any_order {
^bb0(%rows: i64, %width: i64, %out: !opkiln.tensor<i64, 2>):
  opkiln.map [%rows, %width] {
  ^bb0(%r: i64, %c: i64, %flat: i64):
    opkiln.store %rows, %out[%r, %c] : <i64, 2>
  }
}

// CHECK-LABEL: @index_as_value
// CHECK-NOT: is_contiguous
opkiln.operator @index_as_value {
^bb0(%n: i64, %out: !opkiln.tensor<i64, 2>):
  opkiln.map [%n, %n] {
  ^bb0(%r: i64, %c: i64, %flat: i64):
    opkiln.store %r, %out[%r, %c] : <i64, 2>
  }
}

// CHECK-LABEL: @transpose
// CHECK-NOT: is_contiguous
opkiln.operator @transpose {
^bb0(%n: i64, %x: !opkiln.tensor<i64, 2>, %out: !opkiln.tensor<i64, 2>):
  opkiln.map [%n, %n] {
  ^bb0(%r: i64, %c: i64, %flat: i64):
    %v = opkiln.load %x[%c, %r] : <i64, 2>
    opkiln.store %v, %out[%r, %c] : <i64, 2>
  }
}

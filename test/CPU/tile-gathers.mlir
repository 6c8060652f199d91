// RUN: opkiln-opt %s --tile-gathers --cse | FileCheck %s
// RUN: opkiln-opt %s --tile-gathers --tile-maps --split-dense-loops --vectorize --lower-accesses | FileCheck %s --check-prefix=LOWERED

// Each size of row has one function, which all kernels share.
// LOWERED-DAG: llvm.func internal @copy_packed4_
// LOWERED-DAG: llvm.func internal @copy_halves64_
// LOWERED-DAG: llvm.func internal @copy_long64_
// LOWERED-DAG: llvm.store {{.*}} {alignment = 16 : i64, nontemporal}
// LOWERED-DAG: llvm.fence seq_cst
// LOWERED-DAG: llvm.intr.prefetch
// LOWERED: opkiln.operator @layers_of_rows
// LOWERED: llvm.call @copy_rows_

// The picks are checked once for a tile's layers, and a failure skips the copy.
// CHECK-LABEL: @layers_of_rows
// CHECK: opkiln.stride %arg4 along 2
// CHECK: opkiln.stride %arg5 along 2
// CHECK: %[[LEFT:.*]] = arith.select %{{.*}}, %c0_i64, %arg0
// CHECK: opkiln.kernel
// CHECK: %[[OFFSETS:.*]] = opkiln.scratch 2048
// CHECK: %[[FAILURES:.*]] = opkiln.scratch 1
// CHECK: opkiln.prefetch %arg3
// CHECK: opkiln.parallel
// CHECK: opkiln.load %arg3
// CHECK: opkiln.check
// CHECK: opkiln.enqueue %[[FAILURES]]
// CHECK-NOT: opkiln.stride %arg4 along 0
// CHECK: opkiln.store %{{.*}}, %[[OFFSETS]]
// CHECK: opkiln.load %[[FAILURES]]
// CHECK: scf.if
// CHECK: opkiln.copy_rows [%{{.*}}, %{{.*}}, %arg2] of %{{.*}} from %arg4[%{{.*}}, %{{.*}}, %[[OFFSETS]]] to %arg5
// CHECK: opkiln.map [%[[LEFT]], %arg1, %arg2]
opkiln.operator @layers_of_rows {
^bb0(%layers: i64, %n: i64, %width: i64, %ids: !opkiln.tensor<i64, 1>, %a: !opkiln.tensor<f32, 3>, %out: !opkiln.tensor<f32, 3>):
  opkiln.map [%layers, %n, %width] {
  ^bb0(%k: i64, %r: i64, %c: i64, %flat: i64):
    %id = opkiln.load %ids[%r] : <i64, 1>
    %ok = arith.cmpi ult, %id, %n : i64
    opkiln.check %ok, 0 stage 1 at %flat
    %v = opkiln.load %a[%k, %id, %c] if %ok : <f32, 3>
    opkiln.store %v, %out[%k, %r, %c] : <f32, 3>
  }
}

// The kernel applies only to rows of one.
// CHECK-LABEL: @a_pick_for_each_element
// CHECK: arith.cmpi eq, %arg1, %c1_i64
// CHECK: opkiln.copy_rows [%{{.*}}, %{{.*}}, %c1_i64]
opkiln.operator @a_pick_for_each_element {
^bb0(%n: i64, %width: i64, %ids: !opkiln.tensor<i64, 2>, %a: !opkiln.tensor<f32, 2>, %out: !opkiln.tensor<f32, 2>):
  opkiln.map [%n, %width] {
  ^bb0(%r: i64, %c: i64, %flat: i64):
    %id = opkiln.load %ids[%r, %c] : <i64, 2>
    %v = opkiln.load %a[%id, %c] : <f32, 2>
    opkiln.store %v, %out[%r, %c] : <f32, 2>
  }
}

// CHECK-LABEL: @arithmetic
// CHECK-NOT: opkiln.kernel
opkiln.operator @arithmetic {
^bb0(%n: i64, %ids: !opkiln.tensor<i64, 1>, %a: !opkiln.tensor<f32, 2>, %out: !opkiln.tensor<f32, 2>):
  opkiln.map [%n, %n] {
  ^bb0(%r: i64, %c: i64, %flat: i64):
    %id = opkiln.load %ids[%r] : <i64, 1>
    %v = opkiln.load %a[%id, %c] : <f32, 2>
    %square = arith.mulf %v, %v : f32
    opkiln.store %square, %out[%r, %c] : <f32, 2>
  }
}

// CHECK-LABEL: @conversion
// CHECK-NOT: opkiln.kernel
opkiln.operator @conversion {
^bb0(%n: i64, %ids: !opkiln.tensor<i64, 1>, %a: !opkiln.tensor<f32, 2, [float16, float32]>, %out: !opkiln.tensor<f32, 2>):
  opkiln.map [%n, %n] {
  ^bb0(%r: i64, %c: i64, %flat: i64):
    %id = opkiln.load %ids[%r] : <i64, 1>
    %v = opkiln.load %a[%id, %c] : <f32, 2, [float16, float32]>
    opkiln.store %v, %out[%r, %c] : <f32, 2>
  }
}

// CHECK-LABEL: @pick_by_position
// CHECK-NOT: opkiln.kernel
opkiln.operator @pick_by_position {
^bb0(%n: i64, %ids: !opkiln.tensor<i64, 1>, %a: !opkiln.tensor<f32, 2>, %out: !opkiln.tensor<f32, 2>):
  opkiln.map [%n, %n] {
  ^bb0(%r: i64, %c: i64, %flat: i64):
    %id = opkiln.load %ids[%flat] : <i64, 1>
    %v = opkiln.load %a[%id, %r] : <f32, 2>
    opkiln.store %v, %out[%r, %c] : <f32, 2>
  }
}

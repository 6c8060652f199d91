// RUN: opkiln-opt %s --split-dense-loops | FileCheck %s --check-prefixes=CHECK,CPU
// RUN: opkiln-opt %s --split-dense-loops=gpu | FileCheck %s --check-prefixes=CHECK,GPU

// CHECK-LABEL: @copy_and_gather
// CPU: opkiln.is_dense %arg1 {along = 0 : i32} :
// GPU: opkiln.is_dense %arg1 {along = 0 : i32, multiple = 4 : i32} :
// CHECK: opkiln.is_dense %arg2 :
// The output starts at any index, so a GPU cannot count on its alignment.
// CHECK: opkiln.is_dense %arg3 {along = 0 : i32} :
// CPU: %[[WHOLE:.*]] = arith.select
// CPU: opkiln.parallel %[[WHOLE]] attributes {dense, lanes = 4 : i32}
// CPU: scf.for %{{.*}} = %[[WHOLE]] to
// GPU: scf.if
// GPU: opkiln.parallel %c4_i64{{.*}} attributes {dense, lanes = 4 : i32}
// GPU: else
// GPU: scf.for
opkiln.operator @copy_and_gather {
^bb0(%n: i64, %ids: !opkiln.tensor<i64, 1>, %a: !opkiln.tensor<f32, 1>, %out: !opkiln.tensor<f32, 1>):
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    opkiln.parallel %n attributes {lanes = 4 : i32} {
    ^bb0(%j: i64):
      %id = opkiln.load %ids[%j] : <i64, 1>
      %v = opkiln.load %a[%id] : <f32, 1>
      %to = arith.addi %tile, %j : i64
      opkiln.store %v, %out[%to] : <f32, 1>
    }
  }
}

// CHECK-LABEL: @fill
// CPU: opkiln.parallel %[[WHOLE:.*]] attributes {dense, lanes = 4 : i32}
// CPU: scf.for %{{.*}} = %[[WHOLE]] to %[[DONE:[^ ]*]] step
// CPU-NEXT: opkiln.store {{.*}} {known_dense}
// CPU: %[[REST:.*]] = arith.subi %{{.*}}, %[[DONE]]
// CPU: opkiln.parallel %[[REST]] attributes {lanes = 4 : i32}
opkiln.operator @fill {
^bb0(%n: i64, %out: !opkiln.tensor<i64, 1>):
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    opkiln.parallel %n attributes {lanes = 4 : i32} {
    ^bb0(%j: i64):
      opkiln.store %j, %out[%j] : <i64, 1>
    }
  }
}

// Only the last loop keeps a guard that all iterations share.
// CHECK-LABEL: @steady_guard
// CPU: opkiln.parallel %{{.*}} attributes {dense, lanes = 4 : i32}
// CPU: opkiln.store %{{.*}}] : <i64, 1>
// CPU: scf.for
// CPU: opkiln.store %{{.*}}] {known_dense}
// CPU: opkiln.parallel
// CPU: opkiln.store %{{.*}}] if %
opkiln.operator @steady_guard {
^bb0(%n: i64, %most: i64, %out: !opkiln.tensor<i64, 1>):
  %ok = arith.cmpi ult, %n, %most : i64
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    opkiln.parallel %n attributes {lanes = 4 : i32} {
    ^bb0(%j: i64):
      opkiln.store %j, %out[%j] if %ok : <i64, 1>
    }
  }
}

// CHECK-LABEL: @scalar_loop
// CPU: opkiln.is_dense %arg1 :
// CPU: scf.if
// CPU: opkiln.store {{.*}} {known_dense, known_dtype = 8 : i32}
// CPU: else
// CHECK: opkiln.store %{{.*}}] : <f32
opkiln.operator @scalar_loop {
^bb0(%n: i64, %out: !opkiln.tensor<f32, 1, [float16, float32]>):
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    %one = arith.constant 1 : i64
    %x = arith.constant 2.0 : f32
    scf.for %j = %tile to %n step %one : i64 {
      opkiln.store %x, %out[%j] : <f32, 1, [float16, float32]>
    }
  }
}

// CHECK-LABEL: @short_bodies_know_their_dtype
// CPU: opkiln.parallel %{{.*}} attributes {dense, lanes = 8 : i32}
// CPU-COUNT-3: {known_dtype = 6 : i32}
// CPU: opkiln.parallel %{{.*}} attributes {dense, lanes = 8 : i32}
// CPU-COUNT-3: {known_dtype = 8 : i32}
// CPU: opkiln.parallel %{{.*}} attributes {dense, lanes = 8 : i32}
// CHECK-NOT: known_dtype
opkiln.operator @short_bodies_know_their_dtype {
^bb0(%n: i64, %x: !opkiln.tensor<f32, 1, [float16, float32]>, %out: !opkiln.tensor<f32, 1, [float16, float32]>):
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    opkiln.parallel %n attributes {lanes = 16 : i32} {
    ^bb0(%j: i64):
      %next = arith.addi %j, %tile : i64
      %a = opkiln.load %x[%j] : <f32, 1, [float16, float32]>
      %b = opkiln.load %x[%next] : <f32, 1, [float16, float32]>
      %sum = arith.addf %a, %b : f32
      opkiln.store %sum, %out[%j] : <f32, 1, [float16, float32]>
    }
  }
}

// CHECK-LABEL: @branches_keep_whole_vectors
// CHECK-NOT: lanes = 8
// CPU: opkiln.parallel %{{.*}} attributes {dense, lanes = 16 : i32}
opkiln.operator @branches_keep_whole_vectors {
^bb0(%n: i64, %x: !opkiln.tensor<f32, 1>, %out: !opkiln.tensor<f32, 1>):
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    opkiln.parallel %n attributes {lanes = 16 : i32} {
    ^bb0(%j: i64):
      %next = arith.addi %j, %tile : i64
      %a = opkiln.load %x[%j] : <f32, 1>
      %inside = arith.cmpi slt, %next, %n : i64
      %b = scf.if %inside -> f32 {
        %shifted = opkiln.load %x[%next] : <f32, 1>
        scf.yield %shifted : f32
      } else {
        scf.yield %a : f32
      }
      opkiln.store %b, %out[%j] : <f32, 1>
    }
  }
}

// RUN: opkiln-opt %s | opkiln-opt | FileCheck %s
// RUN: opkiln-opt %s --mlir-print-op-generic | opkiln-opt | FileCheck %s

// CHECK-LABEL: opkiln.operator @tensor_level
// CHECK: !opkiln.tensor<f32, 2, [float16, float32]>
opkiln.operator @tensor_level {
^bb0(%n: i64, %x: !opkiln.tensor<i32, 0>, %out: !opkiln.tensor<f32, 2, [float16, float32]>):
  // CHECK: opkiln.dtype %{{.*}} : <f32, 2, [float16, float32]>
  %code = opkiln.dtype %out : <f32, 2, [float16, float32]>
  // CHECK: opkiln.data %{{.*}} : <i32, 0>
  %bits = opkiln.data %x : <i32, 0>
  // CHECK: opkiln.map [%{{.*}}, %{{.*}}] attributes {groups = array<i32: 1>}
  opkiln.map [%n, %n] attributes {groups = array<i32: 1>} {
  ^bb0(%i: i64, %j: i64, %flat: i64):
    %ok = arith.cmpi slt, %i, %j : i64
    // CHECK: opkiln.check %{{.*}}, 3 stage 1 at %{{.*}} (%{{.*}} : i64)
    opkiln.check %ok, 3 stage 1 at %flat (%j : i64)
    // CHECK: opkiln.load %{{.*}}[] if %{{.*}} : <i32, 0>
    %attempt = opkiln.load %x[] if %ok : <i32, 0>
    // CHECK: opkiln.rng_state
    %seed, %offset = opkiln.rng_state
    // CHECK: opkiln.position
    %element = opkiln.position %flat
    // CHECK: opkiln.draw %{{.*}}, %{{.*}}, %{{.*}}, %{{.*}} : f32 {
    %drawn = opkiln.draw %seed, %offset, %element, %attempt : f32 {
    ^bb0(%a: i32, %b: i32, %c: i32, %d: i32):
      %value = arith.sitofp %a : i32 to f32
      // CHECK: opkiln.yield %{{.*}} : f32
      opkiln.yield %value : f32
    }
    // CHECK: opkiln.store %{{.*}}, %{{.*}}[%{{.*}}, %{{.*}}] : <f32, 2, [float16, float32]>
    opkiln.store %drawn, %out[%i, %j] : <f32, 2, [float16, float32]>
  }
}

// CHECK-LABEL: opkiln.operator @tile_level
opkiln.operator @tile_level {
^bb0(%n: i64):
  // CHECK: opkiln.temporary [%{{.*}}] : <i64, 1>
  %totals = opkiln.temporary [%n] : <i64, 1>
  // CHECK: opkiln.kernel
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    // CHECK: opkiln.scratch 64 : <i64, 1>
    %part = opkiln.scratch 64 : <i64, 1>
    // CHECK: opkiln.parallel
    opkiln.parallel %n {
    ^bb0(%j: i64):
      opkiln.store %j, %part[%j] : <i64, 1>
    }
    // CHECK: opkiln.reduce addi %{{.*}}, %{{.*}} : <i64, 1>
    %sum = opkiln.reduce addi %part, %n : <i64, 1>
    // CHECK: opkiln.scan %{{.*}}, %{{.*}} : <i64, 1>
    %total = opkiln.scan %part, %sum : <i64, 1>
    opkiln.store %total, %totals[%tile] : <i64, 1>
  }
}

// CHECK-LABEL: opkiln.operator @lowered
opkiln.operator @lowered {
^bb0(%n: i64):
  // CHECK: opkiln.slice %{{.*}}[%{{.*}}] : <i32, 1>
  %t = opkiln.slice %n [%n] : <i32, 1>
  // CHECK: opkiln.reserve
  opkiln.reserve %n
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    // CHECK: opkiln.slot
    %word = opkiln.slot %n
    // CHECK: opkiln.frame : !llvm.ptr
    %frame = opkiln.frame : !llvm.ptr
    // CHECK: opkiln.is_dense %{{.*}} {along = 0 : i32} : <i32, 1>
    %dense = opkiln.is_dense %t {along = 0 : i32} : <i32, 1>
    %attempt = arith.constant 0 : i32
    // CHECK: opkiln.philox
    %w:4 = opkiln.philox %n, %n, %attempt, %attempt : i64, i64, i32, i32 -> i32
    // CHECK: opkiln.store_group %{{.*}}, %{{.*}} : i32, i32 to %{{.*}}[%{{.*}}] : <i32, 1>
    opkiln.store_group %w#0, %w#1 : i32, i32 to %t[%tile] : <i32, 1>
    // CHECK: opkiln.prefetch %{{.*}}[%{{.*}}], %{{.*}} : <i32, 1>
    opkiln.prefetch %t[%tile], %n : <i32, 1>
    // CHECK: %[[STEP:.*]] = opkiln.stride %{{.*}} along 0 : <i32, 1>
    %step = opkiln.stride %t along 0 : <i32, 1>
    %offsets = opkiln.scratch 8 : <i64, 1>
    // CHECK: opkiln.copy_rows [%{{.*}}] of %{{.*}} from %{{.*}}] to %{{.*}}, %[[STEP]]] : <i32, 1>, <i64, 1>, <i32, 1>
    opkiln.copy_rows [%n, %n, %n] of %n from %t[%tile, %n, %offsets] to %t[%tile, %n, %step] : <i32, 1>, <i64, 1>, <i32, 1>
    %mask = arith.constant dense<true> : vector<4xi1>
    // CHECK: opkiln.load_lanes %{{.*}}[%{{.*}} : i64] if %{{.*}} : vector<4xi1> {along = 0 : i32} : <i32, 1> -> vector<4xi32>
    %v = opkiln.load_lanes %t[%tile : i64] if %mask : vector<4xi1> {along = 0 : i32} : <i32, 1> -> vector<4xi32>
    // CHECK: opkiln.store_lanes %{{.*}}, %{{.*}}[%{{.*}} : i64] {along = 0 : i32, dense} : vector<4xi32> -> <i32, 1>
    opkiln.store_lanes %v, %t[%tile : i64] {along = 0 : i32, dense} : vector<4xi32> -> <i32, 1>
  }
}

// CHECK: opkiln.plan @prepare, [@kernel] {num_slots = 99 : i32, pool_slot = 21 : i32, tiles_slots = array<i32: 20>}
opkiln.plan @prepare, [@kernel] {tiles_slots = array<i32: 20>, pool_slot = 21 : i32, num_slots = 99 : i32}

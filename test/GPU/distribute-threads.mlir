// RUN: opkiln-opt %s --distribute-threads --canonicalize | FileCheck %s --implicit-check-not='opkiln.{{parallel|scan|reduce|rank}}'

// CHECK-LABEL: @tile
// CHECK: gpu.thread_id x
// CHECK: %[[THREAD:.*]] = arith.index_castui
// CHECK: scf.for %{{.*}} = %[[THREAD]] to %{{.*}} step %c256_i64
// CHECK: gpu.barrier
// CHECK: opkiln.load
// CHECK-NEXT: gpu.barrier
// CHECK-COUNT-5: gpu.shuffle idx
// CHECK-COUNT-2: gpu.barrier
// CHECK: %[[LEADER:.*]] = arith.cmpi eq, %[[THREAD]], %c0_i64
// CHECK: scf.if %[[LEADER]]
// CHECK-NEXT: opkiln.store
// CHECK-NOT: gpu.barrier
opkiln.operator @tile {
^bb0(%n: i64, %out: !opkiln.tensor<i32, 1>):
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    %part = opkiln.scratch 1024 : <i32, 1>
    opkiln.parallel %n {
    ^bb0(%j: i64):
      %v = arith.trunci %j : i64 to i32
      opkiln.store %v, %part[%j] : <i32, 1>
    }
    %before = opkiln.load %part[%tile] : <i32, 1>
    %total = opkiln.scan %part, %n : <i32, 1>
    %both = arith.addi %before, %total : i32
    opkiln.store %both, %out[%tile] : <i32, 1>
  }
}

// CHECK-LABEL: @collectives
// CHECK: opkiln.scratch 768
// CHECK-NOT: opkiln.scratch 768
// CHECK: gpu.barrier
// CHECK-COUNT-5: gpu.shuffle idx
// CHECK: scf.for
// CHECK-COUNT-2: opkiln.atomic ori
// CHECK-NEXT: gpu.barrier
// CHECK: llvm.intr.ctpop
// CHECK: scf.if
// CHECK-NEXT: opkiln.atomic addi
opkiln.operator @collectives {
^bb0(%n: i64):
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    %digits = opkiln.scratch 1024 : <i32, 1>
    %next = opkiln.scratch 256 : <i32, 1>
    %most = opkiln.reduce maxs %digits, %n : <i32, 1>
    opkiln.rank %digits, %n, %next : <i32, 1>
    opkiln.atomic addi %most, %next[%tile] : <i32, 1>
  }
}

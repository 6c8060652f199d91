// RUN: opkiln-opt %s --specialize-kernels --canonicalize | FileCheck %s --check-prefixes=CHECK,CPU
// RUN: opkiln-opt %s --specialize-kernels=gpu --canonicalize | FileCheck %s --check-prefixes=CHECK,GPU

// CHECK-LABEL: @for_gpus_only
// CPU-NOT: opkiln.kernel
// GPU: opkiln.kernel %arg0
opkiln.operator @for_gpus_only {
^bb0(%n: i64, %out: !opkiln.tensor<i64, 1>):
  %none = arith.constant 0 : i64
  %gpu = opkiln.on_gpu
  %tiles = arith.select %gpu, %n, %none : i64
  opkiln.kernel %tiles {
  ^bb0(%tile: i64):
    opkiln.store %tile, %out[%tile] : <i64, 1>
  }
}

// CHECK-LABEL: @no_lanes
// CPU: scf.for
// GPU: opkiln.parallel
// CHECK: opkiln.atomic
// CPU: scf.for
// GPU: opkiln.parallel
// CHECK: opkiln.scratch 4 {per_thread}
opkiln.operator @no_lanes {
^bb0(%n: i64):
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    %shared = opkiln.scratch 8 : <i64, 1>
    opkiln.parallel %n {
    ^bb0(%j: i64):
      opkiln.atomic addi %j, %shared[%tile] : <i64, 1>
    }
    opkiln.parallel %n {
    ^bb0(%j: i64):
      %own = opkiln.scratch 4 : <i64, 1>
      opkiln.store %j, %own[%tile] : <i64, 1>
    }
  }
}

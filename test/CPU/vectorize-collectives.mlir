// RUN: opkiln-opt %s --vectorize-collectives=lanes=4 | FileCheck %s --implicit-check-not='opkiln.{{reduce|scan|rank}}' --implicit-check-not='opkiln.store_lanes {{.*}} if'

// CHECK-LABEL: @sums
// CHECK: opkiln.scratch 32 {per_thread}
// CHECK: scf.while
// CHECK: } else {
// CHECK-NOT: opkiln.store_lanes
// CHECK-COUNT-3: arith.maxsi {{.*}} : vector<4xi64>
// CHECK: vector.shuffle %{{.*}} [2, 3]
// CHECK-NEXT: arith.maxsi
// CHECK: scf.for {{.*}} -> (vector<4xi64>)
// CHECK: vector.shuffle %{{.*}} [3, 4, 5, 6]
// CHECK: vector.shuffle %{{.*}} [2, 3, 4, 5]
// CHECK: opkiln.store_lanes
// CHECK: vector.shuffle %{{.*}} [3, 3, 3, 3]
// CHECK: scf.for
// CHECK: arith.andi %{{.*}}, %c15_i64
// CHECK-COUNT-2: opkiln.store %
opkiln.operator @sums {
^bb0(%n: i64):
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    %part = opkiln.scratch 64 : <i64, 1>
    %sum = opkiln.reduce maxs %part, %n : <i64, 1>
    %total = opkiln.scan %part, %n : <i64, 1>
    %next = opkiln.scratch 16 : <i64, 1>
    opkiln.rank %part, %n, %next : <i64, 1>
  }
}

// RUN: opkiln-opt %s --vectorize-collectives=lanes=4 | FileCheck %s --implicit-check-not='opkiln.{{reduce|scan}}'

// CHECK-LABEL: @sums
// CHECK: %[[SUMS:.*]] = scf.for {{.*}} -> (vector<4xi64>)
// CHECK: vector.reduction <add>, %[[SUMS]]
// CHECK: scf.for {{.*}} -> (i64)
// CHECK: vector.shuffle %{{.*}} [3, 4, 5, 6]
// CHECK: vector.shuffle %{{.*}} [2, 3, 4, 5]
// CHECK: opkiln.store_lanes
// CHECK: vector.extract %{{.*}}[3]
opkiln.operator @sums {
^bb0(%n: i64):
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    %part = opkiln.scratch 64 : <i64, 1>
    %sum = opkiln.reduce %part, %n : <i64, 1>
    %total = opkiln.scan %part, %n : <i64, 1>
  }
}

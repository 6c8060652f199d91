// RUN: opkiln-opt %s --vectorize --canonicalize | FileCheck %s --implicit-check-not=opkiln.parallel

// CHECK-LABEL: @accesses
// CHECK: scf.for %[[FIRST:.*]] = %{{.*}} step %c8_i64
// CHECK: %[[MASK:.*]] = arith.cmpi {{.*}} : vector<8xi32>
// CHECK: %[[ROW:.*]] = opkiln.load %
// CHECK: %[[IDS:.*]] = opkiln.load_lanes %{{.*}}[%[[FIRST]] : i64] if %[[MASK]] : vector<8xi1> {along = 0 : i32}
// CHECK: opkiln.load_lanes %{{.*}}[%[[ROW]], %[[IDS]] : i64, vector<8xi64>] if %[[MASK]] : vector<8xi1> :
// CHECK: opkiln.store_lanes %{{.*}}[%[[ROW]], %[[FIRST]] : i64, i64] if %[[MASK]] : vector<8xi1> {along = 1 : i32}
opkiln.operator @accesses {
^bb0(%n: i64, %ids: !opkiln.tensor<i64, 1>, %a: !opkiln.tensor<f32, 2>, %out: !opkiln.tensor<f32, 2>):
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    opkiln.parallel %n attributes {lanes = 8 : i32} {
    ^bb0(%j: i64):
      %row = opkiln.load %ids[%tile] : <i64, 1>
      %id = opkiln.load %ids[%j] : <i64, 1>
      %v = opkiln.load %a[%row, %id] : <f32, 2>
      opkiln.store %v, %out[%row, %j] : <f32, 2>
    }
  }
}

// CHECK-LABEL: @last_vector_of_an_array_is_blended
// CHECK: %[[MASK:.*]] = arith.cmpi {{.*}} : vector<8xi32>
// CHECK: %[[NEW:.*]] = opkiln.load_lanes %{{.*}} if %[[MASK]]
// CHECK: %[[OLD:.*]] = opkiln.load_lanes %[[ARRAY:.*]][%{{.*}} : i64] {along
// CHECK: %[[BOTH:.*]] = arith.select %[[MASK]], %[[NEW]], %[[OLD]]
// CHECK: opkiln.store_lanes %[[BOTH]], %[[ARRAY]][%{{.*}} : i64] {along
opkiln.operator @last_vector_of_an_array_is_blended {
^bb0(%n: i64, %a: !opkiln.tensor<f32, 1>):
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    %part = opkiln.scratch 64 : <f32, 1>
    opkiln.parallel %n attributes {lanes = 8 : i32} {
    ^bb0(%j: i64):
      %v = opkiln.load %a[%j] : <f32, 1>
      opkiln.store %v, %part[%j] : <f32, 1>
    }
  }
}

// CHECK-LABEL: @branches
// CHECK: scf.if %{{.*}} {
// CHECK: %[[TAKEN:.*]] = arith.cmpi slt, {{.*}} : vector<4xi64>
// CHECK: vector.bitcast %[[TAKEN]] : vector<4xi1> to vector<1xi4>
// CHECK: scf.if
// CHECK: opkiln.store_lanes %{{.*}} if %[[TAKEN]]
opkiln.operator @branches {
^bb0(%n: i64, %out: !opkiln.tensor<i64, 1>):
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    opkiln.parallel %n attributes {dense, lanes = 4 : i32} {
    ^bb0(%j: i64):
      %uniform = arith.cmpi sgt, %tile, %n : i64
      scf.if %uniform {
        %varying = arith.cmpi slt, %j, %tile : i64
        scf.if %varying {
          opkiln.store %j, %out[%j] : <i64, 1>
        }
      }
    }
  }
}

// The count of trips is one scalar inside the loop, and a vector after it.
// CHECK-LABEL: @masked_while
// CHECK: scf.while {{.*}} : (i64, vector<4xi64>, vector<4xi1>)
// CHECK: arith.select %[[ACTIVE:[a-z0-9]*]], %{{.*}}, %{{.*}} : vector<4xi1>, vector<4xi64>
// CHECK: %[[REMAINING:.*]] = arith.andi %[[ACTIVE]]
// CHECK: vector.bitcast %[[REMAINING]]
// CHECK: scf.condition
// CHECK: arith.addi %{{.*}}, %c1_i64 : i64
opkiln.operator @masked_while {
^bb0(%n: i64, %out: !opkiln.tensor<i64, 1>):
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    opkiln.parallel %n attributes {dense, lanes = 4 : i32} {
    ^bb0(%j: i64):
      %total = scf.while (%trips = %zero) : (i64) -> i64 {
        %more = arith.cmpi slt, %trips, %j : i64
        scf.condition(%more) %trips : i64
      } do {
      ^bb0(%trips: i64):
        %next = arith.addi %trips, %one : i64
        scf.yield %next : i64
      }
      opkiln.store %total, %out[%j] : <i64, 1>
    }
  }
}

// CHECK-LABEL: @lowest_lane_fails
// CHECK: scf.for %[[FIRST:.*]] = %
// CHECK: scf.if
// CHECK: %[[LANE:.*]] = math.cttz
// CHECK: %[[POSITION:.*]] = arith.addi %[[FIRST]], %[[LANE]]
// CHECK: opkiln.check %false, 0 stage 1 at %[[POSITION]]
opkiln.operator @lowest_lane_fails {
^bb0(%n: i64, %x: !opkiln.tensor<i1, 1>):
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    opkiln.parallel %n attributes {dense, lanes = 4 : i32} {
    ^bb0(%j: i64):
      %ok = opkiln.load %x[%j] : <i1, 1>
      opkiln.check %ok, 0 stage 1 at %j
    }
  }
}

// CHECK-LABEL: @groups_interleave
// CHECK: vector.interleave %{{.*}} : vector<4xi64> -> vector<8xi64>
// CHECK: opkiln.store_lanes %{{.*}} : vector<8xi64>
opkiln.operator @groups_interleave {
^bb0(%n: i64):
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    %pairs = opkiln.scratch 64 : <i64, 1>
    opkiln.parallel %n attributes {dense, lanes = 4 : i32} {
    ^bb0(%j: i64):
      opkiln.store_group %j, %tile : i64, i64 to %pairs[%j] : <i64, 1>
    }
  }
}

// CHECK-LABEL: @a_rare_branch_is_unlikely
// CHECK-NOT: opkiln.rarely
// CHECK: %[[ANY:.*]] = llvm.intr.expect %{{.*}}, %false
// CHECK-NEXT: scf.if %[[ANY]]
opkiln.operator @a_rare_branch_is_unlikely {
^bb0(%n: i64, %out: !opkiln.tensor<i64, 1>):
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    opkiln.parallel %n attributes {lanes = 8 : i32} {
    ^bb0(%j: i64):
      %late = arith.cmpi sgt, %j, %tile : i64
      %seldom = opkiln.rarely %late
      scf.if %seldom {
        opkiln.store %j, %out[%j] : <i64, 1>
      }
    }
  }
}

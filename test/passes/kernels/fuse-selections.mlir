// RUN: sluice-opt %s --split-input-file --sluice-lower-to-stream --sluice-place-extents \
// RUN:   --sluice-inline-producers --sluice-merge-nests --sluice-fuse-selections | FileCheck %s

// CHECK-LABEL: @a_bound_on_the_left_turns_the_relation_round
// CHECK-NOT: stream.for_each
// CHECK: stream.call "nonzero_compare" on 0 reads(%arg0, %arg2 : {{.*}}, %c4) scratch
func.func @a_bound_on_the_left_turns_the_relation_round(%x: tensor<?xf32>, %bound: f32)
    -> tensor<?x1xi64> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : tensor<?xf32>
  %bounds = tensor.splat %bound[%n] : tensor<?xf32>
  %mask = arith.cmpf olt, %bounds, %x : tensor<?xf32>
  %0 = graph.nonzero %mask : tensor<?xi1> -> tensor<?x1xi64>
  return %0 : tensor<?x1xi64>
}

// -----

// CHECK-LABEL: @points_of_numbers_take_one_call
// CHECK-NOT: stream.for_each
// CHECK: stream.call "nonzero_compare"
// CHECK-NOT: stream.for_each
func.func @points_of_numbers_take_one_call(%x: tensor<?x7x3xi32>) -> tensor<?x3xi64> {
  %0 = graph.nonzero %x : tensor<?x7x3xi32> -> tensor<?x3xi64>
  return %0 : tensor<?x3xi64>
}

// -----

// CHECK-LABEL: @a_mask_that_is_needed_anyway_stays
// CHECK: stream.call "nonzero" on
func.func @a_mask_that_is_needed_anyway_stays(%x: tensor<9xi64>) -> (tensor<?x1xi64>, tensor<9xi1>) {
  %bounds = arith.constant dense<3> : tensor<9xi64>
  %mask = arith.cmpi slt, %x, %bounds : tensor<9xi64>
  %0 = graph.nonzero %mask : tensor<9xi1> -> tensor<?x1xi64>
  return %0, %mask : tensor<?x1xi64>, tensor<9xi1>
}

// -----

// CHECK-LABEL: @other_predicates_stay
// CHECK-COUNT-2: stream.call "nonzero" on
func.func @other_predicates_stay(%x: tensor<9xi64>, %y: tensor<8xf32>, %z: tensor<8xf32>)
    -> (tensor<?x1xi64>, tensor<?x1xi64>) {
  %bounds = arith.constant dense<3> : tensor<9xi64>
  %unsigned = arith.cmpi ult, %x, %bounds : tensor<9xi64>
  %0 = graph.nonzero %unsigned : tensor<9xi1> -> tensor<?x1xi64>
  %pairwise = arith.cmpf olt, %y, %z : tensor<8xf32>
  %1 = graph.nonzero %pairwise : tensor<8xi1> -> tensor<?x1xi64>
  return %0, %1 : tensor<?x1xi64>, tensor<?x1xi64>
}

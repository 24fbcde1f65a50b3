// RUN: sluice-opt %s --split-input-file --sluice-lower-to-stream | FileCheck %s

// CHECK-LABEL: @a_take_bounds_the_ids
// CHECK: stream.call "unique_indices"
func.func @a_take_bounds_the_ids(%x: tensor<?xf32>, %ids: tensor<?xi64>) -> tensor<?xf32> {
  %0 = graph.unique %ids : tensor<?xi64> -> tensor<?xi64>
  %1 = graph.take %x[%0] : tensor<?xf32>, tensor<?xi64> -> tensor<?xf32>
  return %1 : tensor<?xf32>
}

// -----

// CHECK-LABEL: @a_take_that_wraps_accepts_any_id
// CHECK: stream.call "unique" on
func.func @a_take_that_wraps_accepts_any_id(%x: tensor<?xf32>, %ids: tensor<?xi64>)
    -> tensor<?xf32> {
  %0 = graph.unique %ids : tensor<?xi64> -> tensor<?xi64>
  %1 = graph.take %x[%0] mode wrap : tensor<?xf32>, tensor<?xi64> -> tensor<?xf32>
  return %1 : tensor<?xf32>
}

// -----

// CHECK-LABEL: @an_earlier_update_must_see_every_id
// CHECK: stream.call "unique" on
func.func @an_earlier_update_must_see_every_id(%x: tensor<?xf32>, %ids: tensor<?xi64>,
                                               %seen: !graph.state<?xi64>) -> tensor<?xf32> {
  %0 = graph.unique %ids : tensor<?xi64> -> tensor<?xi64>
  graph.write %seen, %0 : !graph.state<?xi64>
  %1 = graph.take %x[%0] : tensor<?xf32>, tensor<?xi64> -> tensor<?xf32>
  return %1 : tensor<?xf32>
}

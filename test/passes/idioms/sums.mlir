// RUN: sluice-opt %s --split-input-file --sluice-rewrite-idioms | FileCheck %s

// CHECK-LABEL: @a_lookup_bounds_the_ids
// CHECK-NOT: graph.unique
// CHECK: graph.embedding_grad
// CHECK-NOT: graph.scatter
func.func @a_lookup_bounds_the_ids(%table: tensor<?x8xf32>, %ids: tensor<?xi64>) -> tensor<?x8xf32> {
  %c0 = arith.constant 0 : index
  %x = graph.embedding %table[%ids] : tensor<?x8xf32>, tensor<?xi64> -> tensor<?x8xf32>
  %rows, %slot = graph.unique %ids : tensor<?xi64> -> tensor<?xi64> inverse(tensor<?xi64>)
  %k = tensor.dim %rows, %c0 : tensor<?xi64>
  %zeros = tensor.empty(%k) : tensor<?x8xf32>
  %0 = graph.scatter add %zeros[%slot], %x
      : tensor<?x8xf32>, tensor<?xi64>, tensor<?x8xf32> -> tensor<?x8xf32>
  return %0 : tensor<?x8xf32>
}

// -----

// CHECK-LABEL: @a_lookup_that_clips_bounds_nothing
// CHECK: graph.scatter
func.func @a_lookup_that_clips_bounds_nothing(%w: tensor<?xf32>, %ids: tensor<?xi64>)
    -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %x = graph.take %w[%ids] mode clip : tensor<?xf32>, tensor<?xi64> -> tensor<?xf32>
  %rows, %slot = graph.unique %ids : tensor<?xi64> -> tensor<?xi64> inverse(tensor<?xi64>)
  %k = tensor.dim %rows, %c0 : tensor<?xi64>
  %zeros = tensor.empty(%k) : tensor<?xf32>
  %0 = graph.scatter add %zeros[%slot], %x : tensor<?xf32>, tensor<?xi64>, tensor<?xf32> -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// -----

// CHECK-LABEL: @a_lookup_in_a_branch_bounds_nothing
// CHECK: graph.scatter
func.func @a_lookup_in_a_branch_bounds_nothing(%w: tensor<?xf32>, %ids: tensor<?xi64>, %flag: i1)
    -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %x = scf.if %flag -> tensor<?xf32> {
    %met = graph.take %w[%ids] : tensor<?xf32>, tensor<?xi64> -> tensor<?xf32>
    scf.yield %met : tensor<?xf32>
  } else {
    scf.yield %w : tensor<?xf32>
  }
  %rows, %slot = graph.unique %ids : tensor<?xi64> -> tensor<?xi64> inverse(tensor<?xi64>)
  %k = tensor.dim %rows, %c0 : tensor<?xi64>
  %zeros = tensor.empty(%k) : tensor<?xf32>
  %0 = graph.scatter add %zeros[%slot], %x : tensor<?xf32>, tensor<?xi64>, tensor<?xf32> -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// -----

// CHECK-LABEL: @an_update_needs_the_ids_first
// CHECK: graph.scatter
func.func @an_update_needs_the_ids_first(%w: tensor<?xf32>, %ids: tensor<?xi64>,
                                         %seen: !graph.state<?xi64>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %rows, %slot = graph.unique %ids : tensor<?xi64> -> tensor<?xi64> inverse(tensor<?xi64>)
  graph.write %seen, %rows : !graph.state<?xi64>
  %x = graph.take %w[%ids] : tensor<?xf32>, tensor<?xi64> -> tensor<?xf32>
  %k = tensor.dim %rows, %c0 : tensor<?xi64>
  %zeros = tensor.empty(%k) : tensor<?xf32>
  %0 = graph.scatter add %zeros[%slot], %x : tensor<?xf32>, tensor<?xi64>, tensor<?xf32> -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// -----

// CHECK-LABEL: @the_target_has_other_rows_or_is_not_zero
// CHECK-COUNT-2: graph.scatter
func.func @the_target_has_other_rows_or_is_not_zero(%counts: tensor<4xi64>, %x: tensor<?xf32>)
    -> (tensor<3xf32>, tensor<4xf32>) {
  %numbers = tensor.generate {
  ^bb0(%i: index):
    %word = arith.index_cast %i : index to i64
    tensor.yield %word : i64
  } : tensor<4xi64>
  %row = graph.repeat_interleave %numbers, %counts : tensor<4xi64>, tensor<4xi64> -> tensor<?xi64>
  %fewer = arith.constant dense<0.0> : tensor<3xf32>
  %ones = arith.constant dense<1.0> : tensor<4xf32>
  %0 = graph.scatter add %fewer[%row], %x : tensor<3xf32>, tensor<?xi64>, tensor<?xf32> -> tensor<3xf32>
  %1 = graph.scatter add %ones[%row], %x : tensor<4xf32>, tensor<?xi64>, tensor<?xf32> -> tensor<4xf32>
  return %0, %1 : tensor<3xf32>, tensor<4xf32>
}

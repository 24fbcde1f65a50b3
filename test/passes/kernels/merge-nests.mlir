// RUN: sluice-opt %s --split-input-file --sluice-lower-to-stream --sluice-inline-producers --sluice-merge-nests | FileCheck %s

// CHECK-LABEL: @softmax_is_one_nest_with_no_temporary
// CHECK: stream.alloc
// CHECK-NEXT: stream.for_each [%{{[^,]*}}] in
// CHECK-COUNT-3: scf.parallel
// CHECK-NOT: stream.alloc
// CHECK-NOT: stream.for_each
func.func @softmax_is_one_nest_with_no_temporary(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %0 = linalg.softmax dimension(1) ins(%x : tensor<?x?xf32>) outs(%x : tensor<?x?xf32>)
      -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

// -----

// CHECK-LABEL: @siblings_share_a_load
// CHECK: stream.for_each
// CHECK-NEXT: stream.load
// CHECK-NOT: stream.load
// CHECK-COUNT-2: stream.store
func.func @siblings_share_a_load(%x: tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>) {
  %0 = math.exp %x : tensor<?xf32>
  %1 = math.log %x : tensor<?xf32>
  return %0, %1 : tensor<?xf32>, tensor<?xf32>
}

// -----

// CHECK-LABEL: @a_read_of_another_row_keeps_nests_apart
// CHECK-COUNT-2: stream.for_each
func.func @a_read_of_another_row_keeps_nests_apart(%x: tensor<8x8xf32>)
    -> (tensor<8x8xf32>, tensor<8x8xf32>) {
  %0 = math.exp %x : tensor<8x8xf32>
  %1 = linalg.transpose ins(%0 : tensor<8x8xf32>) outs(%x : tensor<8x8xf32>) permutation = [1, 0]
  return %0, %1 : tensor<8x8xf32>, tensor<8x8xf32>
}

// -----

// CHECK-LABEL: @a_check_stays_ahead_of_an_update
// CHECK: stream.check
// CHECK: stream.call "copy"
// CHECK: stream.for_each
func.func @a_check_stays_ahead_of_an_update(%s: !graph.state<?xi64>, %i: tensor<?xi64>)
    -> (tensor<?xi64>, tensor<?xi64>) {
  %0 = graph.take %i[%i] : tensor<?xi64>, tensor<?xi64> -> tensor<?xi64>
  graph.write %s, %i : !graph.state<?xi64>
  %1 = arith.addi %i, %i : tensor<?xi64>
  return %0, %1 : tensor<?xi64>, tensor<?xi64>
}

// -----

// CHECK-LABEL: @a_scalar_moves_up_past_an_update_to_its_total
// CHECK: scf.parallel
// CHECK-NOT: stream.for_each
// CHECK: math.sqrt
// CHECK: stream.call "copy"
// CHECK-NOT: stream.for_each
func.func @a_scalar_moves_up_past_an_update_to_its_total(%s: !graph.state<64xf32>, %x: tensor<64xf32>)
    -> f32 {
  %zero = tensor.empty() : tensor<f32>
  %0 = linalg.reduce { arith.addf } ins(%x : tensor<64xf32>) outs(%zero : tensor<f32>) dimensions = [0]
  %total = tensor.extract %0[] : tensor<f32>
  %root = math.sqrt %total : f32
  graph.write %s, %x : !graph.state<64xf32>
  return %root : f32
}

// -----

// CHECK-LABEL: @a_check_stays_behind_an_update
// CHECK: stream.call "copy"
// CHECK: stream.check
func.func @a_check_stays_behind_an_update(%s: !graph.state<?xi64>, %i: tensor<?xi64>)
    -> tensor<?xi64> {
  %0 = arith.addi %i, %i : tensor<?xi64>
  graph.write %s, %0 : !graph.state<?xi64>
  %1 = graph.take %i[%0] : tensor<?xi64>, tensor<?xi64> -> tensor<?xi64>
  return %1 : tensor<?xi64>
}

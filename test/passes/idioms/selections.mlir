// RUN: sluice-opt %s --split-input-file --sluice-rewrite-idioms | FileCheck %s

// CHECK-LABEL: @only_columns_in_order_stand_for_the_mask
// CHECK: %[[BY_MASK:.*]] = graph.boolean_mask
// CHECK: %[[SWAPPED:.*]] = linalg.generic
// CHECK: return %[[BY_MASK]], %[[SWAPPED]]
#each = {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
         iterator_types = ["parallel"]}
func.func @only_columns_in_order_stand_for_the_mask(%x: tensor<4x4xf32>, %mask: tensor<4x4xi1>)
    -> (tensor<?xf32>, tensor<?xf32>) {
  %c0 = arith.constant 0 : index
  %where = graph.nonzero %mask : tensor<4x4xi1> -> tensor<?x2xi64>
  %n = tensor.dim %where, %c0 : tensor<?x2xi64>
  %rows = tensor.extract_slice %where[0, 0] [%n, 1] [1, 1] : tensor<?x2xi64> to tensor<?xi64>
  %columns = tensor.extract_slice %where[0, 1] [%n, 1] [1, 1] : tensor<?x2xi64> to tensor<?xi64>
  %out = tensor.empty(%n) : tensor<?xf32>
  %0 = linalg.generic #each ins(%rows, %columns : tensor<?xi64>, tensor<?xi64>) outs(%out : tensor<?xf32>) {
  ^bb0(%row: i64, %column: i64, %unused: f32):
    %i = arith.index_cast %row : i64 to index
    %j = arith.index_cast %column : i64 to index
    %element = tensor.extract %x[%i, %j] : tensor<4x4xf32>
    linalg.yield %element : f32
  } -> tensor<?xf32>
  %1 = linalg.generic #each ins(%rows, %columns : tensor<?xi64>, tensor<?xi64>) outs(%out : tensor<?xf32>) {
  ^bb0(%row: i64, %column: i64, %unused: f32):
    %i = arith.index_cast %row : i64 to index
    %j = arith.index_cast %column : i64 to index
    %element = tensor.extract %x[%j, %i] : tensor<4x4xf32>
    linalg.yield %element : f32
  } -> tensor<?xf32>
  return %0, %1 : tensor<?xf32>, tensor<?xf32>
}

// -----

// CHECK-LABEL: @the_number_of_all_survivors_is_used
// CHECK-NOT: limit
func.func @the_number_of_all_survivors_is_used(%boxes: tensor<?x4xf32>, %overlap: f32)
    -> (tensor<?xi64>, index) {
  %c0 = arith.constant 0 : index
  %c5 = arith.constant 5 : index
  %kept, %count = graph.nms %boxes threshold %overlap : tensor<?x4xf32> -> tensor<?xi64>, tensor<i64>
  %n = tensor.dim %kept, %c0 : tensor<?xi64>
  %k = arith.minsi %n, %c5 : index
  %first = tensor.extract_slice %kept[0] [%k] [1] : tensor<?xi64> to tensor<?xi64>
  return %first, %n : tensor<?xi64>, index
}

// -----

// CHECK-LABEL: @positions_among_the_selected_boxes_are_used
// CHECK-NOT: valid
func.func @positions_among_the_selected_boxes_are_used(
    %boxes: tensor<9x4xf32>, %scores: tensor<9xf32>, %mask: tensor<9xi1>, %overlap: f32)
    -> tensor<?xi64> {
  %best, %order = graph.sort %scores descending : tensor<9xf32> -> tensor<9xf32>, tensor<9xi64>
  %b = graph.boolean_mask %boxes[%mask] : tensor<9x4xf32>, tensor<9xi1> -> tensor<?x4xf32>
  %s = graph.boolean_mask %best[%mask] : tensor<9xf32>, tensor<9xi1> -> tensor<?xf32>
  %kept, %count = graph.nms %b threshold %overlap scores(%s : tensor<?xf32>)
      : tensor<?x4xf32> -> tensor<?xi64>, tensor<i64>
  return %kept : tensor<?xi64>
}

// -----

// CHECK-LABEL: @images_have_thresholds_of_their_own
// CHECK-COUNT-2: graph.nms {{.*}} : tensor<9x4xf32>
func.func @images_have_thresholds_of_their_own(%boxes: tensor<2x9x4xf32>, %low: f32, %high: f32)
    -> (tensor<?xi64>, tensor<?xi64>) {
  %a = tensor.extract_slice %boxes[0, 0, 0] [1, 9, 4] [1, 1, 1] : tensor<2x9x4xf32> to tensor<9x4xf32>
  %b = tensor.extract_slice %boxes[1, 0, 0] [1, 9, 4] [1, 1, 1] : tensor<2x9x4xf32> to tensor<9x4xf32>
  %0:2 = graph.nms %a threshold %low : tensor<9x4xf32> -> tensor<?xi64>, tensor<i64>
  %1:2 = graph.nms %b threshold %high : tensor<9x4xf32> -> tensor<?xi64>, tensor<i64>
  return %0#0, %1#0 : tensor<?xi64>, tensor<?xi64>
}

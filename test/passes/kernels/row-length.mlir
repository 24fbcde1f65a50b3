// RUN: sluice-opt %s --sluice-pipeline | FileCheck %s

// Folding puts the constant length of a part on the right of its minimum.
// CHECK-LABEL: @each_part_of_a_static_sum_gets_many_threads
// CHECK: stream.launch {{.*}} work(%c8, %c4096)
func.func @each_part_of_a_static_sum_gets_many_threads(%x: tensor<32768xf32>) -> tensor<f32> {
  %zero = arith.constant dense<0.0> : tensor<f32>
  %0 = linalg.reduce { arith.addf } ins(%x : tensor<32768xf32>) outs(%zero : tensor<f32>) dimensions = [0]
  return %0 : tensor<f32>
}

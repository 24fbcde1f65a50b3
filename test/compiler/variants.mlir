// REQUIRES: cuda-toolkit
// RUN: sluice compile %s --target sm_90 --emit ptx | FileCheck %s --implicit-check-not=.entry

// Rows of 17 are never whole vectors, and always fit shared memory.
// CHECK: .entry kernel0_staged
// CHECK: cp.async.cg.shared.global
// CHECK: st.global.v4
// CHECK: .entry kernel0_scalar

// CHECK: .entry kernel1_tiled
// CHECK: bar.sync

// The plan's own buffers are aligned, so this one needs no scalar variant.
// CHECK: .entry kernel2_vector
func.func @f(%x: tensor<?x17xf32>, %y: tensor<?x?xf32>, %mask: tensor<?xi1>)
    -> (tensor<?x17xf32>, tensor<?x?xf32>, tensor<?x1xi64>) {
  %0 = linalg.softmax dimension(1) ins(%x : tensor<?x17xf32>) outs(%x : tensor<?x17xf32>)
      -> tensor<?x17xf32>
  %1 = linalg.transpose ins(%y : tensor<?x?xf32>) outs(%y : tensor<?x?xf32>) permutation = [1, 0]
  %where = graph.nonzero %mask : tensor<?xi1> -> tensor<?x1xi64>
  %2 = arith.addi %where, %where : tensor<?x1xi64>
  return %0, %1, %2 : tensor<?x17xf32>, tensor<?x?xf32>, tensor<?x1xi64>
}

// REQUIRES: cuda-toolkit
// RUN: sluice compile %s --target sm_90 --emit ptx | FileCheck %s

// All the elements of a vector come from one part, so they take one branch and one load.
// CHECK-LABEL: .entry kernel0_vector
// CHECK-NOT: ld.global.b32
// CHECK: ld.global.{{v4.b32|v2.b64}}
// CHECK-LABEL: .entry kernel0_scalar
!part = tensor<9x8xf32>
func.func @f(%a: !part, %b: !part, %c: !part, %d: !part, %e: !part) -> tensor<45x8xf32> {
  %0 = tensor.concat dim(0) %a, %b, %c, %d, %e
      : (!part, !part, !part, !part, !part) -> tensor<45x8xf32>
  return %0 : tensor<45x8xf32>
}

// REQUIRES: cuda-toolkit
// RUN: sluice compile %s --target sm_90 --emit ptx | FileCheck %s --implicit-check-not=ld.global.nc
// RUN: sluice compile %s --target sm_80 --emit ptx | FileCheck %s --check-prefix=AMPERE

// A kernel that starts early touches no memory before its wait, and a short row is read once.
// CHECK-LABEL: .entry kernel0_single_pass
// CHECK-NOT: {{ld|st}}.global
// CHECK: griddepcontrol.wait
// CHECK-COUNT-2: ld.global.v4
// CHECK-NOT: ld.global
// CHECK: shfl.sync.bfly
// CHECK-NOT: ld.global
// CHECK-COUNT-2: st.global.v4
// CHECK: ret;

// A longer one is read once too, into shared memory: that of a block, or of a cluster.
// CHECK-LABEL: .entry kernel0_cached
// CHECK: cp.async.cg.shared.global
// CHECK-NOT: ld.global.v4
// CHECK-LABEL: .entry kernel0_clustered
// CHECK: .reqnctapercluster 1, 1, 8
// CHECK: mapa.shared::cluster

// AMPERE: .target sm_80
// AMPERE-NOT: {{griddepcontrol|cluster}}
func.func @softmax(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %0 = linalg.softmax dimension(1) ins(%x : tensor<?x?xf32>) outs(%x : tensor<?x?xf32>)
      -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

// One sync serves both callbacks, and the update that follows them knows if either has failed.

// RUN: sluice compile %s --emit stream | FileCheck %s --implicit-check-not=stream.sync
// RUN: sluice explain %s | FileCheck %s --check-prefix=EXPLAIN

// CHECK: stream.call "unique"
// CHECK: stream.sync
// CHECK: stream.callback "log"
// CHECK: stream.callback "score"
// CHECK: stream.call "copy" on {{.*}} errors

// EXPLAIN: callback.mlir:[[#@LINE+3]]:3{{.*}}this callback runs on the host
func.func @f(%ids: tensor<?xi64>, %best: !graph.state<f32>) {
  %rows = graph.unique %ids : tensor<?xi64> -> tensor<?xi64>
  graph.callback "log"(%rows) : (tensor<?xi64>) -> ()
  %score = graph.callback "score"(%rows) : (tensor<?xi64>) -> tensor<f32>
  graph.write %best, %score : !graph.state<f32>
  return
}

// The embedding example has few kernels, and never copies its table.

// RUN: sluice compile %examples/embedding.mlir --emit stream --max-host-syncs 0 | FileCheck %s \
// RUN:   --implicit-check-not=stream.launch --implicit-check-not=stream.call \
// RUN:   --implicit-check-not='stream.copy{{.*}}f32'

// CHECK: stream.call "pool_rows"
// CHECK-COUNT-3: stream.launch
// CHECK: stream.call "group_ids"
// CHECK: stream.call "pool_rows"
// CHECK-COUNT-2: stream.launch
// CHECK: stream.call "adamw_1"
